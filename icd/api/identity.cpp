#include "api/identity.h"

#include <cuttle/host.h>
#include <cuttle/language.h>

#include <fstream>

#include "core/platform.h"

namespace cuttle::icd {
namespace {

constexpr auto kApiExtensions = std::to_array<NamedVersion>({
    {"cl_cuttle_cuda_interop"},
    {"cl_ext_buffer_device_address", CL_MAKE_VERSION(1, 0, 2)},
    {"cl_ext_cxx_for_opencl"},
    {"cl_ext_immutable_memory_objects"},
    {"cl_khr_command_buffer", CL_MAKE_VERSION(0, 9, 8)},
    {"cl_khr_command_buffer_mutable_dispatch", CL_MAKE_VERSION(0, 9, 5)},
    {"cl_khr_create_command_queue"},
    {"cl_khr_device_uuid"},
    {"cl_khr_extended_versioning"},
    {"cl_khr_external_memory", CL_MAKE_VERSION(1, 0, 1)},
    {"cl_khr_external_memory_opaque_fd"},
    {"cl_khr_external_semaphore", CL_MAKE_VERSION(1, 0, 1)},
    {"cl_khr_external_semaphore_opaque_fd"},
    {"cl_khr_gl_event"},
    {"cl_khr_gl_sharing"},
    {"cl_khr_icd"},
    {"cl_khr_il_program"},
    {"cl_khr_pci_bus_info"},
    {"cl_khr_priority_hints"},
    {"cl_khr_semaphore"},
    {"cl_khr_spirv_linkonce_odr"},
    {"cl_khr_spirv_no_integer_wrap_decoration"},
    {"cl_khr_spirv_queries"},
    {"cl_khr_suggested_local_work_size"},
    {"cl_nv_create_buffer"},
});

bool posesAsNvidia() { return settingIsOn("CUTTLE_AS_NVIDIA"); }

}  // namespace

std::string platformName() { return posesAsNvidia() ? "NVIDIA CUDA" : "Cuttle"; }

std::string platformVendor() { return posesAsNvidia() ? kGpuVendor : "The Cuttle project"; }

std::string platformVersion() {
  if (!posesAsNvidia() || Platform::devices().empty()) return "OpenCL 3.0 Cuttle " CUTTLE_VERSION;
  const std::uint32_t cuda = Platform::devices().front()->backend().target().driverVersion;
  return std::format("OpenCL 3.0 CUDA {}.{}.0", cuda / 1000, cuda % 1000 / 10);
}

std::string deviceVersion() { return posesAsNvidia() ? "OpenCL 3.0 CUDA" : "OpenCL 3.0 Cuttle"; }

std::string driverVersion() {
  // Programs that take their NVIDIA path refuse a version that looks old.
  std::string version;
  if (posesAsNvidia()) std::ifstream("/sys/module/nvidia/version") >> version;
  // They also file program binaries under it, and NVIDIA's driver must not be handed ours.
  return version.empty() ? CUTTLE_VERSION : version + "." CUTTLE_VERSION;
}

cl_name_version nameVersion(std::string_view name, cl_version version) {
  cl_name_version entry{.version = version};
  name.copy(entry.name, sizeof entry.name - 1);
  return entry;
}

std::vector<cl_name_version> extensions() {
  std::vector<cl_name_version> all;
  all.reserve(kLanguageExtensions.size() + kApiExtensions.size());
  for (const auto& [name, version] : kLanguageExtensions) all.push_back(nameVersion(name, version));
  for (const auto& [name, version] : kApiExtensions) all.push_back(nameVersion(name, version));
  return all;
}

std::string joinNames(std::span<const cl_name_version> names) {
  std::string text;
  for (const cl_name_version& entry : names) {
    if (!text.empty()) text += ' ';
    text += entry.name;
  }
  return text;
}

}  // namespace cuttle::icd
