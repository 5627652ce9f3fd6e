#pragma once

#include <cuttle/disk_cache.h>

#include <memory>

#include "protocol/serialization.h"

namespace cuttle {

// The finished module, with its digest.
inline std::shared_ptr<const Module> seal(Module module) {
  module.digest = {};
  module.digest = digestOf(encode(module));
  return std::make_shared<const Module>(std::move(module));
}

}  // namespace cuttle
