#pragma once

// What a SPIR-V module may use: all that the device's features and extensions require.

#include <CL/cl.h>

#include <array>
#include <spirv/unified1/spirv.hpp>

namespace cuttle::icd {

inline constexpr std::array kSpirVInstructionSets{"OpenCL.std"};

inline constexpr std::array kSpirVExtensions{
    "SPV_EXT_shader_atomic_float16_add",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_shader_clock",
    "SPV_KHR_subgroup_rotate",
};

inline constexpr auto kSpirVCapabilities = std::to_array<cl_uint>({
    spv::CapabilityAddresses,
    spv::CapabilityAtomicFloat16AddEXT,
    spv::CapabilityAtomicFloat16MinMaxEXT,
    spv::CapabilityAtomicFloat32AddEXT,
    spv::CapabilityAtomicFloat32MinMaxEXT,
    spv::CapabilityAtomicFloat64AddEXT,
    spv::CapabilityAtomicFloat64MinMaxEXT,
    spv::CapabilityBitInstructions,
    spv::CapabilityDotProduct,
    spv::CapabilityDotProductInput4x8Bit,
    spv::CapabilityDotProductInput4x8BitPacked,
    spv::CapabilityExpectAssumeKHR,
    spv::CapabilityFloat16,
    spv::CapabilityFloat16Buffer,
    spv::CapabilityFloat64,
    spv::CapabilityGenericPointer,
    spv::CapabilityGroupNonUniform,
    spv::CapabilityGroupNonUniformArithmetic,
    spv::CapabilityGroupNonUniformBallot,
    spv::CapabilityGroupNonUniformClustered,
    spv::CapabilityGroupNonUniformRotateKHR,
    spv::CapabilityGroupNonUniformShuffle,
    spv::CapabilityGroupNonUniformShuffleRelative,
    spv::CapabilityGroupNonUniformVote,
    spv::CapabilityGroups,
    spv::CapabilityImage1D,
    spv::CapabilityImageBasic,
    spv::CapabilityImageBuffer,
    spv::CapabilityImageReadWrite,
    spv::CapabilityInt16,
    spv::CapabilityInt64,
    spv::CapabilityInt64Atomics,
    spv::CapabilityInt8,
    spv::CapabilityKernel,
    spv::CapabilityLinkage,
    spv::CapabilityLiteralSampler,
    spv::CapabilitySampled1D,
    spv::CapabilitySampledBuffer,
    spv::CapabilityShaderClockKHR,
    spv::CapabilitySubgroupDispatch,
    spv::CapabilityUniformDecoration,
    spv::CapabilityVector16,
});

}  // namespace cuttle::icd
