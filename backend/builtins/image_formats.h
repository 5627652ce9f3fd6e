// Between a colour, as the bits of four floats or integers, and a pixel as it is stored. All of
// this folds away in a kernel that is specialised for its formats.

#pragma once

#include <cuttle/image_bits.h>

#define IMAGE_HELPER static inline __attribute__((always_inline))

IMAGE_HELPER uint pixelShift(uint format) { return format & kPixelShiftMask; }
IMAGE_HELPER uint channelShift(uint format) { return format >> kChannelShiftPosition & 3; }

// Of a channel of 8 or 16 bits.
IMAGE_HELPER int largestChannel(uint format) {
  return (1 << ((8 << channelShift(format)) - ((format & kSignedChannels) != 0))) - 1;
}

// The hardware gives zero for a channel that is not stored.
IMAGE_HELPER uint4 toRgba(bool isInteger, uint format, uint4 stored) {
  uint4 color = stored;
  if (__builtin_expect((format & kReordered) != 0, 0)) {
    if (format & kOrderBgra) color = stored.zyxw;
    if (format & kOrderArgb) color = stored.yzwx;
    if (format & kOrderAlpha) color = (uint4)(0, 0, 0, stored.x);
    if (format & kOrderRedAlpha) color = (uint4)(stored.x, 0, 0, stored.y);
    if (format & (kOrderLuminance | kOrderIntensity)) color = stored.xxxx;
  }
  if (format & kOpaque) color.w = isInteger ? 1 : as_uint(1.0f);
  return color;
}

IMAGE_HELPER uint4 toStoredOrder(uint format, uint4 color) {
  uint4 stored = color;
  if (__builtin_expect((format & kReordered) != 0, 0)) {
    if (format & kOrderBgra) stored = color.zyxw;
    if (format & kOrderArgb) stored = color.wxyz;
    if (format & kOrderAlpha) stored.x = color.w;
    if (format & kOrderRedAlpha) stored.y = color.w;
  }
  return stored;
}

// To 8 or 16 bits, with saturation. The higher bits of the result are not defined.
IMAGE_HELPER uint4 narrowChannels(bool isInteger, uint format, uint4 channels) {
  const int largest = largestChannel(format);
  const bool isSigned = format & kSignedChannels;
  if (isInteger) {
    return isSigned ? as_uint4(clamp(as_int4(channels), ~largest, largest))
                    : min(channels, (uint)largest);
  }
  const float4 real = as_float4(channels);
  if (format & kHalfChannels) {
    return convert_uint4(as_ushort4(__builtin_convertvector(real, half4)));
  }
  const int4 scaled = convert_int4_sat_rte(real * (float)largest);
  return as_uint4(clamp(scaled, isSigned ? -largest : 0, largest));
}

// Correctly rounded, so that a read-write image gives what a texture gives.
IMAGE_HELPER float normalizeChannel(int channel, int largest) {
  float quotient;
  __asm__("div.rn.f32 %0, %1, %2;"
          : "=r"(quotient)
          : "f"((float)max(channel, -largest)), "f"((float)largest));
  return quotient;
}

IMAGE_HELPER uint4 widenChannels(bool isInteger, uint format, uint4 channels) {
  if (!isInteger && (format & kHalfChannels)) {
    return as_uint4(__builtin_convertvector(as_half4(convert_ushort4(channels)), float4));
  }
  const int unused = format & kSignedChannels ? 32 - (8 << channelShift(format)) : 0;
  const int4 value = as_int4(channels << unused) >> unused;
  if (isInteger) return as_uint4(value);
  const int largest = largestChannel(format);
  return as_uint4((float4)(normalizeChannel(value.x, largest), normalizeChannel(value.y, largest),
                           normalizeChannel(value.z, largest), normalizeChannel(value.w, largest)));
}

// The pixel is the first bytes of the result.
IMAGE_HELPER uint4 packPixel(bool isInteger, uint format, uint4 color) {
  uint4 pixel = toStoredOrder(format, color);
  if (channelShift(format) == 2) return pixel;
  const uint4 narrow = narrowChannels(isInteger, format, pixel);
  if (channelShift(format) == 1) {
    pixel.xy = (narrow.xz & 0xffff) | narrow.yw << 16;
  } else {
    pixel.x = (narrow.x & 0xff) | (narrow.y & 0xff) << 8 | (narrow.z & 0xff) << 16 | narrow.w << 24;
  }
  return pixel;
}

// The bytes after the pixel are zero.
IMAGE_HELPER uint4 unpackPixel(bool isInteger, uint format, uint4 pixel) {
  if (channelShift(format) != 2) {
    const uint4 narrow = channelShift(format) == 1 ? pixel.xxyy >> (uint4)(0, 16, 0, 16) & 0xffff
                                                   : pixel.xxxx >> (uint4)(0, 8, 16, 24) & 0xff;
    pixel = widenChannels(isInteger, format, narrow);
  }
  return toRgba(isInteger, format, pixel);
}
