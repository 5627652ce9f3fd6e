#include "core/context.h"

#include "api/context_properties.h"
#include "api/guard.h"
#include "api/info.h"

using namespace cuttle::icd;
using cuttle::Error;

namespace {

using ErrorFunction = decltype(ErrorListener::function);

template <typename FindDevices>
cl_context createContext(const cl_context_properties* list, ErrorListener listener,
                         FindDevices findDevices) {
  try {
    const ContextProperties properties(list);
    checkCallback(listener.function != nullptr, listener.userData);
    const std::vector<Device*> devices = findDevices(properties);
    if (properties.gl && !std::ranges::contains(devices, &properties.gl->device())) {
      throw Error(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
                  "The OpenGL context is on device {}, which is not in the list.",
                  properties.gl->device().index());
    }
    Ref<Context> context = makeRef<Context>(devices, properties.list, listener);
    context->gl = properties.gl;
    return toHandle(std::move(context));
  } catch (const Error& error) {
    listener.tell(error.what());
    throw;
  }
}

InfoValue contextInfo(const Context& context, cl_context_info key) {
  switch (key) {
    case CL_CONTEXT_REFERENCE_COUNT: return info<cl_uint>(context.referenceCount());
    case CL_CONTEXT_NUM_DEVICES: return info<cl_uint>(context.devices().size());
    case CL_CONTEXT_DEVICES: return infoHandles(context.devices());
    case CL_CONTEXT_PROPERTIES: return infoList(context.properties());
    default: throwUnknownQuery("context", key);
  }
}

}  // namespace

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices, ErrorFunction onError, void* userData,
                           cl_int* status) {
  return guardResult(nullptr, status, [&] {
    return createContext(properties, {onError, userData}, [&](const ContextProperties&) {
      checkFilledList(count, devices, "device list");
      std::vector<Device*> members;
      for (cl_device_id device : std::span(devices, count))
        members.push_back(&unwrap<Device>(device));
      return members;
    });
  });
}

cl_context clCreateContextFromType(const cl_context_properties* properties, cl_device_type type,
                                   ErrorFunction onError, void* userData, cl_int* status) {
  return guardResult(nullptr, status, [&] {
    return createContext(properties, {onError, userData}, [&](const ContextProperties& given) {
      const auto all = Platform::devicesOfType(type);
      if (given.gl) return std::vector{&given.gl->device()};
      std::vector<Device*> available(all.begin(), all.end());
      std::erase_if(available, [](const Device* device) {
        return device->attributes().computeMode == cuttle::ComputeMode::Prohibited;
      });
      if (available.empty()) {
        throw Error(CL_DEVICE_NOT_AVAILABLE, "Every GPU is in prohibited compute mode.");
      }
      return available;
    });
  });
}

cl_int clRetainContext(cl_context context) { return retainHandle<Context>(context); }

cl_int clReleaseContext(cl_context context) { return releaseHandle<Context>(context); }

cl_int clGetContextInfo(cl_context context, cl_context_info key, size_t capacity, void* out,
                        size_t* sizeOut) {
  return guard(context,
               [&] { contextInfo(unwrap<Context>(context), key).copyTo(out, capacity, sizeOut); });
}

cl_int clSetContextDestructorCallback(cl_context context,
                                      void(CL_CALLBACK* callback)(cl_context, void*),
                                      void* userData) {
  return guard(context, [&] {
    auto& callbacks = unwrap<Context>(context).destructorCallbacks;
    notNull(callback, "callback");
    callbacks.add([=] { callback(context, userData); });
  });
}
