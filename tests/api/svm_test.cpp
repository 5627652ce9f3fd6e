#include "api/api_test.h"

namespace cuttle::test {
namespace {

class SvmTest : public ApiTest {
 public:
  [[nodiscard]] std::shared_ptr<int[]> allocate(std::size_t count,
                                                cl_svm_mem_flags flags = 0) const {
    return {static_cast<int*>(clSVMAlloc(context, flags, count * sizeof(int), 0)),
            [this](int* pointer) { clSVMFree(context, pointer); }};
  }

  std::vector<int> copyOut(const int* from, std::size_t count) const {
    std::vector<int> host(count);
    check(clEnqueueSVMMemcpy(queue, CL_TRUE, host.data(), from, count * sizeof(int), 0, nullptr,
                             nullptr));
    return host;
  }
};

TEST_F(SvmTest, CoarseMemoryGoesThroughMapsKernelsFillsAndCopies) {
  const auto values = allocate(4);
  check(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, values.get(), 16, 0, nullptr, nullptr));
  std::iota(&values[0], &values[4], 0);
  check(clEnqueueSVMUnmap(queue, values.get(), 0, nullptr, nullptr));
  const void* whole = values.get();
  check(clEnqueueSVMMigrateMem(queue, 1, &whole, nullptr, 0, 0, nullptr, nullptr));
  launch(shared("add"), {2}, &values[2], 10);
  const int pattern = -1;
  check(clEnqueueSVMMemFill(queue, values.get(), &pattern, 4, 4, 0, nullptr, nullptr));
  EXPECT_THAT(copyOut(values.get(), 4), ElementsAre(-1, 1, 12, 13));
}

TEST_F(SvmTest, FineMemoryNeedsNoMapAndHoldsPointers) {
  if ((query<cl_bitfield>(clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES) &
       CL_DEVICE_SVM_FINE_GRAIN_BUFFER) == 0) {
    GTEST_SKIP() << "The device has no concurrent managed access.";
  }
  const auto value = allocate(1, CL_MEM_SVM_FINE_GRAIN_BUFFER);
  const auto link = allocate(2, CL_MEM_SVM_FINE_GRAIN_BUFFER);
  *reinterpret_cast<int**>(link.get()) = value.get();
  run(shared("follow"), {1}, link.get(), 5);
  EXPECT_EQ(value[0], 5);
}

TEST_F(SvmTest, UntouchedFineMemoryCountsAgainstTheDevice) {
  if (!onEmulator()) GTEST_SKIP() << "Other programs would be left without memory.";
  const std::size_t third = query<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE) / 3;
  const std::size_t bytes = third + (1 << 20);
  const auto fine = [&] { return clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, bytes, 0); };
  const std::array held{fine(), fine()};
  EXPECT_THAT(held, Each(testing::NotNull()));
  EXPECT_EQ(fine(), nullptr);
  EXPECT_EQ(statusOf(clCreateBuffer, context, 0, bytes, nullptr), CL_MEM_OBJECT_ALLOCATION_FAILURE);
  clSVMFree(context, held[0]);
  EXPECT_NO_THROW(create<Memory>(clCreateBuffer, context, 0, bytes, nullptr));
  clSVMFree(context, held[1]);
}

TEST_F(SvmTest, ABufferOverSvmIsTheSameMemory) {
  const auto values = allocate(4);
  const Buffer<int> upper{
      create<Memory>(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 8, &values[2]), 2};
  EXPECT_TRUE(query<cl_bool>(clGetMemObjectInfo, upper, CL_MEM_USES_SVM_POINTER));
  fill(queue, upper, 3);
  EXPECT_THAT(copyOut(&values[2], 2), Each(3));
  EXPECT_EQ(statusOf(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 12, &values[2]),
            CL_INVALID_BUFFER_SIZE);
}

TEST_F(SvmTest, AnEnqueuedFreeRunsInOrderAndBeforeItsEventEnds) {
  const auto values = allocate(1);
  void* pointer = values.get();
  void* freed = nullptr;
  const auto note = [](cl_command_queue, cl_uint, void** pointers, void* to) {
    *static_cast<void**>(to) = pointers[0];
  };
  const Event gate = userEvent();
  check(clEnqueueSVMFree(queue, 1, &pointer, note, &freed, 1, gate.address(), nullptr));
  EXPECT_EQ(freed, nullptr);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(queue));
  EXPECT_EQ(freed, pointer);
}

TEST_F(SvmTest, RefusesBadRequests) {
  EXPECT_EQ(clSVMAlloc(context, 0, 0, 0), nullptr);
  EXPECT_EQ(clSVMAlloc(context, 0, 16, 3), nullptr);
  EXPECT_EQ(clSVMAlloc(context, CL_MEM_SVM_ATOMICS, 16, 0), nullptr);
  const auto values = allocate(4);
  EXPECT_EQ(clEnqueueSVMMemcpy(queue, CL_TRUE, &values[1], &values[0], 8, 0, nullptr, nullptr),
            CL_MEM_COPY_OVERLAP);
  std::array<int, 4> host{};
  EXPECT_EQ(clEnqueueSVMMemcpy(queue, CL_TRUE, host.data(), &values[1], 16, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  clSVMFree(context, &values[1]);
  EXPECT_THAT(lastError(), HasSubstr("not the start of an SVM allocation"));
}

}  // namespace
}  // namespace cuttle::test
