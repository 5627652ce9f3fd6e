#include "interop/gl_loan.h"

#include <cuttle/host.h>

namespace cuttle::icd {
namespace {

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
    SmallVector<GlResource*, 8> resources;
    for (const GlLoan* loan : loans) resources.push_back(&loan->resource());
    Interop& interop = loans.front()->home().backend().interop();
    const GlContext::Current current(loans.front()->context());
    if (acquires) {
      interop.map({resources.data(), resources.size()}, stream);
    } else {
      interop.unmap({resources.data(), resources.size()}, stream);
    }
  };
  return native;
}

}  // namespace

GlLoan::GlLoan(std::shared_ptr<GlContext> context, const GlObject& object,
               const ImageDescription& description)
    : Loan(context->device()),
      context_(std::move(context)),
      resource_(home().backend().interop().share(object, description)) {}

GlLoan::~GlLoan() {
  try {
    const GlContext::Current current(*context_);
    resource_.reset();
  } catch (const std::exception& error) {
    log(error.what());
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
    if (std::ranges::count(loans, loan) == 0) loans.push_back(loan);
    work.uses.push_back({object, Access::Write, Use::kHandOver});
  }
  if (!loans.empty()) work.command = changeHands(std::move(loans), acquires);
  return work;
}

}  // namespace cuttle::icd
