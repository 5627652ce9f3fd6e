#include "api/api_test.h"

namespace cuttle::test {
namespace {

class CommandBufferTest : public ApiTest {
 public:
  ~CommandBufferTest() override { EXTENSION(clReleaseCommandBufferKHR)(commands); }

  cl_mutable_command_khr recordAdd(std::size_t global, cl_command_properties_khr fields) const {
    const std::array<cl_command_properties_khr, 3> list{CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR,
                                                        fields, 0};
    cl_mutable_command_khr command = nullptr;
    check(EXTENSION(clCommandNDRangeKernelKHR)(commands, nullptr, list.data(), add, 1, nullptr,
                                               &global, nullptr, 0, nullptr, nullptr, &command));
    return command;
  }

  [[nodiscard]] cl_int update(const std::vector<cl_mutable_dispatch_config_khr>& changes) const {
    const std::vector<cl_command_buffer_update_type_khr> types(
        changes.size(), CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR);
    std::vector<const void*> pointers;
    pointers.reserve(changes.size());
    for (const auto& change : changes) pointers.push_back(&change);
    return EXTENSION(clUpdateMutableCommandsKHR)(commands, changes.size(), types.data(),
                                                 pointers.data());
  }

  void finalize() const { check(EXTENSION(clFinalizeCommandBufferKHR)(commands)); }
  [[nodiscard]] cl_int replay(const cl_event* wait = nullptr) const {
    return EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, commands, wait != nullptr ? 1 : 0, wait,
                                                nullptr);
  }

  static constexpr std::array<cl_command_buffer_properties_khr, 3> kMutable{
      CL_COMMAND_BUFFER_FLAGS_KHR,
      CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR, 0};
  cl_command_buffer_khr commands =
      EXTENSION(clCreateCommandBufferKHR)(1, queue.address(), kMutable.data(), nullptr);
  Kernel add = shared("add");
  Buffer<int> values = zeros<int>(4);
};

TEST_F(CommandBufferTest, ReplaysWhatWasRecordedAndKeepsItsObjects) {
  cl_sync_point_khr filled = 0;
  {
    const auto scratch = zeros<int>(2);
    const int five = 5;
    check(EXTENSION(clCommandFillBufferKHR)(commands, nullptr, nullptr, scratch, &five, 4, 0, 8, 0,
                                            nullptr, &filled, nullptr));
    check(EXTENSION(clCommandCopyBufferKHR)(commands, nullptr, nullptr, scratch, values, 0, 0, 8, 1,
                                            &filled, nullptr, nullptr));
  }
  setArguments(add, values, 1);
  recordAdd(4, 0);
  setArgument(add, 1, 1000);
  EXPECT_EQ(replay(), CL_INVALID_OPERATION);
  finalize();
  for (int i = 0; i < 3; ++i) check(replay());
  EXPECT_THAT(read(values), ElementsAre(6, 6, 3, 3));
}

TEST_F(CommandBufferTest, AnUpdateSparesReplaysThatAreAlreadyEnqueued) {
  setArguments(add, values, 1);
  cl_mutable_command_khr command =
      recordAdd(4, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR);
  finalize();
  const Event gate = userEvent();
  check(replay(gate.address()));
  const int ten = 10;
  const std::size_t two = 2;
  const cl_mutable_dispatch_arg_khr amount{1, sizeof ten, &ten};
  check(
      update({{.command = command, .num_args = 1, .arg_list = &amount, .global_work_size = &two}}));
  check(replay());
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(read(values), ElementsAre(11, 11, 1, 1));
  EXPECT_EQ(query<std::size_t>(EXTENSION(clGetMutableCommandInfoKHR), command,
                               CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR),
            2);
}

TEST_F(CommandBufferTest, ARefusedUpdateChangesNothing) {
  setArguments(add, values, 1);
  cl_mutable_command_khr command = recordAdd(4, CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR);
  finalize();
  const std::size_t two = 2;
  EXPECT_EQ(update({{.command = command, .global_work_size = &two},
                    {.command = command, .global_work_offset = &two}}),
            CL_INVALID_OPERATION);
  check(replay());
  EXPECT_THAT(read(values), Each(1));
}

TEST_F(CommandBufferTest, ArgumentsMayComeAfterRecording) {
  setArgument(add, 1, 2);
  cl_mutable_command_khr command = recordAdd(4, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR);
  finalize();
  EXPECT_EQ(replay(), CL_INVALID_OPERATION);
  const cl_mutable_dispatch_arg_khr target{0, sizeof(cl_mem), values.address()};
  check(update({{.command = command, .num_args = 1, .arg_list = &target}}));
  check(replay());
  EXPECT_THAT(read(values), Each(2));
}

TEST_F(CommandBufferTest, RunsOnAnotherQueueWithItsProfiling) {
  setArguments(add, values, 1);
  for (int i = 0; i < 3; ++i) recordAdd(4, 0);
  finalize();
  const Queue profiled = makeQueue(CL_QUEUE_PROFILING_ENABLE);
  cl_command_queue raw = profiled;
  Event event;
  check(EXTENSION(clEnqueueCommandBufferKHR)(1, &raw, commands, 0, nullptr, event.out()));
  EXPECT_THAT(read(values, profiled), Each(3));
  EXPECT_LT(query<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START),
            query<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END));
}

TEST_F(CommandBufferTest, RefusesUnknownSyncPointsAndLateCommands) {
  const auto barrier = EXTENSION(clCommandBarrierWithWaitListKHR);
  const cl_sync_point_khr unknown = 1;
  EXPECT_EQ(barrier(commands, nullptr, nullptr, 1, &unknown, nullptr, nullptr),
            CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
  finalize();
  EXPECT_EQ(barrier(commands, nullptr, nullptr, 0, nullptr, nullptr, nullptr),
            CL_INVALID_OPERATION);
  EXPECT_EQ(replay(), CL_SUCCESS);
}

}  // namespace
}  // namespace cuttle::test
