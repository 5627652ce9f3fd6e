#pragma once

// A program as the front end leaves it: portable IR, and what the runtime must know of its kernels.

#include <CL/cl.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace cuttle {

using Digest = std::array<std::uint64_t, 2>;

enum class ArgumentKind : std::uint8_t { Value, Global, Constant, Local, Image, Sampler };

struct ArgumentInfo {
  ArgumentKind kind = ArgumentKind::Value;
  std::uint32_t offset = 0;  // In the parameter block (kernel_abi.h).
  std::uint32_t size = 0;    // Likewise.
  std::string name;
  std::string typeName;
  cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
  cl_kernel_arg_type_qualifier qualifiers = CL_KERNEL_ARG_TYPE_NONE;
};

struct KernelInfo {
  std::string name;
  std::string attributes;  // CL_KERNEL_ATTRIBUTES.
  std::vector<ArgumentInfo> arguments;
  std::uint32_t argumentBytes = 0;
  std::array<std::uint32_t, 3> requiredLocalSize{};  // Zeros without reqd_work_group_size.
  std::uint64_t localArrayBytes = 0;
  bool allowsNonUniformGroups = false;
  bool usesInlinePtx = false;  // Such a kernel is assembled during the build, which it can fail.
};

// The build options that outlast the front end.
struct CodeOptions {
  bool optimize = true;
  bool relaxedMath = false;        // -cl-fast-relaxed-math or -cl-unsafe-math-optimizations.
  bool flushDenormals = false;     // -cl-denorms-are-zero.
  bool exactDivideSqrt = false;    // -cl-fp32-correctly-rounded-divide-sqrt.
  bool verbose = false;            // -cl-nv-verbose.
  std::uint32_t maxRegisters = 0;  // -cl-nv-maxrregcount; 0 leaves it open.
};

// Gives a program's variables their first values. One work-item runs it; it has no arguments.
inline constexpr const char* kInitializerKernel = "__cuttle_initialize";

struct Module {
  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
  std::string bitcode;              // Or the text of PTX that was given as a program binary.
  std::vector<KernelInfo> kernels;  // Of an executable only.
  std::uint64_t variableBytes = 0;  // Program-scope variables; 0 if there are none.
  CodeOptions options;
  Digest digest{};  // Covers all of the above.
};

}  // namespace cuttle
