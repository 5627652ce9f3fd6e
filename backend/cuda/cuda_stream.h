#pragma once

#include <cuttle/stream.h>

#include "batcher.h"
#include "issuer.h"
#include "transfer_planner.h"

namespace cuttle {

class CudaStream final : public Stream {
 public:
  // The context is current.
  CudaStream(Context& context, int priority);

  Sequence submit(const Command& command, const Interest& interest) override;
  void await(const Milestone& milestone) override;
  void flush() override { batcher_.flush(); }
  cl_int status(Sequence sequence) override;
  cl_int wait(Sequence sequence) override;
  void notify(Sequence sequence, std::function<void(cl_int)> done) override;

  // Unlike status(), it starts no work.
  bool hasEnded(Sequence sequence) { return issuer_.hasEnded(sequence); }
  bool isIdle() { return issuer_.hasEnded(last_, true); }
  [[nodiscard]] bool hasFailed() const { return issuer_.fault() != CL_SUCCESS; }
  [[nodiscard]] int priority() const { return priority_; }

  void allowOverlap(bool allowed) { batcher_.allowOverlap(allowed); }
  void rehearse() { issuer_.rehearse(); }
  void forget(CUfunction function) { issuer_.graphs().forget(function); }
  void addSuspects(Suspects& suspects) { issuer_.addSuspects(suspects); }

 private:
  Sequence planAndBatch(const Command& command, const Interest& interest);
  void plan(const Command& command);
  void addCheckpoints(Plan& plan, const Interest& interest);
  void noteUses(const Plan& plan);
  void postpone(const Interest& interest);
  // With `needsResult`, this stream fails if that command does.
  void orderAfter(const Use& use, bool needsResult);
  std::optional<std::uint64_t> countForDeviceWait(CudaStream& other, Sequence sequence);
  bool poll(Sequence sequence, Sequence helpThrough);
  cl_int lastStatus(Sequence sequence);

  Context& context_;
  int priority_;
  Issuer issuer_;
  Batcher batcher_{issuer_};
  std::atomic<Sequence> last_ = 0;
  std::atomic<Nanoseconds> lastFaultCheck_ = 0;

  std::mutex submitMutex_;
  Plan plan_;
  TransferPlanner transfers_;
  std::unique_ptr<CudaMemory> printfBuffer_;
  Uses awaitedResults_;
  Uses awaitedOwners_;
};

}  // namespace cuttle
