#include "stager.h"

#include <cuttle/host.h>

#include <bit>
#include <optional>

#include "box_copy.h"
#include "context.h"
#include "cuda_memory.h"
#include "task_pool.h"

namespace cuttle {
namespace {

constexpr std::size_t kLargestPieceBytes = 2UZ << 20;
constexpr std::size_t kSmallestPieceBytes = 256UZ << 10;
constexpr std::size_t kBytesWorthAThread = 1UZ << 20;
constexpr std::size_t kBytesWorthStreaming = 8UZ << 20;
constexpr std::size_t kMostLanes = 16;  // With two slots each: 64 MiB a device.
// Pinning a byte takes as long as moving many, so the lanes grow only as the traffic pays for them.
constexpr std::size_t kBytesMovedPerBytePinned = 16;
constexpr unsigned kMostCopyThreads = 16;
constexpr std::size_t kThreadsWorthEvicting = 8;

unsigned copyThreadCount() {
  static const unsigned count = std::min(usableCores(), kMostCopyThreads);
  return count;
}

TaskPool& copyThreads() {
  static TaskPool& pool = *new TaskPool("cuttle-copy", copyThreadCount());
  return pool;
}

// The device writes at half speed into a slot that a core still has in its cache. Evicting slows
// each thread, so it pays only where there are enough to fill the bus anyway.
Stores storesFor(const Place& from, std::size_t bytes, std::size_t threads) {
  if (bytes < kBytesWorthStreaming) return Stores::Cached;
  return !from.isOnHost() && threads >= kThreadsWorthEvicting ? Stores::StreamingAndEvicting
                                                              : Stores::Streaming;
}

}  // namespace

// While the bus moves one slot, the thread works on the other.
struct Stager::Lane {
  CUstream stream = nullptr;
  std::optional<CudaMemory> memory;
  std::size_t slotBytes = 0;
  std::array<CUevent, 2> moved{};

  void prepare(Context& context, std::size_t pieceBytes) {
    if (stream == nullptr) {
      check(cuda().cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0));
    }
    for (CUevent& event : moved) {
      if (event == nullptr) check(cuda().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    }
    if (slotBytes >= pieceBytes) return;
    slotBytes = 0;
    memory.emplace(context.pool(MemoryKind::Pinned), 2 * pieceBytes, Waiting::Forbidden);
    slotBytes = pieceBytes;
  }

  [[nodiscard]] Place slot(std::size_t index, const Size3& extent) const {
    return packedPlace(Place::Kind::Pinned, memory->address() + index * slotBytes, extent);
  }

  void mark(std::size_t index) const { check(cuda().cuEventRecord(moved[index], stream)); }
};

class Stager::Job : public std::enable_shared_from_this<Job> {
 public:
  Job(Stager& stager, const Place& from, const Place& to, const Size3& extent, std::size_t threads,
      std::size_t pieceBytes)
      : stager_(stager),
        from_(from),
        to_(to),
        pieceBytes_(pieceBytes),
        pieces_(extent, pieceBytes),
        stores_(storesFor(from, volume(extent), threads)),
        vacancies_(static_cast<int>(threads) - 1) {}

  void run() {
    work(true);
    for (Patience patience; workers_ > 0;) patience.pause();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void work(bool isCaller) {
    ++workers_;
    if (next_ < pieces_.size()) {
      try {
        recruit();
        movePieces(isCaller);
      } catch (...) {
        next_ = pieces_.size();
        if (!failed_.exchange(true)) failure_ = std::current_exception();
      }
    }
    --workers_;
  }

  // Waking a thread is slow, so each wakes only two more.
  void recruit() {
    for (int woken = 0; woken < 2 && vacancies_-- > 0; ++woken) {
      copyThreads().post([job = shared_from_this()] { job->work(false); });
    }
  }

  std::optional<Pieces::Piece> takePiece() {
    const std::size_t index = next_++;
    return index < pieces_.size() ? std::optional(pieces_[index]) : std::nullopt;
  }

  void movePieces(bool isCaller) {
    if (from_.isOnHost() && to_.isOnHost()) {
      while (const auto piece = takePiece()) {
        copyOnHost(from_.at(piece->offset), to_.at(piece->offset), piece->extent, stores_);
      }
      return;
    }
    const CurrentContext current(stager_.context_.handle());
    const auto giveBack = [this](Lane* lane) { stager_.returnLane(lane); };
    const std::unique_ptr<Lane, decltype(giveBack)> lane(stager_.takeLane(isCaller), giveBack);
    if (!lane) return;
    lane->prepare(stager_.context_, pieceBytes_);
    try {
      from_.isOnHost() ? upload(*lane) : download(*lane);
    } catch (...) {
      cuda().cuStreamSynchronize(lane->stream);  // A copy may still be using the lane's memory.
      throw;
    }
  }

  void upload(const Lane& lane) {
    for (std::size_t turn = 0; const auto piece = takePiece(); ++turn) {
      const Place slot = lane.slot(turn % 2, piece->extent);
      if (turn >= 2) check(cuda().cuEventSynchronize(lane.moved[turn % 2]));
      copyOnHost(from_.at(piece->offset), slot, piece->extent, stores_);
      copyInStream(slot, to_.at(piece->offset), piece->extent, lane.stream);
      if (next_ + 1 < pieces_.size()) lane.mark(turn % 2);  // Or else the slot is not used again.
    }
    check(cuda().cuStreamSynchronize(lane.stream));
  }

  void download(const Lane& lane) {
    const auto request = [&](std::size_t index) {
      const auto piece = takePiece();
      if (piece) {
        copyInStream(from_.at(piece->offset), lane.slot(index, piece->extent), piece->extent,
                     lane.stream);
        lane.mark(index);
      }
      return piece;
    };
    auto piece = request(0);
    for (std::size_t index = 0; piece; index ^= 1) {
      const auto following = request(index ^ 1);
      check(cuda().cuEventSynchronize(lane.moved[index]));
      copyOnHost(lane.slot(index, piece->extent), to_.at(piece->offset), piece->extent, stores_);
      piece = following;
    }
  }

  Stager& stager_;
  Place from_;
  Place to_;
  std::size_t pieceBytes_;
  Pieces pieces_;
  Stores stores_;
  std::atomic<int> vacancies_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<int> workers_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

void Stager::transfer(const Place& from, const Place& to, const Size3& extent) {
  const std::size_t bytes = volume(extent);
  const std::size_t slotBudget = from.isOnHost() && to.isOnHost()
                                     ? bytes
                                     : (movedBytes_ += bytes) / kBytesMovedPerBytePinned / 2;
  const std::size_t threads = std::clamp<std::size_t>(
      std::min(bytes / kBytesWorthAThread, slotBudget / kSmallestPieceBytes), 1, copyThreadCount());
  const std::size_t pieceBytes =
      std::clamp(std::bit_floor(std::min(bytes / 4, slotBudget) / threads), kSmallestPieceBytes,
                 kLargestPieceBytes);
  std::make_shared<Job>(*this, from, to, extent, threads, pieceBytes)->run();
}

Stager::Lane* Stager::takeLane(bool mustHave) {
  std::unique_lock lock(mutex_);
  if (idleLanes_.empty() && laneCount_ < kMostLanes) {
    ++laneCount_;
    return new Lane;
  }
  if (mustHave) laneReturned_.wait(lock, [this] { return !idleLanes_.empty(); });
  if (idleLanes_.empty()) return nullptr;
  Lane* lane = idleLanes_.back();
  idleLanes_.pop_back();
  return lane;
}

void Stager::returnLane(Lane* lane) {
  const std::lock_guard lock(mutex_);
  idleLanes_.push_back(lane);
  laneReturned_.notify_one();
}

}  // namespace cuttle
