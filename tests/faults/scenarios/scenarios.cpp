// Programs that meet with a fault, one a process. They print what they saw, for fault_tests to
// judge, and use the driver and the cache that their environment names.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <iostream>
#include <map>
#include <span>
#include <thread>

#include "faults/counts.h"
#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

constexpr const char* kScenarioSource = R"(
kernel void increment(global int* x) { x[get_global_id(0)] += 1; }
kernel void stray(global int* x, ulong far) { x[far] = 1; }
kernel void sample(read_only image2d_t from, write_only image2d_t to) {
  const sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagei(to, at, read_imagei(from, nearest, at) * 2);
}
kernel void say(int lines) { for (int i = 0; i < lines; ++i) printf("%s\n", "said"); }
kernel void spin(global uint* x, uint turns) { while (turns--) *x = *x * *x + turns; })";

cl_device_id firstDevice() {
  cl_platform_id first = nullptr;
  check(clGetPlatformIDs(1, &first, nullptr));
  cl_device_id device = nullptr;
  check(clGetDeviceIDs(first, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  return device;
}

void expectRight(bool holds, const char* what) {
  if (!holds) std::cout << "WRONG " << what << '\n';
}

template <typename Values>
bool allEqual(const Values& values, int value) {
  return std::ranges::count(values, value) == std::ssize(values);
}

// Calls a function of the driver that Cuttle has loaded.
template <typename Result = int, typename... Args>
Result callDriver(const char* name, Args... args) {
  const auto path = buildDirectory() / "lib/cuttle/libcuttle-emulator.so";
  void* emulator = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
  void* driver = emulator != nullptr ? emulator : dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<Result (*)(Args...)>(dlsym(driver, name))(args...);
}

std::string emulatorReport() { return callDriver<const char*>("cuttleEmulatorReport"); }

class Scenario : public OpenClTest {
 public:
  Scenario() : OpenClTest({firstDevice()}) {}
  void TestBody() override {}

  void launchInBursts() const {
    const auto values = zeros<int>(64);
    const Queue timed = makeQueue(CL_QUEUE_PROFILING_ENABLE);
    for (int burst = 0; burst < 3; ++burst) {
      for (int i = 0; i < 16; ++i) launch(increment, {64}, values);
      Event before;
      Event after;
      check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, before.out()));
      check(enqueue(timed, increment, {64}, {before}, after.out()));
      check(clWaitForEvents(1, after.address()));
    }
    expectRight(allEqual(read(values, timed), 3 * 17), "launches");
  }

  void transfer() const {
    const std::vector<int> large(1 << 18, 5);
    const auto from = buffer(large);
    const auto to = buffer(std::vector<int>(large.size()), CL_MEM_ALLOC_HOST_PTR);
    check(clEnqueueCopyBuffer(queue, from, to, 0, 0, large.size() * sizeof(int), 0, {}, {}));
    const int pattern = 9;
    check(clEnqueueFillBuffer(queue, from, &pattern, 4, 0, 256, 0, {}, {}));
    expectRight(read(to) == large, "copy");
    cl_int status = CL_SUCCESS;
    void* mapped =
        clEnqueueMapBuffer(queue, from, CL_TRUE, CL_MAP_READ, 0, 256, 0, {}, {}, &status);
    check(status);
    expectRight(allEqual(std::span(static_cast<int*>(mapped), 64), pattern), "map");
    check(clEnqueueUnmapMemObject(queue, from, mapped, 0, {}, {}));
  }

  void useImages() const {
    std::vector<int> pixels(16, 3);
    const cl_image_format format{CL_R, CL_SIGNED_INT32};
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 4, 4};
    const auto image = [&] {
      return create<Memory>(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &format, &shape,
                            pixels.data());
    };
    const Memory to = image();
    launch(kernel(program, "sample"), {4, 4}, image(), to);
    const std::array<std::size_t, 3> origin{};
    const std::array<std::size_t, 3> region{4, 4, 1};
    check(clEnqueueReadImage(queue, to, CL_TRUE, origin.data(), region.data(), 0, 0, pixels.data(),
                             0, {}, {}));
    expectRight(allEqual(pixels, 6), "image");
  }

  void shareMemory() const {
    const auto free = [this](int* pointer) { clSVMFree(context, pointer); };
    const std::unique_ptr<int, decltype(free)> shared(
        static_cast<int*>(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0)), free);
    if (!shared) check(CL_OUT_OF_RESOURCES);
    *shared = 1;
    run(increment, {1}, shared.get());
    expectRight(*shared == 2, "shared memory");
  }

  const Program program = build(kScenarioSource);
  const Kernel increment = kernel(program, "increment");
};

// Running out of memory makes Cuttle give back all that it can. Only one call is made to fail, so
// one of two tries gets that far. Builds in the background may take longer.
void reportWhatIsHeld() try {
  cl_device_id device = firstDevice();
  const auto most = query<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  const auto context = create<Context>(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  std::vector<Memory> ballast;
  std::map<std::string, int> live;
  const auto isBuilding = [&] {
    live = countsIn(emulatorReport(), "live");
    return live["link"] > 0 || live["module"] > 1;
  };
  for (int refusals = 0; refusals < 2 || (isBuilding() && refusals < 800);) {
    cl_int status = CL_SUCCESS;
    ballast.emplace_back(clCreateBuffer(context, 0, most, nullptr, &status));
    if (status == CL_SUCCESS) continue;
    ballast.pop_back();
    ++refusals;
    usleep(refusals * 100);
  }
  live["allocation"] -= static_cast<int>(ballast.size());
  for (const auto& [kind, count] : live) std::cout << "held " << kind << ' ' << count << '\n';
} catch (const std::runtime_error& error) {
  std::cout << "unreachable " << error.what() << '\n';
}

// Any call may fail, but one that succeeds must be right.
void doEverything() {
  try {
    const Scenario scenario;
    scenario.launchInBursts();
    scenario.transfer();
    scenario.useImages();
    scenario.shareMemory();
    scenario.run(Scenario::kernel(scenario.program, "say"), {1}, 1);
    std::cout << "finished\n";
  } catch (const std::runtime_error& error) {
    std::cout << "refused " << error.what() << '\n';
  }
  std::cout << emulatorReport();
}

void faultInKernel() {
  const Scenario scenario;
  const auto values = scenario.zeros<int>(1);
  const Queue other = scenario.makeQueue();
  const Kernel stray = Scenario::kernel(scenario.program, "stray");
  const auto gate = create<Event>(clCreateUserEvent, scenario.context);
  Event faulting;
  Event dependent;
  setArguments(stray, values, cl_ulong{1} << 42);
  setArguments(scenario.increment, values);
  check(enqueue(scenario.queue, stray, {1}, {gate}, faulting.out()));
  check(enqueue(other, scenario.increment, {1}, {faulting}, dependent.out()));

  std::atomic<int> refusals = 0;
  {
    std::vector<std::jthread> waiters;
    waiters.reserve(2);
    for (const Event& event : {faulting, dependent}) {
      waiters.emplace_back([&, event] { refusals += clWaitForEvents(1, event.address()) < 0; });
    }
    check(clSetUserEventStatus(gate, CL_COMPLETE));
  }
  std::cout << "woken " << refusals << '\n';
  for (const Event& event : {faulting, dependent}) {
    const auto status = query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
    std::cout << (status < 0 ? "failed\n" : "did not fail\n");
  }
}

void runOutOfMemory() {
  const Scenario scenario;
  const auto most = query<cl_ulong>(clGetDeviceInfo, scenario.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  try {
    for (std::vector<Memory> held; held.size() < 8;) {
      held.push_back(create<Memory>(clCreateBuffer, scenario.context, 0, most / 2, nullptr));
      scenario.run(scenario.increment, {1}, held.back());
    }
  } catch (const std::runtime_error& error) {
    std::cout << error.what() << '\n';
  }
  scenario.launchInBursts();
}

void askForPrivateMemory() {
  const Scenario scenario;
  const auto values = scenario.zeros<int>(2);
  constexpr const char* kHoard = R"(
    int depth(int n) { return n < 2 ? n : depth(n - 1) + depth(n - 2); }
    kernel void hoard(global int* x) {
      volatile int cells[N];
      cells[x[0]] = depth(x[1]);
    })";
  for (const char* size : {"-DN=40000", "-DN=131000"}) {
    const Kernel hoard = scenario.kernel(kHoard, size);
    setArguments(hoard, values);
    const cl_int status = enqueue(scenario.queue, hoard, {1});
    std::cout << status << ' ' << lastError() << '\n';
  }
  scenario.launchInBursts();
  std::cout << "finished\n";
}

// A variant that runs several work-items a thread has an array for each.
void fillPrivateMemory(const char* options) {
  const Scenario scenario;
  const auto values = scenario.zeros<int>(1024);
  const Kernel hoard = scenario.kernel(R"(kernel void hoard(global int* x) {
    int cells[N];
    const size_t i = get_global_id(0);
    cells[x[i] + 1] = 7;
    cells[x[i] * 2] = 5;
    x[i] = cells[1];
  })",
                                       options);
  scenario.run(hoard, {1024}, values);
  expectRight(allEqual(scenario.read(values), 7), "private array");
}

// The pool holds the buffer, with its unfinished write, by the time that the write pins memory.
void releaseBehindWrite() try {
  const Scenario scenario;
  const std::vector<int> large(1 << 18);
  {
    const auto target = create<Memory>(clCreateBuffer, scenario.context, 0, 1 << 20, nullptr);
    scenario.launch(Scenario::kernel(scenario.program, "spin"), {1}, target, cl_uint{1'000'000});
    check(clEnqueueWriteBuffer(scenario.queue, target, CL_FALSE, 0, 1 << 20, large.data(), 0, {},
                               {}));
  }
  check(clFinish(scenario.queue));
  std::cout << "finished\n";
} catch (const std::runtime_error& error) {
  std::cout << "refused " << error.what() << '\n';
}

// It ends as a program would, by way of exit handlers.
[[noreturn]] void actAsChild(const Scenario& scenario) {
  expectRight(enqueue(scenario.queue, scenario.increment, {1}) < 0, "launch in a child");
  expectRight(lastError().contains("forked"), "reason");
  expectRight(clFinish(scenario.queue) < 0, "wait in a child");
  expectRight(statusOf(clCreateContext, nullptr, 1, &scenario.device, nullptr, nullptr) < 0,
              "context in a child");
  expectRight(!query<std::string>(clGetDeviceInfo, scenario.device, CL_DEVICE_NAME).empty(),
              "name");
  check(clReleaseKernel(scenario.increment));
  check(clReleaseCommandQueue(scenario.queue));
  check(clReleaseContext(scenario.context));
  std::exit(0);
}

void forkAndCarryOn() {
  const Scenario scenario;
  const auto values = scenario.zeros<int>(1);
  int statuses = 0;
  for (int round = 0; round < 10; ++round) {
    for (int i = 0; i < 50; ++i) scenario.launch(scenario.increment, {1}, values);
    const pid_t child = fork();
    if (child == 0) actAsChild(scenario);
    int status = 0;
    waitpid(child, &status, 0);
    statuses |= status;
  }
  std::cout << "child " << statuses << "\nparent " << scenario.read(values).front() << '\n';
}

void exitWithWorkInFlight() {
  static const Scenario& scenario = *new Scenario;
  static const auto& values = *new Buffer<int>(scenario.zeros<int>(1));
  scenario.launch(Scenario::kernel(scenario.program, "spin"), {1}, values, cl_uint{20'000'000});
  for (int i = 0; i < 100; ++i) scenario.launch(scenario.increment, {1}, values);
  check(clFlush(scenario.queue));
  std::cout << "leaving\n";
}

void floodPrintf() {
  const Scenario scenario;
  scenario.run(Scenario::kernel(scenario.program, "say"), {1024}, 600);
  scenario.launchInBursts();
  std::cout << "finished\n";
}

void printFootprint() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  void* primary = nullptr;
  std::size_t unused = 0;
  std::size_t total = 0;
  callDriver("cuDevicePrimaryCtxRetain", &primary, 0);
  callDriver("cuCtxSetCurrent", primary);
  callDriver("cuMemGetInfo_v2", &unused, &total);
  std::cout << "host " << pages * getpagesize() << " device " << total - unused << '\n';
}

// Eight rounds. Pools and caches of graphs may still grow during the first four.
void churn(std::size_t cyclesAThread) {
  const Scenario scenario;
  const auto work = [&] {
    const Queue queue = scenario.makeQueue();
    for (std::size_t i = 0; i < cyclesAThread; ++i) {
      const auto values = create<Memory>(clCreateBuffer, scenario.context, 0, 1 << 20, nullptr);
      const Kernel increment = Scenario::kernel(scenario.program, "increment");
      Event event;
      setArguments(increment, values);
      check(enqueue(queue, increment, {32}, {}, event.out()));
      if (i % 16 == 0) check(clFinish(queue));
    }
    check(clFinish(queue));
  };
  for (int round = 0; round < 8; ++round) {
    std::array<std::thread, 8> threads;
    for (std::thread& thread : threads) thread = std::thread(work);
    for (std::thread& thread : threads) thread.join();
    printFootprint();
  }
}

}  // namespace
}  // namespace cuttle::test

int main(int argc, char** argv) try {
  using namespace cuttle::test;
  const std::map<std::string, void (*)()> scenarios{
      {"everything", doEverything},
      {"everything-and-count",
       [] {
         doEverything();
         reportWhatIsHeld();
       }},
      {"kernel-fault", faultInKernel},
      {"out-of-memory", runOutOfMemory},
      {"private-memory", askForPrivateMemory},
      {"small-private-array", [] { fillPrivateMemory("-DN=300"); }},
      {"large-private-array", [] { fillPrivateMemory("-DN=5000"); }},
      {"fork", forkAndCarryOn},
      {"exit", exitWithWorkInFlight},
      {"printf-flood", floodPrintf},
      {"churn", [] { churn(64); }},
      {"long-churn", [] { churn(1'000'000 / 32); }},
      {"release-behind-write", releaseBehindWrite},
  };
  scenarios.at(argc == 2 ? argv[1] : "")();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
