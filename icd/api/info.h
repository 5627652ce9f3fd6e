#pragma once

// The answers of the clGet...Info calls.

#include <CL/cl.h>

#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace cuttle::icd {

class InfoValue {
 public:
  InfoValue(const void* data, std::size_t size);

  // Throws CL_INVALID_VALUE if `out` is given and is too small.
  void copyTo(void* out, std::size_t capacity, std::size_t* sizeOut) const;

 private:
  std::string bytes_;
};

// The type is always written out, as the specification's tables give it.
template <typename T>
InfoValue info(const std::type_identity_t<T>& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {&value, sizeof value};
}

InfoValue infoText(std::string_view text);

template <typename Range>
InfoValue infoList(const Range& values) {
  return {std::data(values), std::size(values) * sizeof *std::data(values)};
}

template <typename Objects>
InfoValue infoHandles(const Objects& objects) {
  std::vector<const void*> handles;
  handles.reserve(objects.size());
  for (const auto& object : objects) handles.push_back(object->handle());
  return infoList(handles);
}

// Throws CL_INVALID_VALUE.
[[noreturn]] void throwUnknownQuery(const char* objectName, cl_uint key);

}  // namespace cuttle::icd
