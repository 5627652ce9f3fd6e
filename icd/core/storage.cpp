#include "core/storage.h"

namespace cuttle::icd {

Storage::Storage(const Context& context, std::size_t size)
    : size_(size),
      needsFetch_(context.devices().size() > 1),
      replicas_(needsFetch() ? std::optional(Replicas{}) : std::nullopt) {}

void Storage::uploadNow(Device& device) {
  device.runNow(upload(device));
  if (replicas_) replicas_->holders.setOnlyHolder(device.index(), {0, size_});
}

void Storage::uploadAtFirstUse() {
  awaitsUpload_ = true;
  needsFetch_ = true;
}

void Storage::borrow(std::shared_ptr<Loan> loan) {
  loan_ = std::move(loan);
  if (loan_->comesAndGoes()) needsFetch_ = true;
  if (replicas_) replicas_->holders.setOnlyHolder(loan_->home().index(), {0, size_});
}

void Storage::fetch(Device& device, const std::shared_ptr<Stream>& stream, ByteRange range,
                    Access access) {
  if (awaitsUpload_) {
    uploadNow(device);
    awaitsUpload_ = false;
    needsFetch_.store(replicas_.has_value(), std::memory_order_release);
  }
  if (!replicas_) return;

  const auto follow = [&](const Milestone& milestone) {
    if (milestone.stream && milestone.stream != stream) stream->await(milestone);
  };
  Milestone& arrival = replicas_->arrivals[device.index()];
  follow(arrival);
  for (const auto& gap : replicas_->holders.missingFrom(device.index(), range)) {
    Device& holder = *Platform::devices()[gap.holder];
    for (const Milestone& user : users(holder)) follow(user);
    for (const Milestone& user : users(device)) follow(user);
    arrival = {stream, stream->submit(transfer(holder, device, gap.range), {})};
    replicas_->holders.addHolder(device.index(), gap.range);
  }
  if (access == Access::Write) replicas_->holders.setOnlyHolder(device.index(), range);
}

}  // namespace cuttle::icd
