#include "box_copy.h"

#include <immintrin.h>

#include <algorithm>
#include <cstring>
#include <tuple>

namespace cuttle {
namespace {

constexpr std::size_t kLargestCopyPitch = 0x7fffffff;

// CUDA counts the distance between slices in rows.
bool slicesFitCuda(const Place& place) {
  return place.kind == Place::Kind::Array || place.slicePitch % place.rowPitch == 0;
}

// A processor without cldemote takes it for a no-op.
[[gnu::target("cldemote")]] void streamBytes(std::byte* to, const std::byte* from,
                                             std::size_t bytes, bool evicts) {
  constexpr std::size_t kLine = 64;
  constexpr std::size_t kPage = 4096;
  const std::size_t head = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % kLine);
  std::memcpy(to, from, head);
  std::size_t done = head;
  for (; done + kLine <= bytes; done += kLine) {
    const auto* source = reinterpret_cast<const __m128i_u*>(from + done);
    auto* target = reinterpret_cast<__m128i*>(to + done);
    // The hardware's own prefetching stops at the end of each page.
    _mm_prefetch(reinterpret_cast<const char*>(source) + kPage, _MM_HINT_T1);
#pragma GCC unroll 4
    for (int part = 0; part < 4; ++part) {
      _mm_stream_si128(target + part, _mm_loadu_si128(source + part));
    }
    if (evicts) _cldemote(const_cast<std::byte*>(from + done));
  }
  std::memcpy(to + done, from + done, bytes - done);
}

}  // namespace

void copyInStream(const Place& from, const Place& to, const Size3& extent, CUstream stream) {
  const bool hasArray = from.kind == Place::Kind::Array || to.kind == Place::Kind::Array;
  if (!hasArray && extent[1] == 1 && extent[2] == 1) {
    check(cuda().cuMemcpyAsync(to.address, from.address, extent[0], stream));
    return;
  }
  const bool rowsFit = std::max(from.rowPitch, to.rowPitch) <= kLargestCopyPitch;
  if (extent[2] > 1 && !(rowsFit && slicesFitCuda(from) && slicesFitCuda(to))) {
    for (std::size_t z = 0; z < extent[2]; ++z) {
      copyInStream(from.at({0, 0, z}), to.at({0, 0, z}), {extent[0], extent[1], 1}, stream);
    }
    return;
  }
  if (extent[1] > 1 && !rowsFit) {
    for (std::size_t y = 0; y < extent[1]; ++y) {
      copyInStream(from.at({0, y, 0}), to.at({0, y, 0}), {extent[0], 1, 1}, stream);
    }
    return;
  }

  CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                     .dstMemoryType = CU_MEMORYTYPE_UNIFIED};
  const auto setSide = [&](const Place& place, CUmemorytype& type, auto& host, CUdeviceptr& device,
                           CUarray& array, std::size_t& pitch, std::size_t& rows) {
    if (place.kind == Place::Kind::Array) {
      type = CU_MEMORYTYPE_ARRAY;
      array = place.array;
      return;
    }
    if (place.isOnHost()) {
      type = CU_MEMORYTYPE_HOST;
      host = place.host();
    } else {
      device = place.address;
    }
    pitch = rowsFit ? place.rowPitch : extent[0];
    rows = extent[2] > 1 ? place.slicePitch / place.rowPitch : extent[1];
  };
  setSide(from, copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray, copy.srcPitch,
          copy.srcHeight);
  setSide(to, copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray, copy.dstPitch,
          copy.dstHeight);
  std::tie(copy.srcXInBytes, copy.srcY, copy.srcZ) = std::tuple_cat(from.origin);
  std::tie(copy.dstXInBytes, copy.dstY, copy.dstZ) = std::tuple_cat(to.origin);
  std::tie(copy.WidthInBytes, copy.Height, copy.Depth) = std::tuple_cat(extent);
  check(cuda().cuMemcpy3DAsync(&copy, stream));
}

void copyOnHost(const Place& from, const Place& to, const Size3& extent, Stores stores) {
  for (std::size_t z = 0; z < extent[2]; ++z) {
    for (std::size_t y = 0; y < extent[1]; ++y) {
      std::byte* target = to.at({0, y, z}).host();
      const std::byte* source = from.at({0, y, z}).host();
      if (stores != Stores::Cached) {
        streamBytes(target, source, extent[0], stores == Stores::StreamingAndEvicting);
      } else {
        std::memmove(target, source, extent[0]);
      }
    }
  }
  if (stores != Stores::Cached) _mm_sfence();
}

}  // namespace cuttle
