#pragma once

// Values as bytes, for the compiler's socket and the disk cache. Both ends are one build of Cuttle,
// so the encoding simply follows the structs' fields.

#include <cuttle/error.h>

#include <boost/pfr/core.hpp>
#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>

namespace cuttle {

template <typename T>
concept EncodedOptional = requires(T value) { value.has_value(); };
template <typename T>
concept EncodedText = std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>;

template <typename T>
void encodeTo(std::string& bytes, const T& value) {
  if constexpr (std::is_scalar_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (EncodedText<T>) {
    encodeTo(bytes, value.size());
    bytes.append(value);
  } else if constexpr (EncodedOptional<T>) {
    encodeTo(bytes, value.has_value());
    if (value) encodeTo(bytes, *value);
  } else if constexpr (std::ranges::range<T>) {
    encodeTo(bytes, value.size());
    for (const auto& element : value) encodeTo(bytes, element);
  } else {
    boost::pfr::for_each_field(value, [&](const auto& field) { encodeTo(bytes, field); });
  }
}

template <typename... Values>
std::string encode(const Values&... values) {
  std::string bytes;
  (encodeTo(bytes, values), ...);
  return bytes;
}

// Reads values in the order that they were encoded. Throws CL_INVALID_BINARY at a premature end.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  T next() {
    T value{};
    read(value);
    return value;
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  void require(std::size_t size) const {
    if (size > rest_.size()) throw Error(CL_INVALID_BINARY, "The data is cut short.");
  }

  std::string_view take(std::size_t size) {
    require(size);
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <typename T>
  void read(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = next<std::uint8_t>() != 0;
    } else if constexpr (std::is_scalar_v<T>) {
      take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    } else if constexpr (EncodedText<T>) {
      value = take(next<std::size_t>());
    } else if constexpr (EncodedOptional<T>) {
      if (next<bool>()) read(value.emplace());
    } else if constexpr (std::ranges::range<T>) {
      const auto count = next<std::size_t>();
      require(count);
      if constexpr (requires { value.resize(count); }) value.resize(count);
      for (auto& element : value) read(element);
    } else {
      boost::pfr::for_each_field(value, [this](auto& field) { this->read(field); });
    }
  }

  std::string_view rest_;
};

template <typename T>
T decode(std::string_view bytes) {
  return Decoder(bytes).next<T>();
}

}  // namespace cuttle
