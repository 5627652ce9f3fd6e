#include <set>

#include "emulator/driver_test.h"

namespace cuttle::test {
namespace {

CUevent recordedOn(CUstream stream, unsigned flags = 0) {
  CUevent event = nullptr;
  must(cuEventCreate(&event, flags));
  must(cuEventRecord(event, stream));
  return event;
}

TEST_F(DriverTest, AStreamRunsInOrderAndAfterTheCallsReturn) {
  std::uint32_t* word = pinned();
  Gate gate;
  gate.block(stream);
  for (std::uint32_t digit = 1; digit <= 5; ++digit) {
    must(launch(append, stream, addressOf(word), digit));
  }
  CUevent end = recordedOn(stream);
  EXPECT_EQ(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(cuEventQuery(end), CUDA_ERROR_NOT_READY);
  gate.open();
  must(cuEventSynchronize(end));
  EXPECT_EQ(*word, 12345);
  EXPECT_EQ(cuStreamQuery(stream), CUDA_SUCCESS);
}

TEST_F(DriverTest, AnEventOrdersTwoStreams) {
  std::uint32_t* word = pinned();
  CUstream second = makeStream();
  Gate gate;
  gate.block(stream);
  must(launch(append, stream, addressOf(word), 1));
  must(cuStreamWaitEvent(second, recordedOn(stream), 0));
  must(launch(append, second, addressOf(word), 2));
  gate.open();
  must(cuStreamSynchronize(second));
  EXPECT_EQ(*word, 12);
}

TEST_F(DriverTest, StreamsWithNoEventBetweenThemRunInEitherOrder) {
  std::uint32_t* word = pinned();
  const std::array streams{stream, makeStream()};
  std::set<std::uint32_t> lastToRun;
  for (int round = 0; round < 10'000 && lastToRun.size() < streams.size(); ++round) {
    for (std::uint32_t index = 0; index < streams.size(); ++index) {
      must(launch(exchange, streams[index], addressOf(word), index));
    }
    must(cuCtxSynchronize());
    lastToRun.insert(*word);
  }
  EXPECT_EQ(lastToRun.size(), streams.size());
}

TEST_F(DriverTest, AHeldStreamDoesNotHoldOthers) {
  std::uint32_t* word = pinned();
  Gate gate;
  for (int i = 0; i < 20; ++i) gate.block(makeStream());
  must(launch(append, stream, addressOf(word), 7));
  must(cuStreamSynchronize(stream));
  EXPECT_EQ(*word, 7);
  gate.open();
}

TEST_F(DriverTest, AWrittenValuePublishesEarlierWork) {
  std::uint32_t* word = pinned();
  auto* flag = pinned<std::uint64_t>();
  must(launch(append, stream, addressOf(word), 3));
  must(cuStreamWriteValue64(stream, addressOf(flag), 9, 0));
  while (std::atomic_ref(*flag).load(std::memory_order_acquire) != 9) sched_yield();
  EXPECT_EQ(*word, 3);
}

TEST_F(DriverTest, FreeingWaitsForRunningWork) {
  std::uint32_t* word = pinned();
  for (int i = 0; i < 100; ++i) must(launch(exchange, stream, addressOf(word), i));
  must(cuMemFree(allocate(1)));
  EXPECT_EQ(*word, 99);
}

TEST_F(DriverTest, OnlyTimedEventsGiveATime) {
  CUevent start = recordedOn(stream);
  CUevent untimed = recordedOn(stream, CU_EVENT_DISABLE_TIMING);
  CUevent end = recordedOn(stream);
  must(cuStreamSynchronize(stream));
  float milliseconds = -1;
  must(cuEventElapsedTime(&milliseconds, start, end));
  EXPECT_GE(milliseconds, 0);
  EXPECT_EQ(cuEventElapsedTime(&milliseconds, start, untimed), CUDA_ERROR_INVALID_HANDLE);
}

class GraphTest : public DriverTest {
 protected:
  GraphTest() { must(cuGraphCreate(&graph, 0)); }

  const CUDA_KERNEL_NODE_PARAMS* call(CUfunction function, std::uint32_t value) {
    digit_ = value;
    request_ = {function, 1, 1, 1, 1, 1, 1, 0, parameters_.data()};
    return &request_;
  }

  CUgraphNode add(CUfunction function, std::uint32_t digit, std::vector<CUgraphNode> after = {}) {
    CUgraphNode node = nullptr;
    must(cuGraphAddKernelNode(&node, graph, after.data(), after.size(), call(function, digit)));
    return node;
  }

  CUgraphExec instantiate() {
    CUgraphExec executable = nullptr;
    must(cuGraphInstantiate(&executable, graph, 0));
    return executable;
  }

  std::uint32_t* word = pinned();
  CUgraph graph = nullptr;

 private:
  std::uint32_t digit_ = 0;
  std::array<void*, 2> parameters_{&word, &digit_};
  CUDA_KERNEL_NODE_PARAMS request_{};
};

TEST_F(GraphTest, EdgesDecideTheOrder) {
  CUgraphNode last = add(append, 3);
  CUgraphNode middle = add(append, 2, {add(append, 1)});
  must(cuGraphAddDependencies(graph, &middle, &last, nullptr, 1));
  must(cuGraphLaunch(instantiate(), stream));
  must(cuStreamSynchronize(stream));
  EXPECT_EQ(*word, 123);
}

TEST_F(GraphTest, UnconnectedNodesRunInManyOrders) {
  for (std::uint32_t digit = 1; digit <= 3; ++digit) add(exchange, digit);
  CUgraphExec executable = instantiate();
  std::set<std::uint32_t> lastToRun;
  for (int i = 0; i < 200; ++i) {
    must(cuGraphLaunch(executable, stream));
    must(cuStreamSynchronize(stream));
    lastToRun.insert(*word);
  }
  EXPECT_EQ(lastToRun, (std::set<std::uint32_t>{1, 2, 3}));
}

TEST_F(GraphTest, AnUpdateAffectsOnlyLaterLaunches) {
  CUgraphNode node = add(exchange, 1);
  CUgraphExec executable = instantiate();
  Gate gate;
  gate.block(stream);
  must(cuGraphLaunch(executable, stream));
  must(cuGraphExecKernelNodeSetParams(executable, node, call(append, 2)));
  must(cuGraphLaunch(executable, stream));
  gate.open();
  must(cuStreamSynchronize(stream));
  EXPECT_EQ(*word, 12);
}

TEST_F(GraphTest, CyclesAndRepeatedEdgesAreRefused) {
  CUgraphNode first = add(append, 1);
  CUgraphNode second = add(append, 2, {first});
  EXPECT_EQ(cuGraphAddDependencies(graph, &first, &second, nullptr, 1), CUDA_ERROR_INVALID_VALUE);
  must(cuGraphAddDependencies(graph, &second, &first, nullptr, 1));
  CUgraphExec executable = nullptr;
  EXPECT_EQ(cuGraphInstantiate(&executable, graph, 0), CUDA_ERROR_INVALID_VALUE);
}

}  // namespace
}  // namespace cuttle::test
