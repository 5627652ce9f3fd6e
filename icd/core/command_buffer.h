#pragma once

#include <deque>

#include "core/kernel.h"
#include "core/queue.h"

namespace cuttle::icd {

inline constexpr cl_mutable_dispatch_fields_khr kMutableFields =
    CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR |
    CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR |
    CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;
inline constexpr cl_mutable_dispatch_asserts_khr kMutableAsserts =
    CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR;

class CommandBuffer;

// A recorded launch, in the terms in which the application changes it.
struct Dispatch {
  Ref<Kernel> kernel;
  KernelArguments arguments;
  std::vector<Ref<MemoryObject>> retained;
  cl_uint dimensions = 0;
  Size3 offset{};
  Size3 global{};
  Size3 local{};
  bool hasLocal = false;

  // Takes those of the lists that are not null.
  void setRange(const std::size_t* newOffset, const std::size_t* newGlobal,
                const std::size_t* newLocal);
  // A marker while an argument is not set.
  [[nodiscard]] StoredWork toWork(Device& device) const;
};

class MutableCommand : public Handled<cl_mutable_command_khr, ObjectType::MutableCommand> {
 public:
  MutableCommand(CommandBuffer& owner, Dispatch dispatch, cl_mutable_dispatch_fields_khr fields,
                 std::vector<cl_command_properties_khr> properties);

  CommandBuffer& owner;
  const cl_mutable_dispatch_fields_khr fields;
  const std::vector<cl_command_properties_khr> properties;
  Dispatch dispatch;  // Changed only by its owner, like the next.
  StoredWork* work = nullptr;
};

struct CommandBufferSettings {
  bool isMutable = false;
  bool needsLocalSizes = false;  // It asserts that no update adds work-groups.
  std::vector<cl_command_buffer_properties_khr> properties;
};

// Commands run in the order in which they were recorded, which meets every sync point. The stream
// overlaps the independent ones, and finds the cached graph of a sequence that it has seen.
class CommandBuffer
    : public Counted<CommandBuffer, cl_command_buffer_khr, ObjectType::CommandBuffer> {
 public:
  CommandBuffer(Queue& queue, CommandBufferSettings settings)
      : Counted(&queue.context()), queue_(&queue), settings_(std::move(settings)) {}

  [[nodiscard]] Queue& queue() const { return *queue_; }
  [[nodiscard]] const CommandBufferSettings& settings() const { return settings_; }
  [[nodiscard]] cl_command_buffer_state_khr state() const;

  // Throws unless it is recording, and has given out these sync points.
  void requireRecording(std::span<const cl_sync_point_khr> waits) const;
  cl_sync_point_khr record(std::span<const Work> works);
  cl_sync_point_khr record(std::unique_ptr<MutableCommand> command);
  void finalize();

  // All of the changes, or none.
  void update(std::span<const cl_mutable_dispatch_config_khr* const> changes);
  // The submission's works are filled in.
  Ref<Event> enqueue(Queue& queue, Submission submission);

 private:
  Ref<Queue> queue_;
  CommandBufferSettings settings_;

  mutable std::mutex mutex_;
  std::deque<StoredWork> works_;
  std::vector<std::unique_ptr<MutableCommand>> mutableCommands_;
  std::vector<const Work*> finalized_;  // Empty while recording.
  cl_sync_point_khr lastSyncPoint_ = 0;
  std::size_t incompleteCount_ = 0;  // Launches that lack an argument.
};

}  // namespace cuttle::icd
