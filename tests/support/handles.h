#pragma once

// OpenCL handles that release themselves, checked calls and typed queries.

#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <memory>
#include <source_location>
#include <string>
#include <type_traits>
#include <vector>

namespace cuttle::test {

// Throws, which fails the test, unless the status is CL_SUCCESS.
void check(cl_int status, std::source_location where = std::source_location::current());

// Owns one reference, which its copies share. It converts to the raw handle.
template <typename Raw, cl_int (*Release)(Raw)>
class Handle {
 public:
  Handle() = default;
  explicit Handle(Raw raw) { *out() = raw; }

  operator Raw() const { return get(); }
  [[nodiscard]] Raw get() const { return slot_ ? slot_->raw : nullptr; }
  // As a list of one, or an argument's value.
  [[nodiscard]] const Raw* address() const { return &slot_->raw; }
  // For a call to store a new handle in.
  Raw* out() {
    slot_ = std::make_shared<Slot>();
    return &slot_->raw;
  }
  void reset() { slot_.reset(); }

 private:
  struct Slot {
    Raw raw = nullptr;
    ~Slot() {
      if (raw != nullptr) Release(raw);
    }
  };
  std::shared_ptr<Slot> slot_;
};

using Context = Handle<cl_context, clReleaseContext>;
using Queue = Handle<cl_command_queue, clReleaseCommandQueue>;
using Memory = Handle<cl_mem, clReleaseMemObject>;
using Program = Handle<cl_program, clReleaseProgram>;
using Kernel = Handle<cl_kernel, clReleaseKernel>;
using Event = Handle<cl_event, clReleaseEvent>;
using Sampler = Handle<cl_sampler, clReleaseSampler>;

template <typename T>
struct Buffer : Memory {
  std::size_t count = 0;
};

// create<Memory>(clCreateBuffer, context, flags, size, nullptr) adds the status and checks it.
template <typename Owner, typename Function, typename... Args>
Owner create(Function function, const Args&... args) {
  cl_int status = CL_SUCCESS;
  Owner owner(function(args..., &status));
  check(status);
  return owner;
}

// The status of a call like those that create() takes.
template <typename Function, typename... Args>
cl_int statusOf(Function function, const Args&... args) {
  cl_int status = CL_SUCCESS;
  function(args..., &status);
  return status;
}

// query<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_VENDOR_ID). T may be a string or a vector.
template <typename T, typename Function, typename... Args>
T query(Function function, const Args&... args) {
  T value{};
  if constexpr (requires { value.resize(0); }) {
    std::size_t bytes = 0;
    check(function(args..., 0, nullptr, &bytes));
    value.resize(bytes / sizeof(value[0]));
    check(function(args..., bytes, value.data(), nullptr));
    if constexpr (std::is_same_v<T, std::string>) value.resize(bytes == 0 ? 0 : bytes - 1);
  } else {
    check(function(args..., sizeof value, &value, nullptr));
  }
  return value;
}

}  // namespace cuttle::test
