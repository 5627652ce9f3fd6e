#pragma once

// A row that repeats one launch or copy: its inputs, the command, and what it must produce.

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "harness/row.h"

namespace cuttle::bench {

// The same function as kernels/noise.cl's, so that inputs need no host memory and no upload.
constexpr std::uint32_t noise(std::uint32_t seed, std::uint32_t index) {
  std::uint32_t x = index * 0x9E3779B1U + seed;
  x = (x ^ (x >> 16)) * 0x7FEB352DU;
  x = (x ^ (x >> 15)) * 0x846CA68BU;
  return x ^ (x >> 16);
}

template <typename T>
struct Array : Buffer {
  std::size_t count = 0;
};

// Random contents, which the host computes on demand: reals in [0, 1), integers with any bits.
template <typename T>
struct Noise : Array<T> {
  std::uint32_t seed = 0;

  auto operator[](std::size_t index) const {
    if constexpr (std::is_floating_point_v<T>) {
      return (noise(seed, index) >> 8) / 16777216.0;
    } else {
      constexpr std::size_t kPerWord = 4 / sizeof(T);
      return static_cast<T>(noise(seed, index / kPerWord) >> (index % kPerWord * 8 * sizeof(T)));
    }
  }
};

// Contents made on the host, which kernels only read.
template <typename T>
struct Table : Array<T> {
  std::shared_ptr<const std::vector<T>> values;

  T operator[](std::size_t index) const { return (*values)[index]; }
};

// The sum of term(0) to term(count - 1), for references.
template <typename Term>
double sumOver(std::size_t count, const Term& term) {
  double sum = 0;
  for (std::size_t index = 0; index < count; ++index) sum += term(index);
  return sum;
}

constexpr std::int64_t roundUp(std::int64_t count, std::int64_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

enum class Scale { Quick, Small, Large };

class Job : public std::enable_shared_from_this<Job> {
 public:
  Job(Session& session, Scale scale, std::string file, std::string kernel);

  [[nodiscard]] Session& session() const { return session_; }
  [[nodiscard]] int size(int quick, int small, int large) const;
  [[nodiscard]] int size(int quick, int large) const { return size(quick, large, large); }
  void setBuildOptions(std::string options) { options_ = std::move(options); }

  template <typename T = float>
  Noise<T> random(std::size_t count) {
    const std::uint32_t seed = noise(1, resets_.size());
    const char* kind = std::is_same_v<T, float>    ? "noise_floats"
                       : std::is_same_v<T, double> ? "noise_doubles"
                                                   : "noise_words";
    const std::size_t items = std::is_floating_point_v<T> ? count : (count * sizeof(T) + 3) / 4;
    return {{noiseBuffer(count * sizeof(T), kind, items, seed), count}, seed};
  }

  // Starts as bytes that no reference produces, so that an element left unwritten shows.
  template <typename T = float>
  Array<T> output(std::size_t count) {
    return {filledBuffer(count * sizeof(T), 0x7F7F7F7F), count};
  }

  template <typename T = float>
  Array<T> zeros(std::size_t count) {
    return {filledBuffer(count * sizeof(T), 0), count};
  }

  template <typename Element>
  auto table(std::size_t count, const Element& element) {
    using T = decltype(element(count));
    auto values = std::make_shared<std::vector<T>>(count);
    for (std::size_t index = 0; index < count; ++index) (*values)[index] = element(index);
    return Table<T>{{uploadedBuffer(values->data(), count * sizeof(T)), count}, values};
  }

  // The work is a launch of the row's kernel.
  template <typename... Args>
  void launch(std::initializer_list<std::int64_t> global, std::initializer_list<std::int64_t> local,
              const Args&... args) {
    setArguments(kernelOver(Range(global.begin(), global.end()), Range(local.begin(), local.end())),
                 args...);
  }
  // The work is some other command on the session's queue.
  void command(std::size_t movedBytes, const std::function<void(cl_command_queue)>& work);
  void setMovedBytes(std::size_t bytes) { movedBytes_ = bytes; }
  // Keeps a buffer or image alive for as long as the row.
  Buffer hold(Buffer memory, std::size_t bytes);
  // Runs before the work each time that results are to be checked.
  void onReset(std::function<void()> step) { resets_.push_back(std::move(step)); }
  // Runs after the work each time that results are checked, in order with the expectations.
  void onCheck(std::function<void()> step) { checks_.push_back(std::move(step)); }

  // Sampled elements must match reference(index) after the work has run once.
  template <typename T>
  void expect(const Array<T>& array, std::function<double(std::size_t)> reference,
              double tolerance = std::is_floating_point_v<T> ? 1e-4 : 0) {
    expectElements(array, array.count, std::move(reference), tolerance,
                   [](const Queue& queue, const Buffer& buffer, std::size_t index) {
                     T element{};
                     read(queue, buffer, &element, sizeof element, index * sizeof element);
                     return static_cast<double>(element);
                   });
  }

  // Times and checks the first launch.
  Trial start();

 private:
  using ElementReader = double (*)(const Queue&, const Buffer&, std::size_t);

  Buffer allocate(std::size_t bytes);
  Buffer noiseBuffer(std::size_t bytes, const char* kind, std::size_t items, std::uint32_t seed);
  Buffer filledBuffer(std::size_t bytes, cl_uint word);
  Buffer uploadedBuffer(const void* data, std::size_t bytes);
  Kernel kernelOver(const Range& global, const Range& local);
  void expectElements(const Buffer& buffer, std::size_t count,
                      std::function<double(std::size_t)> reference, double tolerance,
                      ElementReader reader);
  [[nodiscard]] double timeWork(int repeats) const;
  double runChecked();

  Session& session_;
  Scale scale_;
  std::string file_;
  std::string kernel_;
  std::string options_;
  std::function<void()> work_;
  std::vector<std::function<void()>> resets_;
  std::vector<std::function<void()>> checks_;
  std::vector<Buffer> held_;
  std::size_t heldBytes_ = 0;
  std::size_t movedBytes_ = 0;
  double latestSeconds_ = 0;
};

// The row is called what its kernel is, with hyphens.
struct JobRow {
  std::string kernel;
  std::function<void(Job&)> describe;
};

// Rows of the group "kernel", from bench/kernels/FILE.cl: NAME and NAME-small for each.
void addKernelRows(Rows& rows, const std::string& file, std::initializer_list<JobRow> jobs);
// Rows at one size that measure a feature, so they get little warm-up.
void addFeatureRows(Rows& rows, const std::string& group, const std::string& file,
                    std::initializer_list<JobRow> jobs);

}  // namespace cuttle::bench
