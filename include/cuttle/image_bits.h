#pragma once

// What the runtime, the compiler and the OpenCL C library agree on. This is C++ and OpenCL C.

#ifdef __cplusplus
namespace cuttle::image_bits {
#endif

// The parts of ImageFormatBits. A channel with none of the three flags is an unsigned integer or,
// at 4 bytes, is stored as it is.
enum {
  kPixelShiftMask = 0x7,      // The logarithm of a pixel's bytes.
  kChannelShiftPosition = 3,  // The logarithm of a channel's bytes, in two bits.
  kSignedChannels = 1 << 5,
  kNormalizedChannels = 1 << 6,
  kHalfChannels = 1 << 7,

  // The channel orders that are not a prefix of RGBA.
  kOrderBgra = 1 << 8,
  kOrderArgb = 1 << 9,
  kOrderAlpha = 1 << 10,
  kOrderRedAlpha = 1 << 11,
  kOrderLuminance = 1 << 12,
  kOrderIntensity = 1 << 13,
  kReordered = 0x3f << 8,

  kOpaque = 1 << 14,  // No alpha is stored.
  kSrgb = 1 << 15,
  kOverBuffer = 1 << 16,

  // The cl_image_format, for kernels that ask: its distances from CL_R and from CL_SNORM_INT8.
  kOrderPosition = 19,
  kDataTypePosition = 25,
  kDistanceMask = 0x3f,
};

// The parts of SamplerBits.
enum {
  kNormalizedCoordinates = 0x1,
  kAddressMask = 0xe,
  kAddressClampToEdge = 0x2,
  kAddressClampToBorder = 0x4,
  kAddressRepeat = 0x6,
  kAddressMirroredRepeat = 0x8,
  kFilterNearest = 0x10,
  kFilterLinear = 0x20,
};

enum Geometry { kBuffer1d, kPlain1d, kArray1d, kPlain2d, kArray2d, kPlain3d };

#ifdef __cplusplus
}  // namespace cuttle::image_bits
#endif
