#include "api/memory_properties.h"

#include "api/properties.h"

namespace cuttle::icd {

MemoryProperties::MemoryProperties(const Context& context, const cl_mem_properties* given) {
  std::optional<std::vector<Device*>> listed;
  list = readPropertyLists(
      given, CL_INVALID_PROPERTY, {CL_MEM_DEVICE_HANDLE_LIST_KHR}, [&](auto key, auto values) {
        if (key == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT && values[0] <= CL_TRUE) {
          hasAddress = values[0] == CL_TRUE;
        } else if (key == CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR) {
          file = static_cast<int>(values[0]);
        } else if (key == CL_MEM_DEVICE_HANDLE_LIST_KHR) {
          listed.emplace();
          for (const cl_mem_properties handle : values) {
            listed->push_back(&context.member(reinterpret_cast<cl_device_id>(handle)));
          }
        } else {
          throw Error(CL_INVALID_PROPERTY, "Memory property {:#x} = {:#x} is not supported.", key,
                      values[0]);
        }
      });
  if (!file) {
    if (listed) throw Error(CL_INVALID_PROPERTY, "A device list needs a handle to import.");
    return;
  }
  const std::span<Device* const> devices = listed ? *listed : context.devices();
  if (devices.size() != 1) {
    throw Error(
        CL_INVALID_DEVICE,
        "Imported memory is on one device, not {}: name it in CL_MEM_DEVICE_HANDLE_LIST_KHR.",
        devices.size());
  }
  importer = devices.front();
}

}  // namespace cuttle::icd
