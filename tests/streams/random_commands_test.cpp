// Random commands on several queues must give the bytes that they give one after another.

#include <CL/cl_ext.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <numeric>
#include <random>
#include <thread>

#include "api/api_test.h"

namespace cuttle::test {
namespace {

const bool kHasSeveralDevices = emulateDevices(4);

constexpr const char* kMixingKernels = R"(
kernel void stir(global uint* to, global const uint* from, uint salt, uint turns) {
  uint value = from[get_global_id(0)];
  for (uint turn = 0; turn < turns; ++turn) value = value * 5 + 1;
  to[get_global_id(0)] = to[get_global_id(0)] * 3 + (value ^ salt);
}
kernel void sample(global uint* to, read_only image2d_t from) {
  int at = get_global_id(0);
  to[at] += read_imageui(from, (int2)(at % 64, at / 64)).x;
})";

constexpr std::size_t kImageSide = 64;
constexpr std::size_t kSubBufferStart = 1024;
constexpr std::size_t kWord = sizeof(cl_uint);

using Words = std::vector<cl_uint>;

// A command's place: its event, if it has one, or else the end of its in-order queue.
struct Issued {
  std::size_t queue = 0;
  Event event;
};

// Anything that commands read and write, with what it should hold after all of them.
struct Store {
  Words model;
  Memory memory;
  Memory part;  // A sub-buffer from kSubBufferStart.
  bool isTile = false;
  Words host;
  std::vector<Issued> writer;
  std::vector<Issued> readers;
};

struct OrderCheck {
  std::vector<Event> earlier;
  std::atomic<int> verdict = 0;
};

class RandomProgram : public OpenClTest {
 public:
  RandomProgram(const std::vector<cl_device_id>& members, unsigned seed)
      : OpenClTest(members), random_(seed), program_(build(kMixingKernels)) {
    const std::array<cl_command_queue_properties, 4> properties{
        0, 0, CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
    for (std::size_t index = 0; index < properties.size(); ++index) {
      queues_.push_back(makeQueue(properties[index], members[index % members.size()]));
    }
    for (const std::size_t size : {2048, 2048, 3000, 4096, 4096, 9000, 150000, 600000}) {
      renew(buffers_.emplace_back(), size);
    }
    addTiles();
    for (const std::size_t size : {4096, 600000}) {
      Store& store = arrays_.emplace_back();
      store.host = store.model = noise(size);
    }
    image_.model = noise(kImageSide * kImageSide);
    const cl_image_format format{CL_R, CL_UNSIGNED_INT32};
    const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, kImageSide, kImageSide};
    image_.memory = create<Memory>(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &format,
                                   &description, image_.model.data());
    shared_.model = Words(2048);
    svm_ = static_cast<cl_uint*>(clSVMAlloc(context, 0, shared_.model.size() * kWord, 0));
    const cl_uint zero = 0;
    check(clEnqueueSVMMemFill(queue, svm_, &zero, kWord, shared_.model.size() * kWord, 0, nullptr,
                              nullptr));
    check(clFinish(queue));
  }
  ~RandomProgram() override {
    drain();
    clSVMFree(context, svm_);
  }

  void TestBody() override {}

  void step() {
    if (below(12) == 0) current_ = below(queues_.size());
    switch (below(24)) {
      case 0: fill(anyOf(buffers_)); break;
      case 1: copy(); break;
      case 2: copyRectangle(); break;
      case 3:
      case 4: transfer(true); break;
      case 5:
      case 6: transfer(false); break;
      case 7: useImage(); break;
      case 8: useSvm(); break;
      case 9: interrupt(); break;
      case 10: migrate(); break;
      case 11: replay(); break;
      case 12: abandon(); break;
      default: mix();
    }
  }

  void verify() {
    drain();
    for (Store& store : buffers_) {
      const Queue& on = queues_[below(queues_.size())];
      ASSERT_TRUE(read(Buffer<cl_uint>{store.memory, store.model.size()}, on) == store.model);
    }
    for (const Store& store : arrays_) ASSERT_TRUE(store.host == store.model);
    Words words(shared_.model.size());
    check(clEnqueueSVMMemcpy(queue, CL_TRUE, words.data(), svm_, words.size() * kWord, 0, nullptr,
                             nullptr));
    ASSERT_TRUE(words == shared_.model);
    for (const OrderCheck& order : orderChecks_) ASSERT_EQ(order.verdict, 1);
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  Store& anyOf(std::deque<Store>& stores) { return stores[below(stores.size())]; }
  Store& bufferOtherThan(const Store& other) {
    Store& store = anyOf(buffers_);
    return &store == &other ? bufferOtherThan(other) : store;
  }
  // Mostly small, as those are the commands that gather into batches.
  std::size_t lengthUpTo(std::size_t most) {
    if (below(32) == 0) return most;
    return 1 + below(below(6) == 0 ? most : std::min<std::size_t>(most, 256));
  }

  Words noise(std::size_t size) {
    Words words(size);
    std::iota(words.begin(), words.end(), cl_uint(random_()));
    return words;
  }

  // The old memory goes back to the pool with its commands still in flight.
  void renew(Store& store, std::size_t size) {
    store = {noise(size)};
    store.memory = buffer(store.model);
    store.part = subBuffer(store.memory, kSubBufferStart, size);
  }

  static Memory subBuffer(cl_mem whole, std::size_t first, std::size_t end) {
    const cl_buffer_region region{first * kWord, (end - first) * kWord};
    return create<Memory>(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  }

  // Disjoint parts of one buffer. Nothing orders their commands, on whichever devices they run.
  void addTiles() {
    constexpr std::size_t kTile = 2048;
    const Words words = noise(3 * kTile);
    const Memory whole = buffer(words);
    for (std::size_t first = 0; first < words.size(); first += kTile) {
      buffers_.push_back({.model = Words(&words[first], &words[first] + kTile),
                          .memory = subBuffer(whole, first, first + kTile),
                          .part = subBuffer(whole, first + kSubBufferStart, first + kTile),
                          .isTile = true});
    }
  }

  // Calls enqueue(queue, count, waits, event), waiting only for what the queue does not order.
  template <typename Enqueue>
  Issued issue(Store* source, Store& target, Enqueue enqueue) {
    const bool inOrder = current_ != kOutOfOrderQueue;
    std::vector<Event> waits;
    const auto follow = [&](std::vector<Issued>& commands) {
      for (Issued& earlier : commands) {
        if (earlier.queue == current_ && inOrder) continue;
        if (earlier.event.get() == nullptr) {
          check(
              clEnqueueMarkerWithWaitList(queues_[earlier.queue], 0, nullptr, earlier.event.out()));
        }
        check(clFlush(queues_[earlier.queue]));
        waits.push_back(earlier.event);
      }
    };
    if (source != nullptr) follow(source->writer);
    follow(target.writer);
    follow(target.readers);
    if (mayGate_ && below(60) == 0)
      waits.push_back(gates_.emplace_back(create<Event>(clCreateUserEvent, context)));

    const std::vector<cl_event> raw(waits.begin(), waits.end());
    Issued issued{current_};
    const bool wantsEvent = !inOrder || below(4) == 0;
    check(enqueue(queues_[current_], raw.size(), raw.empty() ? nullptr : raw.data(),
                  wantsEvent ? issued.event.out() : nullptr));
    if (wantsEvent && below(8) == 0) checkOrderLater(issued.event, waits);
    if (source != nullptr) source->readers.push_back(issued);
    target.writer = {issued};
    target.readers.clear();
    return issued;
  }

  void checkOrderLater(cl_event event, const std::vector<Event>& earlier) {
    const auto judge = [](cl_event, cl_int, void* data) {
      auto& order = *static_cast<OrderCheck*>(data);
      const bool legal = std::ranges::all_of(order.earlier, [](cl_event before) {
        return query<cl_int>(clGetEventInfo, before, CL_EVENT_COMMAND_EXECUTION_STATUS) ==
               CL_COMPLETE;
      });
      order.verdict = legal ? 1 : -1;
    };
    OrderCheck& order = orderChecks_.emplace_back();
    order.earlier = earlier;
    check(clSetEventCallback(event, CL_COMPLETE, judge, &order));
  }

  static void mixModel(cl_uint* to, const cl_uint* from, std::size_t count, cl_uint salt,
                       cl_uint turns) {
    for (std::size_t at = 0; at < count; ++at) {
      cl_uint value = from[at];
      for (cl_uint turn = 0; turn < turns; ++turn) value = value * 5 + 1;
      to[at] = to[at] * 3 + (value ^ salt);
    }
  }

  void launchOn(cl_kernel what, Store& source, Store& target, std::size_t offset,
                std::size_t count) {
    issue(&source, target, [&](cl_command_queue on, auto... rest) {
      return clEnqueueNDRangeKernel(on, what, 1, &offset, &count, nullptr, rest...);
    });
  }

  void mix() {
    Store& to = anyOf(buffers_);
    Store& from = anyOf(buffers_);
    const std::size_t toStart = below(2) * kSubBufferStart;
    const std::size_t fromStart = below(2) * kSubBufferStart;
    const std::size_t count = lengthUpTo(512);
    const std::size_t offset = below(kSubBufferStart - count);
    const auto salt = cl_uint(random_());
    const cl_uint turns = below(16) == 0 ? (onEmulator() ? 20 : 20000) : 0;
    setArguments(mix_, toStart != 0 ? to.part : to.memory, fromStart != 0 ? from.part : from.memory,
                 salt, turns);
    launchOn(mix_, from, to, offset, count);
    mixModel(&to.model[toStart + offset], &from.model[fromStart + offset], count, salt, turns);
  }

  struct Spot {
    cl_mem memory;
    std::size_t offset;
  };

  // A byte of a buffer, at times by way of its sub-buffer.
  Spot spotIn(const Store& store, std::size_t offset) {
    constexpr std::size_t kStart = kSubBufferStart * kWord;
    return offset >= kStart && below(2) == 0 ? Spot{store.part, offset - kStart}
                                             : Spot{store.memory, offset};
  }

  void fill(Store& to) {
    const std::size_t patternBytes = 1UZ << below(8);
    const std::size_t room = to.model.size() * kWord / patternBytes;
    const std::size_t count = lengthUpTo(room);
    const std::size_t offset = below(room - count + 1) * patternBytes;
    const Words pattern = noise(32);
    const Spot spot = spotIn(to, offset);
    issue(nullptr, to, [&](cl_command_queue on, auto... rest) {
      return clEnqueueFillBuffer(on, spot.memory, pattern.data(), patternBytes, spot.offset,
                                 count * patternBytes, rest...);
    });
    for (std::size_t at = 0; at < count; ++at) {
      std::memcpy(bytesOf(to) + offset + at * patternBytes, pattern.data(), patternBytes);
    }
  }

  void migrate() {
    Store& store = anyOf(buffers_);
    const Memory& moved = below(2) == 0 ? store.memory : store.part;
    issue(nullptr, store, [&](cl_command_queue on, auto... rest) {
      return clEnqueueMigrateMemObjects(on, 1, moved.address(), 0, rest...);
    });
  }

  static char* bytesOf(Store& store) { return reinterpret_cast<char*>(store.model.data()); }

  struct Stretch {
    std::size_t from;
    std::size_t to;
    std::size_t bytes;
  };

  Stretch stretchOf(const Store& from, const Store& to) {
    const std::size_t unit = 1UZ << below(5);
    const std::size_t bytes =
        lengthUpTo(std::min(from.model.size(), to.model.size()) * kWord / unit) * unit;
    const auto start = [&](const Store& store) {
      return below((store.model.size() * kWord - bytes) / unit + 1) * unit;
    };
    return {start(from), start(to), bytes};
  }

  static void copyInModel(Store& from, Store& to, const Stretch& stretch) {
    std::memcpy(bytesOf(to) + stretch.to, bytesOf(from) + stretch.from, stretch.bytes);
  }

  struct BufferCopy {
    Store& from;
    Store& to;
    Stretch stretch;
    Spot source;
    Spot target;
  };

  BufferCopy anyCopy() {
    Store& from = anyOf(buffers_);
    Store& to = bufferOtherThan(from);
    const Stretch stretch = stretchOf(from, to);
    return {from, to, stretch, spotIn(from, stretch.from), spotIn(to, stretch.to)};
  }

  void copy() {
    const auto [from, to, stretch, source, target] = anyCopy();
    copyInModel(from, to, stretch);
    issue(&from, to, [&](cl_command_queue on, auto... rest) {
      return clEnqueueCopyBuffer(on, source.memory, target.memory, source.offset, target.offset,
                                 stretch.bytes, rest...);
    });
  }

  // A command buffer's copy, with other commands between its recording and each replay.
  void replay() {
    const auto [from, to, stretch, source, target] = anyCopy();
    const std::size_t home = current_;
    const std::array<cl_command_buffer_properties_khr, 3> properties{
        CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR, 0};
    cl_command_buffer_khr commands =
        EXTENSION(clCreateCommandBufferKHR)(1, queues_[home].address(), properties.data(), nullptr);
    check(EXTENSION(clCommandCopyBufferKHR)(commands, nullptr, nullptr, source.memory,
                                            target.memory, source.offset, target.offset,
                                            stretch.bytes, 0, nullptr, nullptr, nullptr));
    check(EXTENSION(clFinalizeCommandBufferKHR)(commands));
    for (std::size_t left = below(3); left > 0; --left) {
      current_ = below(queues_.size());
      fill(below(2) == 0 ? from : to);
      current_ = home;
      issue(&from, to, [&](cl_command_queue, auto... rest) {
        return EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, commands, rest...);
      });
      copyInModel(from, to, stretch);
    }
    check(EXTENSION(clReleaseCommandBufferKHR)(commands));
  }

  // A fill of a whole buffer that never runs, because the event that it waits for fails.
  void abandon() {
    const Store& store = anyOf(buffers_);
    const auto gate = create<Event>(clCreateUserEvent, context);
    const cl_uint zero = 0;
    check(clEnqueueFillBuffer(queues_[current_], store.memory, &zero, kWord, 0,
                              store.model.size() * kWord, 1, gate.address(), nullptr));
    check(clSetUserEventStatus(gate, -1));
  }

  void copyRectangle() {
    Store& from = anyOf(buffers_);
    Store& to = bufferOtherThan(from);
    const std::array region{1 + below(48), 1 + below(6), 1 + below(4)};
    const std::array origin{below(16), below(2), below(2)};
    const std::array<std::size_t, 3> zero{};
    const std::size_t row = region[0] + below(3);
    issue(&from, to, [&](cl_command_queue on, auto... rest) {
      return clEnqueueCopyBufferRect(on, from.memory, to.memory, origin.data(), zero.data(),
                                     region.data(), 64, 512, row, 0, rest...);
    });
    for (std::size_t z = 0; z < region[2]; ++z) {
      for (std::size_t y = 0; y < region[1]; ++y) {
        std::memcpy(bytesOf(to) + (z * region[1] + y) * row,
                    bytesOf(from) + origin[0] + (origin[1] + y) * 64 + (origin[2] + z) * 512,
                    region[0]);
      }
    }
  }

  void transfer(bool toHost) {
    Store& array = anyOf(arrays_);
    Store& store = anyOf(buffers_);
    Store& from = toHost ? store : array;
    Store& to = toHost ? array : store;
    const Stretch stretch = stretchOf(from, to);
    copyInModel(from, to, stretch);
    char* host = reinterpret_cast<char*>(array.host.data());
    const Spot spot = spotIn(store, toHost ? stretch.from : stretch.to);
    issue(&from, to, [&](cl_command_queue on, auto... rest) {
      return toHost ? clEnqueueReadBuffer(on, spot.memory, CL_FALSE, spot.offset, stretch.bytes,
                                          host + stretch.to, rest...)
                    : clEnqueueWriteBuffer(on, spot.memory, CL_FALSE, spot.offset, stretch.bytes,
                                           host + stretch.from, rest...);
    });
  }

  void useImage() {
    Store& store = anyOf(buffers_);
    const std::size_t rows = 1 + below(16);
    const std::size_t first = below(16);
    if (below(2) == 0) {
      const std::array<std::size_t, 3> origin{0, first, 0};
      const std::array<std::size_t, 3> region{kImageSide, rows, 1};
      issue(&store, image_, [&](cl_command_queue on, auto... rest) {
        return clEnqueueCopyBufferToImage(on, store.memory, image_.memory, 0, origin.data(),
                                          region.data(), rest...);
      });
      std::copy_n(store.model.begin(), rows * kImageSide, &image_.model[first * kImageSide]);
      return;
    }
    setArguments(sample_, store.memory, image_.memory);
    launchOn(sample_, image_, store, first * kImageSide, rows * kImageSide);
    for (std::size_t at = first * kImageSide; at < (first + rows) * kImageSide; ++at)
      store.model[at] += image_.model[at];
  }

  void useSvm() {
    Store& store = anyOf(buffers_);
    const std::size_t count = lengthUpTo(1024);
    if (below(2) == 0) {
      setArguments(mix_, svm_, store.memory, 7U, 0U);
      launchOn(mix_, store, shared_, 0, count);
      mixModel(shared_.model.data(), store.model.data(), count, 7, 0);
    } else {
      setArguments(mix_, store.memory, svm_, 9U, 0U);
      launchOn(mix_, shared_, store, 0, count);
      mixModel(store.model.data(), shared_.model.data(), count, 9, 0);
    }
  }

  // Whatever makes the host step in.
  void interrupt() {
    openGates();
    Store& store = anyOf(buffers_);
    switch (below(4)) {
      case 0:
        if (!store.isTile) renew(store, store.model.size());
        break;
      case 1: changeThroughMap(store); break;
      case 2: std::this_thread::sleep_for(std::chrono::microseconds(below(200))); break;
      default: break;
    }
  }

  void changeThroughMap(Store& store) {
    const std::size_t count = lengthUpTo(store.model.size());
    const std::size_t first = below(store.model.size() - count + 1);
    cl_uint* mapped = nullptr;
    mayGate_ = false;
    issue(nullptr, store, [&](cl_command_queue on, auto... rest) {
      cl_int status = CL_SUCCESS;
      mapped = static_cast<cl_uint*>(clEnqueueMapBuffer(on, store.memory, CL_TRUE,
                                                        CL_MAP_READ | CL_MAP_WRITE, first * kWord,
                                                        count * kWord, rest..., &status));
      return status;
    });
    mayGate_ = true;
    EXPECT_TRUE(std::equal(mapped, mapped + count, &store.model[first]));
    for (std::size_t at = 0; at < count; ++at) mapped[at] = ++store.model[first + at];
    issue(nullptr, store, [&](cl_command_queue on, auto... rest) {
      return clEnqueueUnmapMemObject(on, store.memory, mapped, rest...);
    });
  }

  void openGates() {
    std::ranges::shuffle(gates_, random_);
    for (const Event& gate : gates_) clSetUserEventStatus(gate, CL_COMPLETE);
    gates_.clear();
  }

  void drain() {
    openGates();
    for (const Queue& each : queues_) EXPECT_EQ(clFinish(each), CL_SUCCESS);
    for (const OrderCheck& order : orderChecks_) {
      while (order.verdict == 0) std::this_thread::yield();
    }
  }

  static constexpr std::size_t kOutOfOrderQueue = 3;

  std::mt19937 random_;
  Program program_;
  Kernel mix_ = kernel(program_, "stir");
  Kernel sample_ = kernel(program_, "sample");
  std::vector<Queue> queues_;
  std::size_t current_ = 0;
  std::deque<Store> buffers_;
  std::deque<Store> arrays_;
  Store image_;
  Store shared_;
  cl_uint* svm_ = nullptr;
  std::vector<Event> gates_;
  bool mayGate_ = true;
  std::deque<OrderCheck> orderChecks_;
};

class RandomCommands : public ::testing::TestWithParam<std::size_t> {};

TEST_P(RandomCommands, MatchTheSequentialModel) {
  if (GetParam() > devices().size()) GTEST_SKIP() << "This test needs more devices.";
  const std::vector members(devices().begin(), devices().begin() + GetParam());
  const unsigned seeds = onEmulator() ? 4 : 12;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    RandomProgram program(members, seed + 1000 * GetParam());
    for (int round = 0; round < 4; ++round) {
      for (int step = 0; step < 300; ++step) program.step();
      ASSERT_NO_FATAL_FAILURE(program.verify());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Devices, RandomCommands, ::testing::Values(1, 2, 4));

}  // namespace
}  // namespace cuttle::test
