#pragma once

#include "interop/gl_context.h"

namespace cuttle::icd {

struct ContextProperties {
  // Throws for a bad list, and for an OpenGL context that no device can share with.
  explicit ContextProperties(const cl_context_properties* given);

  std::vector<cl_context_properties> list;
  std::shared_ptr<GlContext> gl;  // Null if the list names none.
};

}  // namespace cuttle::icd
