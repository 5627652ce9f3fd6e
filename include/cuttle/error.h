#pragma once

#include <CL/cl.h>

#include <format>
#include <stdexcept>
#include <utility>

namespace cuttle {

// A failure as the application sees it: an OpenCL code, and one sentence that names the cause.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  Error(cl_int code, std::format_string<Args...> sentence, Args&&... args)
      : std::runtime_error(std::format(sentence, std::forward<Args>(args)...)), code_(code) {}

  [[nodiscard]] cl_int code() const { return code_; }

 private:
  cl_int code_;
};

}  // namespace cuttle
