#pragma once

// What the examples share. This part is ordinary OpenCL, and runs on any driver.

#include <CL/cl.h>

#include <memory>
#include <source_location>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace example {

inline void check(cl_int status, std::source_location where = std::source_location::current()) {
  if (status == CL_SUCCESS) return;
  throw std::runtime_error(std::string(where.file_name()) + ":" + std::to_string(where.line()) +
                           ": OpenCL error " + std::to_string(status));
}

template <typename Handle>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

template <typename Handle, typename Create, typename... Args>
Owner<Handle> create(cl_int (*release)(Handle), Create function, Args... args) {
  cl_int status = CL_SUCCESS;
  Owner<Handle> owner(function(args..., &status), release);
  check(status);
  return owner;
}

inline cl_platform_id firstPlatform() {
  cl_platform_id platform = nullptr;
  check(clGetPlatformIDs(1, &platform, nullptr));
  return platform;
}

template <typename Function>
Function extension(const std::string& name) {
  void* function = clGetExtensionFunctionAddressForPlatform(firstPlatform(), name.c_str());
  if (function == nullptr) throw std::runtime_error("The OpenCL driver has no " + name);
  return reinterpret_cast<Function>(function);
}

// One device of the first platform, with a queue.
class Gpu {
 public:
  // The index wraps around the number of devices.
  explicit Gpu(std::size_t index = 0) : Gpu(findDevice(index), nullptr) {}
  Gpu(cl_device_id device, const cl_context_properties* properties)
      : device_(device),
        context_(
            create(clReleaseContext, clCreateContext, properties, 1, &device_, nullptr, nullptr)),
        queue_(create(clReleaseCommandQueue, clCreateCommandQueueWithProperties, context_.get(),
                      device_, nullptr)) {}

  [[nodiscard]] cl_context context() const { return context_.get(); }
  [[nodiscard]] cl_command_queue queue() const { return queue_.get(); }

  [[nodiscard]] std::string name() const {
    std::vector<char> name(256);
    check(clGetDeviceInfo(device_, CL_DEVICE_NAME, name.size(), name.data(), nullptr));
    return name.data();
  }

  [[nodiscard]] Owner<cl_kernel> kernel(const char* source, const char* name) const {
    const auto program =
        create(clReleaseProgram, clCreateProgramWithSource, context_.get(), 1, &source, nullptr);
    check(clBuildProgram(program.get(), 0, nullptr, "", nullptr, nullptr));
    return create(clReleaseKernel, clCreateKernel, program.get(), name);
  }

  template <typename T>
  [[nodiscard]] Owner<cl_mem> buffer(std::vector<T>& values) const {
    return create(clReleaseMemObject, clCreateBuffer, context_.get(), CL_MEM_COPY_HOST_PTR,
                  values.size() * sizeof(T), values.data());
  }

  // A null `local` leaves the work-group size to the driver.
  template <typename... Args>
  void launch(cl_kernel kernel, const std::vector<std::size_t>& global, const std::size_t* local,
              Args... args) const {
    cl_uint index = 0;
    (check(clSetKernelArg(kernel, index++, sizeof args, &args)), ...);
    check(clEnqueueNDRangeKernel(queue(), kernel, global.size(), nullptr, global.data(), local, 0,
                                 nullptr, nullptr));
  }

  template <typename T>
  void read(cl_mem from, std::size_t first, std::size_t count, T* to) const {
    check(clEnqueueReadBuffer(queue(), from, CL_TRUE, first * sizeof(T), count * sizeof(T), to, 0,
                              nullptr, nullptr));
  }

 private:
  static cl_device_id findDevice(std::size_t index) {
    cl_platform_id platform = firstPlatform();
    cl_uint count = 0;
    const cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (status == CL_DEVICE_NOT_FOUND) {
      throw std::runtime_error("There is no OpenCL device. `cuttle doctor` says why.");
    }
    check(status);
    std::vector<cl_device_id> devices(count);
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr));
    return devices[index % count];
  }

  cl_device_id device_;
  Owner<cl_context> context_;
  Owner<cl_command_queue> queue_;
};

}  // namespace example
