#pragma once

// The little of OpenCL that every row needs, with errors as exceptions.

#include <CL/cl.h>

#include <cstddef>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace cuttle::bench {

// The driver lacks a feature that the row needs.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Buffer = std::shared_ptr<_cl_mem>;
using Event = std::shared_ptr<_cl_event>;
using Kernel = std::shared_ptr<_cl_kernel>;
using Program = std::shared_ptr<_cl_program>;
using Queue = std::shared_ptr<_cl_command_queue>;
using Range = std::vector<std::size_t>;

void check(cl_int code, const char* call);
#define CHECK_CL(function, ...) ::cuttle::bench::check(function(__VA_ARGS__), #function)

// Calls a function that makes an object and reports its error through its last parameter.
template <typename Make, typename Release, typename... Args>
auto create(const char* call, Make make, Release release, Args... args) {
  cl_int code = CL_SUCCESS;
  auto* handle = make(args..., &code);
  check(code, call);
  return std::shared_ptr<std::remove_pointer_t<decltype(handle)>>(handle, release);
}
#define CREATE_CL(make, release, ...) ::cuttle::bench::create(#make, make, release, __VA_ARGS__)

struct LocalBytes {
  std::size_t count;
};

template <typename T>
void setArgument(const Kernel& kernel, cl_uint index, const T& value) {
  if constexpr (std::is_base_of_v<Buffer, T>) {
    cl_mem handle = value.get();
    CHECK_CL(clSetKernelArg, kernel.get(), index, sizeof handle, &handle);
  } else if constexpr (std::is_same_v<T, LocalBytes>) {
    CHECK_CL(clSetKernelArg, kernel.get(), index, value.count, nullptr);
  } else {
    CHECK_CL(clSetKernelArg, kernel.get(), index, sizeof value, &value);
  }
}

template <typename... Args>
void setArguments(const Kernel& kernel, const Args&... args) {
  cl_uint index = 0;
  (setArgument(kernel, index++, args), ...);
}

Kernel createKernel(const Program& program, const std::string& name);
// An empty `local` leaves the size to the driver.
void enqueue(const Queue& queue, const Kernel& kernel, const Range& global, const Range& local,
             cl_event* event = nullptr);
void finish(const Queue& queue);
void fill(const Queue& queue, const Buffer& buffer, cl_uint word, std::size_t bytes);
void write(const Queue& queue, const Buffer& buffer, const void* from, std::size_t bytes);
void read(const Queue& queue, const Buffer& buffer, void* to, std::size_t bytes,
          std::size_t offset = 0);
cl_uint readWord(const Queue& queue, const Buffer& buffer, std::size_t index = 0);

// The first device of the first platform that has one, with a context and an in-order queue.
class Session {
 public:
  explicit Session(bool quick);

  // Tiny sizes and one sample: the run checks results, and its times mean nothing.
  [[nodiscard]] bool quick() const { return quick_; }
  template <typename T>
  [[nodiscard]] T size(T quickSize, T fullSize) const {
    return quick_ ? quickSize : fullSize;
  }

  [[nodiscard]] cl_platform_id platform() const { return platform_; }
  [[nodiscard]] cl_context context() const { return context_.get(); }
  [[nodiscard]] const Queue& queue() const { return queue_; }

  template <typename T>
  [[nodiscard]] T deviceInfo(cl_device_info key) const {
    T value{};
    CHECK_CL(clGetDeviceInfo, device_, key, sizeof value, &value, nullptr);
    return value;
  }
  [[nodiscard]] std::string deviceText(cl_device_info key) const;
  void requireExtension(const std::string& name) const;

  [[nodiscard]] Queue createQueue(cl_command_queue_properties properties = 0) const;
  [[nodiscard]] Buffer createBuffer(std::size_t bytes, cl_mem_flags flags = 0,
                                    void* host = nullptr) const;
  // RGBA, 8 bits a channel; two or three dimensions.
  [[nodiscard]] Buffer createImage(const Range& extent) const;
  [[nodiscard]] Program build(const std::string& source, const std::string& options = "") const;
  // A kernel of bench/kernels/FILE.cl. Each file is built once.
  Kernel kernel(const std::string& file, const std::string& name, const std::string& options = "");

  // False once a fault has taken the device away from this process.
  [[nodiscard]] bool responds() const;

 private:
  bool quick_;
  cl_platform_id platform_ = nullptr;
  cl_device_id device_ = nullptr;
  std::shared_ptr<_cl_context> context_;
  Queue queue_;
  std::map<std::string, Program> programs_;
};

std::string embeddedSource(const std::string& file);

}  // namespace cuttle::bench
