// What the compiler turns the image built-ins into. `isInteger` and `geometry` are constants.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#include "image_formats.h"

#define IMAGE_FUNCTION __attribute__((always_inline))

// The operands after the texture are %5 and on. A 32-bit register holds a float too.
#define TEX_AS(instruction, coordinates, ...)                         \
  ({                                                                  \
    uint r, g, b, a;                                                  \
    __asm__(instruction " {%0, %1, %2, %3}, [%4, {" coordinates "}];" \
            : "=r"(r), "=r"(g), "=r"(b), "=r"(a)                      \
            : "l"(texture), __VA_ARGS__);                             \
    (uint4)(r, g, b, a);                                              \
  })
#define TEX(shape, coordinateType, ...)                                          \
  toRgba(isInteger, format,                                                      \
         isInteger ? TEX_AS("tex." shape ".v4.u32." coordinateType, __VA_ARGS__) \
                   : TEX_AS("tex." shape ".v4.f32." coordinateType, __VA_ARGS__))

IMAGE_FUNCTION uint4 __cuttle_image_fetch(uint isInteger, uint format, ulong texture, int x) {
  return TEX("1d", "s32", "%5", "r"(x));
}

IMAGE_FUNCTION uint4 __cuttle_image_sample(uint isInteger, uint format, uint geometry,
                                           ulong texture, float4 at, int layer, int layers) {
  layer = clamp(layer, 0, layers - 1);
  switch (geometry) {
    case kPlain1d: return TEX("1d", "f32", "%5", "f"(at.x));
    case kArray1d: return TEX("a1d", "f32", "%5, %6", "r"(layer), "f"(at.x));
    case kPlain2d: return TEX("2d", "f32", "%5, %6", "f"(at.x), "f"(at.y));
    case kArray2d: return TEX("a2d", "f32", "%5, %6, %7, %7", "r"(layer), "f"(at.x), "f"(at.y));
    default: return TEX("3d", "f32", "%5, %6, %7, %7", "f"(at.x), "f"(at.y), "f"(at.z));
  }
}

// These move the words x, y, z and w to or from `place`, whose operands are %4 and on. They are
// volatile, which keeps them in order, and leave the compiler's knowledge of other memory alone.
#define STORE(instruction, place, data, ...)           \
  __asm__ volatile(instruction " " place ", " data ";" \
                   :                                   \
                   : "r"(x), "r"(y), "r"(z), "r"(w), __VA_ARGS__)
#define LOAD(instruction, place, data, ...)             \
  __asm__ volatile(instruction " " data ", " place ";"  \
                   : "=r"(x), "=r"(y), "=r"(z), "=r"(w) \
                   : __VA_ARGS__)

#define MOVE_PIXEL(MOVE, instruction, suffix, place, ...)                       \
  if (pixelShift(format) == 2) {                                                \
    MOVE(instruction ".b32" suffix, place, "{%0}", __VA_ARGS__);                \
  } else if (pixelShift(format) == 4) {                                         \
    MOVE(instruction ".v4.b32" suffix, place, "{%0, %1, %2, %3}", __VA_ARGS__); \
  } else if (pixelShift(format) == 3) {                                         \
    MOVE(instruction ".v2.b32" suffix, place, "{%0, %1}", __VA_ARGS__);         \
  } else if (pixelShift(format) == 1) {                                         \
    MOVE(instruction ".b16" suffix, place, "{%0}", __VA_ARGS__);                \
  } else {                                                                      \
    MOVE(instruction ".b8" suffix, place, "{%0}", __VA_ARGS__);                 \
  }

// `layout` is the width, the height and the row pitch. A pixel outside the image is not touched.
#define ACCESS_PIXEL(MOVE, memory, surface, cache)                                             \
  const int byte = at.x << pixelShift(format);                                                 \
  if (geometry == kBuffer1d || (geometry == kPlain2d && (format & kOverBuffer))) {             \
    if ((uint)at.x < layout.x && (uint)at.y < layout.y) {                                      \
      const ulong address =                                                                    \
          storage + (ulong)(uint)at.y * layout.z + ((ulong)(uint)at.x << pixelShift(format));  \
      MOVE_PIXEL(MOVE, memory, "", "[%4]", "l"(address))                                       \
    }                                                                                          \
  } else if (geometry == kPlain1d) {                                                           \
    MOVE_PIXEL(MOVE, surface ".1d" cache, ".zero", "[%4, {%5}]", "l"(storage), "r"(byte))      \
  } else if (geometry == kArray1d) {                                                           \
    MOVE_PIXEL(MOVE, surface ".a1d" cache, ".zero", "[%4, {%6, %5}]", "l"(storage), "r"(byte), \
               "r"(at.y))                                                                      \
  } else if (geometry == kPlain2d) {                                                           \
    MOVE_PIXEL(MOVE, surface ".2d" cache, ".zero", "[%4, {%5, %6}]", "l"(storage), "r"(byte),  \
               "r"(at.y))                                                                      \
  } else if (geometry == kArray2d) {                                                           \
    MOVE_PIXEL(MOVE, surface ".a2d" cache, ".zero", "[%4, {%7, %5, %6, %6}]", "l"(storage),    \
               "r"(byte), "r"(at.y), "r"(at.z))                                                \
  } else {                                                                                     \
    MOVE_PIXEL(MOVE, surface ".3d" cache, ".zero", "[%4, {%5, %6, %7, %7}]", "l"(storage),     \
               "r"(byte), "r"(at.y), "r"(at.z))                                                \
  }

// It passes the first-level cache by, which may hold a pixel from before a write.
IMAGE_FUNCTION uint4 __cuttle_image_load(uint isInteger, uint format, uint geometry, ulong storage,
                                         uint4 layout, int4 at) {
  uint x = 0, y = 0, z = 0, w = 0;
  ACCESS_PIXEL(LOAD, "ld.global.cg", "suld.b", ".cg")
  // The registers that a small pixel does not fill hold anything.
  const uint shift = pixelShift(format);
  const uint4 pixel = (uint4)(x, shift < 3 ? 0 : y, shift < 4 ? 0 : z, shift < 4 ? 0 : w);
  return unpackPixel(isInteger, format, pixel);
}

IMAGE_FUNCTION void __cuttle_image_store(uint isInteger, uint format, uint geometry, ulong storage,
                                         uint4 layout, int4 at, uint4 color) {
  const uint4 pixel = packPixel(isInteger, format, color);
  const uint x = pixel.x, y = pixel.y, z = pixel.z, w = pixel.w;
  ACCESS_PIXEL(STORE, "st.global", "sust.b", "")
}
