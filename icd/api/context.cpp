#include "core/context.h"

#include "api/guard.h"
#include "api/info.h"
#include "api/properties.h"

using namespace cuttle::icd;
using cuttle::Error;

namespace {

using ErrorFunction = decltype(ErrorListener::function);

std::vector<cl_context_properties> readContextProperties(const cl_context_properties* list) {
  return readProperties(list, CL_INVALID_PROPERTY, [](auto key, auto value) {
    if (key == CL_CONTEXT_PLATFORM) {
      unwrap<Platform>(reinterpret_cast<cl_platform_id>(value));
    } else if (key != CL_CONTEXT_INTEROP_USER_SYNC || (value != CL_TRUE && value != CL_FALSE)) {
      throw Error(CL_INVALID_PROPERTY, "Context property {:#x} = {:#x} is not supported.", key,
                  value);
    }
  });
}

template <typename FindDevices>
cl_context createContext(const cl_context_properties* list, ErrorListener listener,
                         FindDevices findDevices) {
  try {
    auto properties = readContextProperties(list);
    checkCallback(listener.function != nullptr, listener.userData);
    return toHandle(makeRef<Context>(findDevices(), std::move(properties), listener));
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
    return createContext(properties, {onError, userData}, [&] {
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
    return createContext(properties, {onError, userData}, [&] {
      const auto all = Platform::devicesOfType(type);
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
