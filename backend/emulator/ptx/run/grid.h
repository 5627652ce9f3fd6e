#pragma once

// What the blocks of one launch share.

#include <array>
#include <boost/align/aligned_alloc.hpp>
#include <boost/align/aligned_delete.hpp>
#include <memory>
#include <unordered_map>
#include <vector>

#include "program.h"
#include "ptx/launch.h"

namespace cuttle::ptx {

// Like the GPU's memory, it starts with whatever was there.
class Storage {
 public:
  std::byte* data() const { return data_.get(); }
  void reserve(std::size_t bytes) {
    if (bytes <= bytes_) return;
    data_.reset(static_cast<std::byte*>(boost::alignment::aligned_alloc(64, bytes)));
    if (!data_) throw std::bad_alloc();
    bytes_ = bytes;
  }

 private:
  std::unique_ptr<std::byte, boost::alignment::aligned_delete> data_;
  std::size_t bytes_ = 0;
};

struct Grid {
  Grid(const Entry& entry, const Launch& launch, const Resources& resources);

  const Entry& entry;
  const Program& program;
  const Function& kernel;
  const Launch& launch;
  const Resources& resources;
  U32 threads;  // In a block, as are the next two.
  U32 warps;
  U32 sharedBytes;
  U32 localBytes;  // Of a thread.
  Storage parameters;
  std::vector<U32> threadIds;  // For each dimension, a row for each warp.
};

// One host thread's copy of what the resources have answered.
class ResourceCache {
 public:
  explicit ResourceCache(const Grid& grid) : grid_(grid) {}

  // An empty range if the address is in none.
  const AddressRange& rangeAt(U64 address) {
    for (const AddressRange& range : ranges_) {
      if (address - range.begin < range.end - range.begin) return range;
    }
    return findRange(address);
  }
  const Texture* texture(U64 handle);
  const Image* surface(U64 handle);

 private:
  const AddressRange& findRange(U64 address);

  const Grid& grid_;
  std::array<AddressRange, 16> ranges_{};
  std::size_t found_ = 0;
  std::unordered_map<U64, std::optional<Texture>> textures_;
  std::unordered_map<U64, std::optional<Image>> surfaces_;
};

}  // namespace cuttle::ptx
