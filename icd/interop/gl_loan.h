#pragma once

#include <cuttle/interop.h>

#include "core/work.h"
#include "interop/gl_relay.h"

namespace cuttle::icd {

// An OpenGL object as the memory of a buffer or an image.
class GlLoan final : public Loan {
 public:
  // The OpenGL context is current.
  GlLoan(std::shared_ptr<GlContext> context, const GlObject& object,
         const ImageDescription& description);
  GlLoan(std::shared_ptr<GlContext> context, const GlRelay::Texture& texture,
         const ImageDescription& description);
  ~GlLoan() override;
  GlLoan(const GlLoan&) = delete;
  GlLoan& operator=(const GlLoan&) = delete;

  [[nodiscard]] GlContext& context() const { return *context_; }
  [[nodiscard]] GlResource& resource() const { return *resource_; }
  // Null if CUDA shares the object itself.
  [[nodiscard]] const GlRelay* relay() const { return relay_.get(); }

  [[nodiscard]] bool comesAndGoes() const override { return true; }
  // Programs that forget the acquire would otherwise fault the GPU.
  void acquireIfReleased() override;

 private:
  std::shared_ptr<GlContext> context_;
  std::unique_ptr<GlRelay> relay_;
  std::unique_ptr<GlResource> resource_;
};

// An acquire or a release. Throws CL_INVALID_GL_OBJECT if an object is not over OpenGL's memory.
Work glHandOver(std::span<MemoryObject* const> objects, bool acquires);

}  // namespace cuttle::icd
