#include "api/api_test.h"

namespace cuttle::test {
namespace {

class KernelTest : public ApiTest {
 public:
  Kernel add = shared("add");
  Buffer<int> values = buffer(countingUp(4));
};

TEST_F(KernelTest, RefusesBadArgumentsByName) {
  const cl_long wide = 0;
  EXPECT_EQ(clSetKernelArg(add, 2, 4, &wide), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(clSetKernelArg(add, 1, 8, &wide), CL_INVALID_ARG_SIZE);
  EXPECT_THAT(lastError(), HasSubstr("Argument 1 (int amount) of kernel add takes 4 bytes, not 8"));
  EXPECT_EQ(clSetKernelArg(add, 1, 4, nullptr), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArg(add, 0, 8, queue.address()), CL_INVALID_MEM_OBJECT);
  setArgument(add, 0, values);
  EXPECT_EQ(enqueue(queue, add, {4}), CL_INVALID_KERNEL_ARGS);
  EXPECT_THAT(lastError(), HasSubstr("(int amount) of kernel add is not set"));
}

TEST_F(KernelTest, RefusesBadRangesWithTheirNumbers) {
  setArguments(add, values, 1);
  EXPECT_EQ(enqueue(queue, add, Range({64, 64}, {32, 64})), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_THAT(lastError(), HasSubstr("32×64 is 2048 work-items; kernel add allows 1024"));
  EXPECT_EQ(enqueue(queue, add, Range({1, 1, 128}, {1, 1, 128})), CL_INVALID_WORK_ITEM_SIZE);
  EXPECT_EQ(enqueue(queue, add, Range({4}, {3})), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(enqueue(queue, add, Range({4}, {0})), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(enqueue(queue, add, Range({4, 4}, {1UL << 32, 1UL << 32})), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(enqueue(queue, add, Range({4}, {}, {SIZE_MAX - 1})), CL_INVALID_GLOBAL_OFFSET);
  EXPECT_EQ(enqueue(queue, add, {1, 1, 1, 1}), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(read(values), countingUp(4));
}

TEST_F(KernelTest, AGroupMayBeLargerThanItsRegistersAllow) {
  const Kernel greedy = kernel(R"(kernel void greedy(global uint* x, int turns) {
    uint held[200], sum = 0;
    for (int i = 0; i < 200; ++i) held[i] = i;
    for (int turn = 0; turn < turns; ++turn) {
      for (int i = 0; i < 200; ++i) held[i] += held[(i + 199) % 200] * turn;
    }
    for (int i = 0; i < 200; ++i) sum += held[i];
    x[get_global_id(1) * 32 + get_global_id(0)] = sum + get_local_id(1);
  })");
  ASSERT_LT(query<size_t>(clGetKernelWorkGroupInfo, greedy, device, CL_KERNEL_WORK_GROUP_SIZE),
            1024);
  const auto sums = zeros<cl_uint>(1024);
  run(greedy, Range({32, 32}, {32, 32}), sums, 1);
  EXPECT_EQ(read(sums).back(), 199 * 200 / 2 + 31);
  EXPECT_EQ(enqueue(queue, greedy, Range({64, 64}, {32, 64})), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_THAT(lastError(), HasSubstr("kernel greedy allows 1024"));
}

TEST_F(KernelTest, AnEmptyRangeDoesNothingAndCompletes) {
  setArguments(add, values, 1);
  Event event;
  check(enqueue(queue, add, {4, 0}, {}, event.out()));
  check(clWaitForEvents(1, event.address()));
  EXPECT_EQ(query<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE),
            CL_COMMAND_NDRANGE_KERNEL);
  EXPECT_EQ(read(values), countingUp(4));
}

TEST_F(KernelTest, LocalArgumentsCountUpToTheDevicesLimit) {
  const Kernel reverse = shared("reverse");
  const auto limit = query<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE);
  for (const std::size_t excessive : {limit + 1, (1UZ << 32) + 16}) {
    setArguments(reverse, values, Local{excessive});
    EXPECT_EQ(enqueue(queue, reverse, Range({4}, {4})), CL_OUT_OF_RESOURCES);
  }
  run(reverse, Range({4}, {4}), values, Local{limit});
  EXPECT_EQ(query<cl_ulong>(clGetKernelWorkGroupInfo, reverse, device, CL_KERNEL_LOCAL_MEM_SIZE),
            limit);
  EXPECT_THAT(read(values), ElementsAre(3, 2, 1, 0));
}

TEST_F(KernelTest, AClonesArgumentsAreItsOwn) {
  setArguments(add, values, 10);
  const auto clone = create<Kernel>(clCloneKernel, add);
  setArgument(add, 1, 100);
  check(enqueue(queue, clone, {2}));
  check(clEnqueueTask(queue, add, 0, nullptr, nullptr));
  EXPECT_THAT(read(values), ElementsAre(110, 11, 2, 3));
}

TEST_F(KernelTest, DescribesItsArguments) {
  const Kernel mix = shared("mix_in");
  EXPECT_EQ(query<std::string>(clGetKernelArgInfo, mix, 1, CL_KERNEL_ARG_NAME), "from");
  EXPECT_EQ(query<std::string>(clGetKernelArgInfo, mix, 1, CL_KERNEL_ARG_TYPE_NAME), "uint*");
  EXPECT_EQ(query<cl_bitfield>(clGetKernelArgInfo, mix, 1, CL_KERNEL_ARG_TYPE_QUALIFIER),
            CL_KERNEL_ARG_TYPE_CONST);
  EXPECT_EQ(query<cl_uint>(clGetKernelArgInfo, mix, 2, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
            CL_KERNEL_ARG_ADDRESS_PRIVATE);
}

TEST_F(KernelTest, SubGroupsAreWarps) {
  const std::array<std::size_t, 2> local{11, 6};
  EXPECT_EQ(query<std::size_t>(clGetKernelSubGroupInfo, add, device,
                               CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, sizeof local, local.data()),
            3);
  const auto sizeFor = [&](std::size_t count) {
    return query<std::array<std::size_t, 2>>(clGetKernelSubGroupInfo, add, device,
                                             CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, sizeof count,
                                             &count);
  };
  EXPECT_THAT(sizeFor(3), ElementsAre(96, 1));
  EXPECT_THAT(sizeFor(33), ElementsAre(0, 0));
}

TEST_F(KernelTest, TheSuggestedLocalSizeIsTheOneThatRuns) {
  const Program program = build(R"(
    kernel void open(global int* x) { if (get_global_id(0) == 0) *x = get_local_size(0); }
    __attribute__((reqd_work_group_size(6, 1, 1)))
    kernel void fixed(global int* x) { if (get_global_id(0) == 0) *x = get_local_size(0); })");
  const std::size_t global = 600;
  for (const char* name : {"open", "fixed"}) {
    const Kernel chosen = kernel(program, name);
    run(chosen, {global}, values);
    std::size_t suggested = 0;
    check(EXTENSION(clGetKernelSuggestedLocalWorkSizeKHR)(queue, chosen, 1, nullptr, &global,
                                                          &suggested));
    EXPECT_EQ(read(values)[0], suggested) << name;
  }
  EXPECT_EQ(read(values)[0], 6);
}

}  // namespace
}  // namespace cuttle::test
