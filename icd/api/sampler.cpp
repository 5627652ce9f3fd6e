#include "core/sampler.h"

#include "api/guard.h"
#include "api/info.h"
#include "api/properties.h"

namespace cuttle::icd {
namespace {

SamplerSettings readSamplerProperties(const cl_sampler_properties* list) {
  SamplerSettings settings;
  settings.properties = readProperties(list, CL_INVALID_VALUE, [&](cl_ulong key, cl_ulong value) {
    switch (key) {
      case CL_SAMPLER_NORMALIZED_COORDS: settings.normalizedCoordinates = value; break;
      case CL_SAMPLER_ADDRESSING_MODE: settings.addressing = value; break;
      case CL_SAMPLER_FILTER_MODE: settings.filter = value; break;
      default: throw Error(CL_INVALID_VALUE, "{:#x} is not a sampler property.", key);
    }
  });
  return settings;
}

InfoValue samplerInfo(const Sampler& sampler, cl_sampler_info key) {
  const SamplerSettings& settings = sampler.settings();
  switch (key) {
    case CL_SAMPLER_REFERENCE_COUNT: return info<cl_uint>(sampler.referenceCount());
    case CL_SAMPLER_CONTEXT: return info<cl_context>(sampler.context().handle());
    case CL_SAMPLER_NORMALIZED_COORDS: return info<cl_bool>(settings.normalizedCoordinates);
    case CL_SAMPLER_ADDRESSING_MODE: return info<cl_addressing_mode>(settings.addressing);
    case CL_SAMPLER_FILTER_MODE: return info<cl_filter_mode>(settings.filter);
    case CL_SAMPLER_PROPERTIES: return infoList(settings.properties);
    default: throwUnknownQuery("sampler", key);
  }
}

}  // namespace
}  // namespace cuttle::icd

using namespace cuttle::icd;

cl_sampler clCreateSamplerWithProperties(cl_context context,
                                         const cl_sampler_properties* properties, cl_int* status) {
  return guardResult(context, status, [&] {
    auto& owner = unwrap<Context>(context);
    return toHandle(makeRef<Sampler>(owner, readSamplerProperties(properties)));
  });
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalizedCoordinates,
                           cl_addressing_mode addressing, cl_filter_mode filter, cl_int* status) {
  return guardResult(context, status, [&] {
    return toHandle(makeRef<Sampler>(unwrap<Context>(context),
                                     SamplerSettings{normalizedCoordinates, addressing, filter}));
  });
}

cl_int clRetainSampler(cl_sampler sampler) { return retainHandle<Sampler>(sampler); }

cl_int clReleaseSampler(cl_sampler sampler) { return releaseHandle<Sampler>(sampler); }

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info key, size_t capacity, void* out,
                        size_t* sizeOut) {
  return guard(sampler,
               [&] { samplerInfo(unwrap<Sampler>(sampler), key).copyTo(out, capacity, sizeOut); });
}
