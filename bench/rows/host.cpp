// What surrounds a kernel: launches, waits, events, threads and start-up.

#include <CL/cl_ext.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <future>
#include <thread>

#include "harness/row.h"

namespace cuttle::bench {
namespace {

constexpr std::size_t kItems = 256;
constexpr std::size_t kBytes = kItems * sizeof(cl_uint);

// A small buffer and a kernel that adds to it.
struct Counter {
  Counter(Session& session, Queue on)
      : queue(std::move(on)),
        values(session.createBuffer(kBytes)),
        kernel(session.kernel("host", "add")) {
    setArguments(kernel, values, cl_uint{1});
  }

  void add(cl_event* event = nullptr) const { enqueue(queue, kernel, range, range, event); }

  // The figure that `work` returns, once it has been seen to add `total`.
  template <typename Work>
  double expectTotal(cl_uint total, const Work& work) const {
    fill(queue, values, 0, kBytes);
    finish(queue);
    const double figure = work();
    expectEqual(readWord(queue, values, kItems - 1), total);
    return figure;
  }

  template <typename Step>
  double timeSteps(int count, cl_uint total, const Step& step) const {
    return expectTotal(total, [&] { return secondsEach(queue, count, step); });
  }

  Queue queue;
  Buffer values;
  Kernel kernel;
  Range range{kItems};
};

int chainLength(const Session& session) { return session.size(40, 10'000); }

Trial chain(Session& session) {
  return {[counter = Counter(session, session.queue()), count = chainLength(session)] {
    return counter.timeSteps(count, count, [&](int) { counter.add(); });
  }};
}

std::size_t residentBytes() {
  std::size_t total = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

// Fails if the driver's memory grows with the number of commands.
Trial longChain(Session& session) {
  constexpr std::size_t kMostGrowth = 16UZ << 20;
  const auto sample = [counter = Counter(session, session.queue()), warmUp = chainLength(session),
                       count = session.size(100, 10'000'000)] {
    counter.timeSteps(warmUp, warmUp, [&](int) { counter.add(); });
    const std::size_t before = residentBytes();
    const double seconds = counter.timeSteps(count, count, [&](int) { counter.add(); });
    if (const std::size_t after = residentBytes(); after > before + kMostGrowth) {
      throw std::runtime_error("memory grew by " + std::to_string(after - before) + " bytes");
    }
    return seconds;
  };
  return {.sample = sample, .samples = 1, .warmUpSamples = 0};
}

Trial chainChanging(Session& session) {
  return {[counter = Counter(session, session.queue()), count = chainLength(session)] {
    return counter.timeSteps(count, count * (count - 1) / 2, [&](cl_uint index) {
      setArgument(counter.kernel, 1, index);
      counter.add();
    });
  }};
}

Trial chainWithEvents(Session& session) {
  return {[counter = Counter(session, session.queue()), count = chainLength(session)] {
    return counter.timeSteps(count, count, [&](int) {
      cl_event event = nullptr;
      counter.add(&event);
      CHECK_CL(clReleaseEvent, event);
    });
  }};
}

cl_ulong timeOf(const Event& event, cl_profiling_info moment) {
  cl_ulong nanoseconds = 0;
  CHECK_CL(clGetEventProfilingInfo, event.get(), moment, sizeof nanoseconds, &nanoseconds, nullptr);
  return nanoseconds;
}

Trial chainProfiled(Session& session) {
  const Counter counter(session, session.createQueue(CL_QUEUE_PROFILING_ENABLE));
  return {[counter, count = chainLength(session) / 2] {
    std::vector<Event> events;
    events.reserve(count);
    const double seconds = counter.timeSteps(count, count, [&](int) {
      cl_event event = nullptr;
      counter.add(&event);
      events.emplace_back(event, clReleaseEvent);
    });
    cl_ulong previous = 0;
    double busy = 0;
    for (const Event& event : events) {
      const cl_ulong start = timeOf(event, CL_PROFILING_COMMAND_START);
      const cl_ulong end = timeOf(event, CL_PROFILING_COMMAND_END);
      if (start < previous || end < start) throw std::runtime_error("timestamps run backwards");
      previous = start;
      busy += (end - start) * 1e-9;
    }
    if (busy <= 0 || busy > seconds * count) {
      throw std::runtime_error("the kernels' times do not fit in the time that the chain took");
    }
    return seconds;
  }};
}

Trial launchAndWait(Session& session) {
  return {[counter = Counter(session, session.queue()), count = session.size(5, 1000)] {
    return counter.timeSteps(count, count, [&](int) {
      counter.add();
      finish(counter.queue);
    });
  }};
}

Trial writeLaunchRead(Session& session) {
  return {[counter = Counter(session, session.queue()), count = session.size(5, 500)] {
    std::array<cl_uint, kItems> data{};
    return counter.timeSteps(count, count, [&](int) {
      CHECK_CL(clEnqueueWriteBuffer, counter.queue.get(), counter.values.get(), CL_FALSE, 0, kBytes,
               data.data(), 0, nullptr, nullptr);
      counter.add();
      read(counter.queue, counter.values, data.data(), kBytes);
    });
  }};
}

Trial eightThreads(Session& session) {
  std::vector<Counter> counters;
  while (counters.size() < 8) counters.emplace_back(session, session.createQueue());
  return {[counters, count = chainLength(session) / 5] {
    const auto work = [&](const Counter& counter) {
      counter.timeSteps(count, count, [&](int) { counter.add(); });
    };
    const double seconds = secondsOf([&] {
      std::vector<std::future<void>> threads;
      threads.reserve(counters.size());
      for (const Counter& counter : counters) {
        threads.push_back(std::async(std::launch::async, work, std::cref(counter)));
      }
      for (auto& thread : threads) thread.get();
    });
    return seconds / (count * counters.size());
  }};
}

#define EXTENSION_FUNCTION(session, name) \
  reinterpret_cast<name##_fn>(clGetExtensionFunctionAddressForPlatform((session).platform(), #name))

Trial commandBufferReplay(Session& session) {
  session.requireExtension("cl_khr_command_buffer");
  const Counter counter(session, session.queue());
  const int length = session.size(4, 100), replays = session.size(2, 50);
  cl_command_queue queue = counter.queue.get();
  const auto commands =
      create("clCreateCommandBufferKHR", EXTENSION_FUNCTION(session, clCreateCommandBufferKHR),
             EXTENSION_FUNCTION(session, clReleaseCommandBufferKHR), 1, &queue, nullptr);
  const auto record = EXTENSION_FUNCTION(session, clCommandNDRangeKernelKHR);
  const auto finalize = EXTENSION_FUNCTION(session, clFinalizeCommandBufferKHR);
  const auto replay = EXTENSION_FUNCTION(session, clEnqueueCommandBufferKHR);
  for (int index = 0; index < length; ++index) {
    CHECK_CL(record, commands.get(), nullptr, nullptr, counter.kernel.get(), 1, nullptr, &kItems,
             &kItems, 0, nullptr, nullptr, nullptr);
  }
  CHECK_CL(finalize, commands.get());
  return {[=] {
    const auto step = [&](int) {
      CHECK_CL(replay, 0, nullptr, commands.get(), 0, nullptr, nullptr);
      finish(counter.queue);
    };
    return counter.timeSteps(replays, replays * length, step) / length;
  }};
}

// What the kernel `spin` leaves in element 0.
cl_uint spun(cl_uint steps) {
  cl_uint state = 0;
  for (cl_uint step = 0; step < steps; ++step) state = (state ^ (state >> 15)) * 2654435761U + 1;
  return state;
}

// Kernels of one group, each with a buffer of its own; `measure` gets the work to run.
template <typename Measure>
Trial spinners(Session& session, const Queue& queue, int count, cl_uint steps, Measure measure) {
  const Kernel kernel = session.kernel("host", "spin");
  std::vector<Buffer> buffers(count);
  for (Buffer& buffer : buffers) buffer = session.createBuffer(kBytes);
  return {[=, expected = spun(steps), range = Range{32}] {
    for (const Buffer& buffer : buffers) fill(queue, buffer, 0, kBytes);
    finish(queue);
    const double figure = measure([&] {
      for (const Buffer& buffer : buffers) {
        setArguments(kernel, buffer, steps);
        enqueue(queue, kernel, range, range);
      }
      finish(queue);
    });
    for (const Buffer& buffer : buffers) expectEqual(readWord(queue, buffer), expected);
    return figure;
  }};
}

auto independentKernels(cl_command_queue_properties properties) {
  return [=](Session& session) {
    Trial trial = spinners(session, session.createQueue(properties), 32, session.size(10, 30'000),
                           [](const auto& work) { return secondsOf(work); });
    trial.warmUpSamples = 3;
    return trial;
  };
}

template <typename Work>
double coresUsedBy(const Work& work) {
  const std::clock_t start = std::clock();
  const double seconds = secondsOf(work);
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / seconds;
}

Trial cpuWhileWaiting(Session& session) {
  Trial trial = spinners(session, session.queue(), 1, session.size(10, 20'000'000),
                         [](const auto& work) { return coresUsedBy(work); });
  trial.samples = 1;
  return trial;
}

Trial cpuWhileIdle(Session& session) {
  const auto sleep = [time = std::chrono::milliseconds(session.size(1, 100))] {
    std::this_thread::sleep_for(time);
  };
  return {.sample = [=] { return coresUsedBy(sleep); }, .samples = 1};
}

// Until a new process has had one word back from the device.
Trial processStart(Session& /*session*/) {
  const auto sample = [] {
    const std::string command = "exec /proc/" + std::to_string(getpid()) + "/exe --open-only";
    std::unique_ptr<FILE, int (*)(FILE*)> child(nullptr, pclose);
    return secondsOf([&] {
      child.reset(popen(command.c_str(), "r"));  // NOLINT(bugprone-command-processor): fixed text.
      if (!child || std::fgetc(child.get()) == EOF) {
        throw std::runtime_error("a new process could not open the device");
      }
    });
  };
  return {.sample = sample, .samples = 3, .warmUpSamples = 0};
}

}  // namespace

void addHostRows(Rows& rows) {
  rows.insert(rows.end(), {{"host", "cpu-while-idle", 0.01, cpuWhileIdle, Unit::CoreShare},
                           {"host", "cpu-while-waiting", 0.1, cpuWhileWaiting, Unit::CoreShare},
                           {"host", "process-start", 1, processStart},
                           {"host", "chain", 3, chain},
                           {"host", "chain-of-ten-million", 3, longChain},
                           {"host", "chain-changing-arguments", 3, chainChanging},
                           {"host", "chain-with-events", 3, chainWithEvents},
                           {"host", "chain-profiled", 2, chainProfiled},
                           {"host", "launch-and-wait", 1, launchAndWait},
                           {"host", "write-launch-read", 1.6, writeLaunchRead},
                           {"host", "independent-in-order", 8, independentKernels(0)},
                           {"host", "independent-out-of-order", 8,
                            independentKernels(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)},
                           {"host", "eight-threads", 2, eightThreads},
                           {"host", "command-buffer-replay", 1, commandBufferReplay}});
}

}  // namespace cuttle::bench
