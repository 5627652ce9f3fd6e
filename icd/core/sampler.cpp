#include "core/sampler.h"

#include <cuttle/image_bits.h>

namespace cuttle::icd {
namespace {

SamplerBits addressingBits(cl_ulong mode) {
  switch (mode) {
    case CL_ADDRESS_NONE: return 0;
    case CL_ADDRESS_CLAMP_TO_EDGE: return image_bits::kAddressClampToEdge;
    case CL_ADDRESS_CLAMP: return image_bits::kAddressClampToBorder;
    case CL_ADDRESS_REPEAT: return image_bits::kAddressRepeat;
    case CL_ADDRESS_MIRRORED_REPEAT: return image_bits::kAddressMirroredRepeat;
    default: throw Error(CL_INVALID_VALUE, "{:#x} is not an addressing mode.", mode);
  }
}

SamplerBits filterBits(cl_ulong mode) {
  switch (mode) {
    case CL_FILTER_NEAREST: return image_bits::kFilterNearest;
    case CL_FILTER_LINEAR: return image_bits::kFilterLinear;
    default: throw Error(CL_INVALID_VALUE, "{:#x} is not a filter mode.", mode);
  }
}

SamplerBits coordinateBits(cl_ulong normalized) {
  switch (normalized) {
    case CL_FALSE: return 0;
    case CL_TRUE: return image_bits::kNormalizedCoordinates;
    default: throw Error(CL_INVALID_VALUE, "Normalized coordinates is {}, not 0 or 1.", normalized);
  }
}

}  // namespace

Sampler::Sampler(Context& context, SamplerSettings settings)
    : Counted(&context),
      context_(&context),
      settings_(std::move(settings)),
      bits_(coordinateBits(settings_.normalizedCoordinates) | addressingBits(settings_.addressing) |
            filterBits(settings_.filter)) {}

}  // namespace cuttle::icd
