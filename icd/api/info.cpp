#include "api/info.h"

#include <cuttle/error.h>

namespace cuttle::icd {

InfoValue::InfoValue(const void* data, std::size_t size) {
  if (size != 0) bytes_.assign(static_cast<const char*>(data), size);
}

void InfoValue::copyTo(void* out, std::size_t capacity, std::size_t* sizeOut) const {
  if (out != nullptr) {
    if (capacity < bytes_.size()) {
      throw Error(CL_INVALID_VALUE, "The answer has {} bytes, and there is room for {}.",
                  bytes_.size(), capacity);
    }
    bytes_.copy(static_cast<char*>(out), bytes_.size());
  }
  if (sizeOut != nullptr) *sizeOut = bytes_.size();
}

InfoValue infoText(std::string_view text) {
  const std::string terminated(text);
  return {terminated.c_str(), terminated.size() + 1};
}

void throwUnknownQuery(const char* objectName, cl_uint key) {
  throw Error(CL_INVALID_VALUE, "{:#x} is not a {} query that Cuttle knows.", key, objectName);
}

}  // namespace cuttle::icd
