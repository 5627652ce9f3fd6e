// Moving bytes between the host and the device.

#include <algorithm>
#include <array>
#include <span>

#include "harness/job.h"

namespace cuttle::bench {
namespace {

using std::size_t;
using Words = std::span<cl_uint>;
using Region = std::array<size_t, 3>;

constexpr size_t kMiB = size_t{1} << 20;
constexpr size_t kQuickBytes = 16384;
constexpr size_t kRowBytes = 16384;  // Of rectangles and images.
constexpr Region kCorner{};

enum class Direction { Write, Read };

// Ordinary memory whose pages exist, shared by the rows since touching it takes longer than they
// do.
Words ordinaryMemory(size_t bytes) {
  static std::vector<cl_uint> memory;
  if (memory.size() < bytes / 4) memory.assign(bytes / 4, 0x5A5A5A5A);
  return {memory.data(), bytes / 4};
}

void* map(const Queue& queue, const Buffer& buffer, cl_map_flags flags, size_t bytes) {
  cl_int code = CL_SUCCESS;
  void* mapped = clEnqueueMapBuffer(queue.get(), buffer.get(), CL_TRUE, flags, 0, bytes, 0, nullptr,
                                    nullptr, &code);
  check(code, "clEnqueueMapBuffer");
  return mapped;
}

void unmap(const Queue& queue, const Buffer& buffer, void* mapped) {
  CHECK_CL(clEnqueueUnmapMemObject, queue.get(), buffer.get(), mapped, 0, nullptr, nullptr);
}

// Fresh values at scattered places, so that each sample shows that its own bytes arrived.
class Marks {
 public:
  explicit Marks(size_t words) : places_(sampleIndices(words)) {}

  void write(Words words) {
    ++seed_;
    for (const size_t place : places_) words[place] = noise(seed_, place);
  }

  void erase(Words words) const {
    for (const size_t place : places_) words[place] = 0;
  }

  template <typename Get>
  void expect(const Get& get, cl_uint added = 0) const {
    for (const size_t place : places_) expectEqual(get(place), noise(seed_, place) + added, place);
  }

 private:
  std::vector<size_t> places_;
  cl_uint seed_ = 0;
};

// Moves the words to the device and back, and times one of the two.
Trial roundTrip(const Session& session, Words words, Direction timed,
                const std::function<void(Direction)>& move) {
  const int repeats =
      session.size<size_t>(1, std::clamp<size_t>(16 * kMiB / words.size_bytes(), 1, 200));
  const auto marks = std::make_shared<Marks>(words.size());
  const auto sample = [=, queue = session.queue()] {
    const auto time = [&](Direction direction) {
      return secondsEach(queue, direction == timed ? repeats : 1, [&](int) { move(direction); });
    };
    marks->write(words);
    const double writing = time(Direction::Write);
    marks->erase(words);
    const double reading = time(Direction::Read);
    marks->expect([&](size_t place) { return words[place]; });
    return timed == Direction::Write ? writing : reading;
  };
  return {.sample = sample,
          .samples = words.size_bytes() > 64 * kMiB ? 3 : 7,
          .movedBytes = words.size_bytes()};
}

Trial bufferTrip(const Session& session, Words words, Direction timed,
                 const std::shared_ptr<void>& owner = nullptr) {
  const Buffer buffer = session.createBuffer(words.size_bytes());
  return roundTrip(
      session, words, timed, [=, owner = owner, queue = session.queue()](Direction way) {
        way == Direction::Write ? write(queue, buffer, words.data(), words.size_bytes())
                                : read(queue, buffer, words.data(), words.size_bytes());
      });
}

Trial ordinary(Session& session, size_t bytes, Direction timed) {
  return bufferTrip(session, ordinaryMemory(bytes), timed);
}

Trial pinned(Session& session, size_t bytes, Direction timed) {
  const Buffer host = session.createBuffer(bytes, CL_MEM_ALLOC_HOST_PTR);
  const std::shared_ptr<void> mapping(map(session.queue(), host, CL_MAP_READ | CL_MAP_WRITE, bytes),
                                      [host, queue = session.queue()](void* mapped) {
                                        clEnqueueUnmapMemObject(queue.get(), host.get(), mapped, 0,
                                                                nullptr, nullptr);
                                      });
  return bufferTrip(session, {static_cast<cl_uint*>(mapping.get()), bytes / 4}, timed, mapping);
}

// The host's rows are packed, and the buffer's are half as long again.
Trial rectangle(Session& session, size_t bytes, Direction timed) {
  const size_t row = session.size<size_t>(256, kRowBytes), pitch = row + row / 2;
  const Region region{row, bytes / row, 1};
  const Buffer buffer = session.createBuffer(pitch * region[1]);
  const Words words = ordinaryMemory(bytes);
  return roundTrip(session, words, timed, [=, queue = session.queue()](Direction way) {
    const auto call = [&](auto function) {
      return function(queue.get(), buffer.get(), CL_TRUE, kCorner.data(), kCorner.data(),
                      region.data(), pitch, 0, row, 0, words.data(), 0, nullptr, nullptr);
    };
    check(way == Direction::Write ? call(clEnqueueWriteBufferRect) : call(clEnqueueReadBufferRect),
          "a rectangular transfer");
  });
}

Trial image(Session& session, size_t bytes, Direction timed) {
  const size_t row = session.size<size_t>(256, kRowBytes);
  const Region region{row / 4, bytes / row, 1};
  const Buffer picture = session.createImage({region[0], region[1]});
  const Words words = ordinaryMemory(bytes);
  return roundTrip(session, words, timed, [=, queue = session.queue()](Direction way) {
    const auto call = [&](auto function) {
      return function(queue.get(), picture.get(), CL_TRUE, kCorner.data(), region.data(), 0, 0,
                      words.data(), 0, nullptr, nullptr);
    };
    check(way == Direction::Write ? call(clEnqueueWriteImage) : call(clEnqueueReadImage),
          "an image transfer");
  });
}

void addOne(const Queue& queue, const Kernel& add, const Buffer& buffer, size_t words) {
  setArguments(add, buffer, cl_uint{1});
  enqueue(queue, add, {words}, {256});
}

// Maps for writing, runs a kernel, and maps for reading.
Trial mapAndUnmap(Session& session) {
  const size_t bytes = session.size(kQuickBytes, 64 * kMiB), count = bytes / 4;
  const auto sample = [=, queue = session.queue(), buffer = session.createBuffer(bytes),
                       add = session.kernel("host", "add"),
                       marks = std::make_shared<Marks>(count)] {
    return secondsEach(queue, 1, [&](int) {
      auto* words =
          static_cast<cl_uint*>(map(queue, buffer, CL_MAP_WRITE_INVALIDATE_REGION, bytes));
      marks->write({words, count});
      unmap(queue, buffer, words);
      addOne(queue, add, buffer, count);
      words = static_cast<cl_uint*>(map(queue, buffer, CL_MAP_READ, bytes));
      marks->expect([&](size_t place) { return words[place]; }, 1);
      unmap(queue, buffer, words);
    });
  };
  return {.sample = sample, .movedBytes = 2 * bytes};
}

// Upload, kernel and download of each chunk, none of them blocking, on one queue.
Trial chunkedPipeline(Session& session) {
  const size_t chunkBytes = session.size(kQuickBytes / 4, 8 * kMiB);
  std::vector<Buffer> chunks(session.size(4, 16));
  for (Buffer& chunk : chunks) chunk = session.createBuffer(chunkBytes);
  const Words words = ordinaryMemory(chunks.size() * chunkBytes);
  const auto sample = [=, queue = session.queue(), add = session.kernel("host", "add"),
                       marks = std::make_shared<Marks>(words.size())] {
    marks->write(words);
    const double each = secondsEach(queue, chunks.size(), [&](int index) {
      cl_uint* part = &words[index * chunkBytes / 4];
      cl_mem chunk = chunks[index].get();
      CHECK_CL(clEnqueueWriteBuffer, queue.get(), chunk, CL_FALSE, 0, chunkBytes, part, 0, nullptr,
               nullptr);
      addOne(queue, add, chunks[index], chunkBytes / 4);
      CHECK_CL(clEnqueueReadBuffer, queue.get(), chunk, CL_FALSE, 0, chunkBytes, part, 0, nullptr,
               nullptr);
    });
    marks->expect([&](size_t place) { return words[place]; }, 1);
    return each * chunks.size();
  };
  return {.sample = sample, .movedBytes = 2 * words.size_bytes()};
}

Trial createFromHostData(Session& session) {
  const Words words = ordinaryMemory(session.size(kQuickBytes, 512 * kMiB));
  const auto sample = [=, &session, add = session.kernel("host", "add"),
                       marks = std::make_shared<Marks>(words.size())] {
    marks->write(words);
    Buffer buffer;
    const double seconds = secondsEach(session.queue(), 1, [&](int) {
      buffer = session.createBuffer(words.size_bytes(), CL_MEM_COPY_HOST_PTR, words.data());
      addOne(session.queue(), add, buffer, words.size());
    });
    marks->expect([&](size_t place) { return readWord(session.queue(), buffer, place); }, 1);
    return seconds;
  };
  return {.sample = sample, .samples = 3, .warmUpSamples = 0, .movedBytes = words.size_bytes()};
}

Trial createUseRelease(Session& session) {
  const auto use = [&session, spin = session.kernel("host", "spin")] {
    Buffer buffer = session.createBuffer(session.size(kQuickBytes, 64 * kMiB));
    setArguments(spin, buffer, cl_uint{0});
    enqueue(session.queue(), spin, {32}, {32});
    finish(session.queue());
    return buffer;
  };
  return {[=, &session] {
    expectEqual(readWord(session.queue(), use(), 31), 31);
    return secondsEach(session.queue(), session.size(2, 50), [&](int) { use(); });
  }};
}

}  // namespace

void addTransferRows(Rows& rows) {
  const auto addBothWays = [&](const std::string& name, double target, auto kind, size_t bytes) {
    for (const Direction timed : {Direction::Write, Direction::Read}) {
      rows.push_back({"transfer", (timed == Direction::Write ? "write-" : "read-") + name, target,
                      [=](Session& session) {
                        return kind(session, session.size(kQuickBytes, bytes), timed);
                      }});
    }
  };
  addBothWays("512-mib", 3, ordinary, 512 * kMiB);
  addBothWays("16-mib", 2, ordinary, 16 * kMiB);
  addBothWays("1-mib", 1, ordinary, kMiB);
  addBothWays("64-kib", 1, ordinary, 65536);
  addBothWays("4-kib", 1, ordinary, 4096);
  addBothWays("pinned", 0.98, pinned, 64 * kMiB);
  addBothWays("rectangle", 2, rectangle, 64 * kMiB);
  addBothWays("image", 2, image, 64 * kMiB);
  rows.insert(rows.end(), {{"transfer", "map-and-unmap", 0.98, mapAndUnmap},
                           {"transfer", "chunked-pipeline", 2, chunkedPipeline},
                           {"transfer", "create-from-host-data", 10, createFromHostData},
                           {"transfer", "create-use-release", 5, createUseRelease}});
}

}  // namespace cuttle::bench
