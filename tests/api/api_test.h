#pragma once

// What the tests of the API layer share.

#include <gmock/gmock.h>

#include <chrono>
#include <numeric>
#include <thread>

#include "support/opencl_test.h"

// An extension's function, by the way that applications get it.
#define EXTENSION(name) \
  reinterpret_cast<name##_fn>(clGetExtensionFunctionAddressForPlatform(platform(), #name))

namespace cuttle::test {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// One program for all tests that need any kernel, so that the cache builds it once.
inline constexpr const char* kSharedSource = R"(
  kernel void add(global int* values, int amount) { values[get_global_id(0)] += amount; }
  kernel void mix_in(global uint* to, global const uint* from, uint salt) {
    size_t i = get_global_id(0);
    to[i] = to[i] * 31 + from[i] + salt;
  }
  kernel void reverse(global int* values, local int* scratch) {
    scratch[get_local_id(0)] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = scratch[get_local_size(0) - 1 - get_local_id(0)];
  }
  kernel void follow(global ulong* address, int value) { *(global int*)*address = value; })";

template <typename T = int>
std::vector<T> countingUp(std::size_t count, T first = 0) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

// For what another thread does soon. The limit only keeps a broken test from hanging.
template <typename Condition>
bool eventually(Condition condition) {
  for (int attempt = 0; attempt < 60'000 && !condition(); ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return condition();
}

inline cl_int executionStatus(cl_event event) {
  return query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

class ApiTest : public OpenClTest {
 public:
  using OpenClTest::OpenClTest;

  [[nodiscard]] Kernel shared(const std::string& name) const {
    return kernel(build(kSharedSource), name);
  }
  [[nodiscard]] Event userEvent() const { return create<Event>(clCreateUserEvent, context); }

  template <typename T>
  [[nodiscard]] static Buffer<T> part(const Buffer<T>& whole, std::size_t first, std::size_t count,
                                      cl_mem_flags flags = 0) {
    const cl_buffer_region region{first * sizeof(T), count * sizeof(T)};
    return {create<Memory>(clCreateSubBuffer, whole, flags, CL_BUFFER_CREATE_TYPE_REGION, &region),
            count};
  }

  static Event fill(cl_command_queue on, const Buffer<int>& to, int value,
                    const std::vector<cl_event>& waits = {}) {
    Event event;
    check(clEnqueueFillBuffer(on, to, &value, sizeof value, 0, to.count * sizeof value,
                              waits.size(), waits.empty() ? nullptr : waits.data(), event.out()));
    return event;
  }

  template <typename T>
  static T* map(cl_command_queue on, const Buffer<T>& from, cl_map_flags flags, std::size_t first,
                std::size_t count) {
    cl_int status = CL_SUCCESS;
    void* pointer = clEnqueueMapBuffer(on, from, CL_TRUE, flags, first * sizeof(T),
                                       count * sizeof(T), 0, nullptr, nullptr, &status);
    check(status);
    return static_cast<T*>(pointer);
  }
};

}  // namespace cuttle::test
