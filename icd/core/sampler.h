#pragma once

#include "core/context.h"

namespace cuttle::icd {

struct SamplerSettings {
  cl_ulong normalizedCoordinates = CL_TRUE;
  cl_ulong addressing = CL_ADDRESS_CLAMP;
  cl_ulong filter = CL_FILTER_NEAREST;
  std::vector<cl_sampler_properties> properties;  // As given, with the closing zero.
};

class Sampler : public Counted<Sampler, cl_sampler, ObjectType::Sampler> {
 public:
  // Throws CL_INVALID_VALUE for an unknown mode.
  Sampler(Context& context, SamplerSettings settings);

  [[nodiscard]] const SamplerSettings& settings() const { return settings_; }
  // The value of a kernel argument.
  [[nodiscard]] SamplerBits bits() const { return bits_; }

 private:
  Ref<Context> context_;
  SamplerSettings settings_;
  SamplerBits bits_;
};

}  // namespace cuttle::icd
