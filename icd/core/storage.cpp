#include "core/storage.h"

#include <cuttle/trace.h>

#include <cstring>

namespace cuttle::icd {

Storage::Storage(const Context& context, std::size_t size)
    : size_(size),
      needsFetch_(context.devices().size() > 1),
      replicas_(needsFetch() ? std::optional(Replicas{}) : std::nullopt) {}

void Storage::takeHostData(const Context& context, cl_mem_flags flags, const HostRegion& data,
                           const Size3& extent) {
  if ((flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR)) == 0) return;
  firstContents_ = data;
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
    needsFetch_ = true;
  } else if (replicas_) {
    // Which device will want them is not known yet, and no other should lose memory to them.
    const std::size_t bytes = spanOf(data, extent);
    hostCopy_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
    firstContents_->start = std::memcpy(hostCopy_.get(), data.start, bytes);
  } else {
    uploadFirstContents(*context.devices().front());
  }
}

void Storage::uploadFirstContents(Device& device) {
  if (!firstContents_) return;
  device.runNow(upload(*firstContents_, device));
  if (replicas_) replicas_->holders.setOnlyHolder(device.index(), {0, size_});
  firstContents_.reset();
  hostCopy_.reset();
  needsFetch_.store(replicas_.has_value(), std::memory_order_release);
}

void Storage::borrow(std::shared_ptr<Loan> loan) {
  loan_ = std::move(loan);
  if (loan_->comesAndGoes()) needsFetch_ = true;
  if (replicas_) replicas_->holders.setOnlyHolder(loan_->home().index(), {0, size_});
}

void Storage::fetch(Device& device, const std::shared_ptr<Stream>& stream, ByteRange range,
                    Access access) {
  uploadFirstContents(device);
  if (!replicas_) return;

  const auto follow = [&](const Milestone& milestone) {
    if (milestone.stream && milestone.stream != stream) stream->await(milestone);
  };
  Milestone& arrival = replicas_->arrivals[device.index()];
  follow(arrival);
  if (access == Access::Overwrite) return;
  for (const auto& gap : replicas_->holders.missingFrom(device.index(), range)) {
    Device& holder = *Platform::devices()[gap.holder];
    for (const Milestone& user : users(holder)) follow(user);
    for (const Milestone& user : users(device)) follow(user);
    const Command move = transfer(holder, device, gap.range);
    arrival = {stream,
               trace::isOn() ? trace::submit(stream, move, {}, "move") : stream->submit(move, {})};
    replicas_->holders.addHolder(device.index(), gap.range);
  }
  if (access == Access::Write) replicas_->holders.setOnlyHolder(device.index(), range);
}

}  // namespace cuttle::icd
