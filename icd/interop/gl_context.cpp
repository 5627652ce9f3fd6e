#include "interop/gl_context.h"

#include <cuttle/interop.h>

namespace cuttle::icd {

GlContext::GlContext(std::unique_ptr<WindowSystemBinding> binding) : binding_(std::move(binding)) {
#define CUTTLE_BIND(name, capitals)                                                      \
  gl_.name = reinterpret_cast<decltype(gl_.name)>(binding_->glFunction(#name));          \
  if (gl_.name == nullptr) {                                                             \
    throw Error(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "The context lacks {}.", #name); \
  }
  CUTTLE_GL_SYMBOLS(CUTTLE_BIND)
#undef CUTTLE_BIND

  const Current current(*this);
  for (Device* device : Platform::devices()) {
    if (device->backend().interop().drawsCurrentGlContext()) device_ = device;
  }
  if (device_ == nullptr) {
    throw Error(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
                "The OpenGL context is not on an NVIDIA GPU that Cuttle has.");
  }
}

// OpenGL orders nothing between two contexts, so each finishes before the other goes on.
GlContext::Current::Current(GlContext& context) : context_(context) {
  if (context.binding_->isCurrent()) return;
  sibling_ = std::unique_lock(context.siblingMutex_);
  if (context.isSiblingBound_) return;  // By an outer scope of this thread's.
  context.finishThreadsCommands();
  restore_ = context.binding_->bindSibling();
  context.isSiblingBound_ = true;
}

GlContext::Current::~Current() {
  if (!restore_) return;
  context_.gl_.glFinish();
  restore_();
  context_.isSiblingBound_ = false;
}

void GlContext::finishThreadsCommands() const {
  if (binding_->isAnyCurrent()) gl_.glFinish();
}

void GlContext::waitFor(GLsync fence) {
  constexpr GLuint64 kSecond = 1'000'000'000;
  const Current current(*this);
  if (gl_.glIsSync(fence) == GL_FALSE) {
    throw Error(CL_INVALID_GL_OBJECT, "{} is not a sync object.", static_cast<void*>(fence));
  }
  while (gl_.glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, kSecond) == GL_TIMEOUT_EXPIRED) {
  }
}

}  // namespace cuttle::icd
