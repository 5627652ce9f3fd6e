#include "interop/gl_loan.h"

#include <cuttle/host.h>

namespace cuttle::icd {
namespace {

void takeFromGl(std::span<GlLoan* const> loans, NativeStream stream) {
  SmallVector<GlResource*, 8> resources;
  for (const GlLoan* loan : loans) {
    if (loan->relay() != nullptr) loan->relay()->readTexture();
    resources.push_back(&loan->resource());
  }
  loans.front()->home().backend().interop().map({resources.data(), resources.size()}, stream);
}

void giveBackToGl(std::span<GlLoan* const> loans, NativeStream stream) {
  SmallVector<GlResource*, 8> resources;
  SmallVector<const GlRelay*, 8> relays;
  for (const GlLoan* loan : loans) {
    if (!loan->resource().isMapped()) continue;
    resources.push_back(&loan->resource());
    if (loan->relay() != nullptr) relays.push_back(loan->relay());
  }
  if (resources.empty()) return;
  loans.front()->home().backend().interop().unmap({resources.data(), resources.size()}, stream);
  for (const GlRelay* relay : relays) relay->writeTexture();
}

NativeWork changeHands(std::vector<GlLoan*> loans, bool acquires) {
  NativeWork native;
  for (const GlLoan* loan : loans) {
    if (const auto memory = loan->resource().memory()) {
      native.uses.emplace_back(memory.get());
    } else {
      native.uses.emplace_back(loan->resource().image().get());
    }
  }
  native.issue = [loans = std::move(loans), acquires](NativeStream stream) {
    const GlContext::Current current(loans.front()->context());
    giveBackToGl(loans, stream);  // Before an acquire too: only a new mapping waits for OpenGL.
    if (acquires) takeFromGl(loans, stream);
  };
  return native;
}

}  // namespace

GlLoan::GlLoan(std::shared_ptr<GlContext> context, const GlObject& object,
               const ImageDescription& description)
    : Loan(context->device()),
      context_(std::move(context)),
      resource_(home().backend().interop().share(object, description)) {}

GlLoan::GlLoan(std::shared_ptr<GlContext> context, const GlRelay::Texture& texture,
               const ImageDescription& description)
    : Loan(context->device()),
      context_(std::move(context)),
      relay_(std::make_unique<GlRelay>(context_->functions(), texture, description)),
      resource_(home().backend().interop().share({relay_->buffer()}, description)) {}

GlLoan::~GlLoan() {
  try {
    const GlContext::Current current(*context_);
    resource_.reset();
    relay_.reset();
  } catch (const std::exception& error) {
    log(error.what());
    if (relay_) relay_->abandon();
  }
}

void GlLoan::acquireIfReleased() {
  if (!resource_->isMapped()) home().runNow(changeHands({this}, true));
}

Work glHandOver(std::span<MemoryObject* const> objects, bool acquires) {
  Work work;
  std::vector<GlLoan*> loans;
  for (MemoryObject* object : objects) {
    auto* loan = dynamic_cast<GlLoan*>(object->storage().loan());
    if (loan == nullptr) throw Error(CL_INVALID_GL_OBJECT, "A memory object is not from OpenGL.");
    if (!std::ranges::contains(loans, loan)) loans.push_back(loan);
    work.uses.push_back({object, Access::Write, Use::kHandOver});
  }
  if (!loans.empty()) work.command = changeHands(std::move(loans), acquires);
  return work;
}

}  // namespace cuttle::icd
