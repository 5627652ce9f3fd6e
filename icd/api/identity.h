#pragma once

// What the platform and its devices say that they are, and which extensions they have.

#include <CL/cl.h>

#include <span>
#include <string>
#include <vector>

namespace cuttle::icd {

inline constexpr cl_version kOpenClVersion = CL_MAKE_VERSION(3, 0, 0);
inline constexpr const char* kGpuVendor = "NVIDIA Corporation";

// Cuttle's own strings, or NVIDIA's under CUTTLE_AS_NVIDIA.
std::string platformName();
std::string platformVendor();
std::string platformVersion();
std::string deviceVersion();
std::string driverVersion();

cl_name_version nameVersion(std::string_view name, cl_version version);
// Every device has the same ones, so the platform has them too.
std::vector<cl_name_version> extensions();
std::string joinNames(std::span<const cl_name_version> names);

}  // namespace cuttle::icd
