#pragma once

// What Cuttle's OpenCL C has. The compiler defines a macro for each name, and the device queries
// list the same ones.

#include <CL/cl.h>

#include <array>
#include <string_view>

namespace cuttle {

struct NamedVersion {
  std::string_view name;
  cl_version version = CL_MAKE_VERSION(1, 0, 0);
};

// The extensions that kernels can see. Those of the API alone are not here.
inline constexpr auto kLanguageExtensions = std::to_array<NamedVersion>({
    {"cl_ext_float_atomics"},
    {"cl_khr_3d_image_writes"},
    {"cl_khr_byte_addressable_store"},
    {"cl_khr_depth_images"},
    {"cl_khr_expect_assume"},
    {"cl_khr_extended_bit_ops"},
    {"cl_khr_fp16"},
    {"cl_khr_fp64"},
    {"cl_khr_global_int32_base_atomics"},
    {"cl_khr_global_int32_extended_atomics"},
    {"cl_khr_image2d_from_buffer"},
    {"cl_khr_int64_base_atomics"},
    {"cl_khr_int64_extended_atomics"},
    {"cl_khr_integer_dot_product", CL_MAKE_VERSION(2, 0, 0)},
    {"cl_khr_kernel_clock"},
    {"cl_khr_local_int32_base_atomics"},
    {"cl_khr_local_int32_extended_atomics"},
    {"cl_khr_subgroup_ballot"},
    {"cl_khr_subgroup_clustered_reduce"},
    {"cl_khr_subgroup_extended_types"},
    {"cl_khr_subgroup_non_uniform_arithmetic"},
    {"cl_khr_subgroup_non_uniform_vote"},
    {"cl_khr_subgroup_rotate"},
    {"cl_khr_subgroup_shuffle"},
    {"cl_khr_subgroup_shuffle_relative"},
    {"cl_khr_subgroups"},
    {"cl_nv_compiler_options"},
    {"cl_nv_device_attribute_query"},
    {"cl_nv_pragma_unroll"},
});

// The optional features of OpenCL C 3.0, all of version 3.0.0.
inline constexpr auto kLanguageFeatures = std::to_array<std::string_view>({
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_ext_fp16_global_atomic_add",
    "__opencl_c_ext_fp16_global_atomic_load_store",
    "__opencl_c_ext_fp16_global_atomic_min_max",
    "__opencl_c_ext_fp16_local_atomic_add",
    "__opencl_c_ext_fp16_local_atomic_load_store",
    "__opencl_c_ext_fp16_local_atomic_min_max",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_kernel_clock_scope_device",
    "__opencl_c_kernel_clock_scope_sub_group",
    "__opencl_c_kernel_clock_scope_work_group",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
});

// CL_DEVICE_OPENCL_C_ALL_VERSIONS. -cl-std=CL2.0 is accepted too, without pipes or device enqueue.
inline constexpr std::array<cl_version, 4> kLanguageVersions{
    CL_MAKE_VERSION(1, 0, 0), CL_MAKE_VERSION(1, 1, 0), CL_MAKE_VERSION(1, 2, 0),
    CL_MAKE_VERSION(3, 0, 0)};

}  // namespace cuttle
