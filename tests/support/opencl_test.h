#pragma once

// The fixture of every test that goes through the OpenCL API. Its helpers throw on an error.
//
//   TEST_F(OpenClTest, Doubles) {
//     const Kernel twice = kernel("kernel void k(global int* x) { x[get_global_id(0)] *= 2; }");
//     const auto values = buffer<int>({1, 2, 3});
//     run(twice, {3}, values);
//     EXPECT_EQ(read(values), (std::vector{2, 4, 6}));
//   }

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <vector>

#include "support/environment.h"
#include "support/handles.h"

#define SKIP_WITHOUT_GPU() \
  if (::cuttle::test::onEmulator()) GTEST_SKIP() << "This test needs a GPU."

namespace cuttle::test {

// {1024}, {64, 64}, or Range({1024}, {128}) with a local size, and then an offset.
struct Range {
  using Sizes = std::vector<std::size_t>;
  Range(std::initializer_list<std::size_t> global) : global(global) {}
  Range(Sizes global, Sizes local, Sizes offset = {})
      : global(std::move(global)), local(std::move(local)), offset(std::move(offset)) {}

  Sizes global;
  Sizes local;
  Sizes offset;
};

// A kernel argument in local memory.
struct Local {
  std::size_t bytes = 0;
};

// Takes a value, a handle, nullptr, Local, or a pointer to SVM.
template <typename T>
void setArgument(cl_kernel kernel, cl_uint index, const T& value) {
  if constexpr (std::is_same_v<T, Local>) {
    check(clSetKernelArg(kernel, index, value.bytes, nullptr));
  } else if constexpr (requires { value.address(); }) {
    check(clSetKernelArg(kernel, index, sizeof(void*), value.address()));
  } else if constexpr (std::is_null_pointer_v<T>) {
    check(clSetKernelArg(kernel, index, sizeof(cl_mem), nullptr));
  } else if constexpr (std::is_pointer_v<T> && !std::is_same_v<T, cl_mem> &&
                       !std::is_same_v<T, cl_sampler>) {
    check(clSetKernelArgSVMPointer(kernel, index, value));
  } else {
    check(clSetKernelArg(kernel, index, sizeof value, &value));
  }
}

template <typename... Args>
void setArguments([[maybe_unused]] cl_kernel kernel, const Args&... args) {
  [[maybe_unused]] cl_uint index = 0;
  (setArgument(kernel, index++, args), ...);
}

// Enqueues a kernel whose arguments are set, and returns the call's status.
cl_int enqueue(cl_command_queue queue, cl_kernel kernel, const Range& range,
               const std::vector<cl_event>& waits = {}, cl_event* event = nullptr);

// The last sentence that the driver gave to a fixture's context, on this thread.
const std::string& lastError();

class OpenClTest : public ::testing::Test {
 public:
  // The context has only the first device, unless others are given.
  explicit OpenClTest(const std::vector<cl_device_id>& members = {devices().front()});

  [[nodiscard]] Queue makeQueue(cl_command_queue_properties properties = 0,
                                cl_device_id on = nullptr) const;

  // Not built yet.
  [[nodiscard]] Program source(const std::string& text) const;
  // Throws with the build log.
  [[nodiscard]] Program build(const std::string& text, const std::string& options = "") const;
  [[nodiscard]] std::string buildLog(cl_program program) const;
  // The only kernel in the source.
  [[nodiscard]] Kernel kernel(const std::string& text, const std::string& options = "") const;
  [[nodiscard]] static Kernel kernel(const Program& program, const std::string& name);

  template <typename T>
  [[nodiscard]] Buffer<T> buffer(const std::vector<T>& values, cl_mem_flags flags = 0) const {
    return {create<Memory>(clCreateBuffer, context, flags | CL_MEM_COPY_HOST_PTR,
                           values.size() * sizeof(T), const_cast<T*>(values.data())),
            values.size()};
  }
  template <typename T>
  [[nodiscard]] Buffer<T> zeros(std::size_t count) const {
    return buffer(std::vector<T>(count));
  }

  template <typename T>
  [[nodiscard]] std::vector<T> read(const Buffer<T>& from, cl_command_queue on = nullptr) const {
    std::vector<T> values(from.count);
    check(clEnqueueReadBuffer(on != nullptr ? on : queue.get(), from, CL_TRUE, 0,
                              values.size() * sizeof(T), values.data(), 0, nullptr, nullptr));
    return values;
  }
  template <typename T>
  void write(const Buffer<T>& to, const std::vector<T>& values) const {
    check(clEnqueueWriteBuffer(queue, to, CL_TRUE, 0, values.size() * sizeof(T), values.data(), 0,
                               nullptr, nullptr));
  }

  // Sets the arguments and enqueues.
  template <typename... Args>
  void launch(cl_kernel what, const Range& range, const Args&... args) const {
    setArguments(what, args...);
    check(enqueue(queue, what, range));
  }
  // Launches and waits.
  template <typename... Args>
  void run(cl_kernel what, const Range& range, const Args&... args) const {
    launch(what, range, args...);
    check(clFinish(queue));
  }

  [[nodiscard]] bool hasExtension(const std::string& name) const;

  cl_device_id device;
  Context context;
  Queue queue;  // In order.
};

}  // namespace cuttle::test
