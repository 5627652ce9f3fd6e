#include "core/command_buffer.h"

#include <algorithm>

namespace cuttle::icd {
namespace {

// CL_COMMAND_BUFFER_STATE_FINALIZED_KHR, which headers before version 0.9.8 lack.
constexpr cl_command_buffer_state_khr kStateFinalized = 2;

template <typename T>
std::span<const T> changeList(cl_uint count, const T* list, const char* name) {
  if ((count == 0) != (list == nullptr)) {
    throw Error(CL_INVALID_VALUE, "The list of {} and its length, {}, disagree.", name, count);
  }
  return {list, count};
}

void applyChange(const cl_mutable_dispatch_config_khr& change,
                 cl_mutable_dispatch_fields_khr allowed, Dispatch& dispatch) {
  const auto arguments = changeList(change.num_args, change.arg_list, "arguments");
  const auto pointers = changeList(change.num_svm_args, change.arg_svm_list, "SVM arguments");
  const auto infos = changeList(change.num_exec_infos, change.exec_info_list, "execution infos");
  const cl_mutable_dispatch_fields_khr changed =
      (change.global_work_offset != nullptr ? CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR : 0) |
      (change.global_work_size != nullptr ? CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR : 0) |
      (change.local_work_size != nullptr ? CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR : 0) |
      (arguments.empty() && pointers.empty() ? 0 : CL_MUTABLE_DISPATCH_ARGUMENTS_KHR) |
      (infos.empty() ? 0 : CL_MUTABLE_DISPATCH_EXEC_INFO_KHR);
  if ((changed & ~allowed) != 0) {
    throw Error(CL_INVALID_OPERATION, "The update changes fields {:#x}; the command allows {:#x}.",
                changed, allowed);
  }
  if (change.work_dim != 0 && change.work_dim != dispatch.dimensions) {
    throw Error(CL_INVALID_OPERATION, "The update has {} dimensions; the command has {}.",
                change.work_dim, dispatch.dimensions);
  }

  dispatch.setRange(change.global_work_offset, change.global_work_size, change.local_work_size);
  KernelArguments& values = dispatch.arguments;
  for (const auto& value : arguments) values.set(value.arg_index, value.arg_size, value.arg_value);
  for (const auto& pointer : pointers) values.setSvmPointer(pointer.arg_index, pointer.arg_value);
  for (const auto& info : infos) {
    values.setExecutionInfo(info.param_name, info.param_value, info.param_value_size);
  }
  dispatch.retained = values.retainObjects();
}

}  // namespace

void Dispatch::setRange(const std::size_t* newOffset, const std::size_t* newGlobal,
                        const std::size_t* newLocal) {
  checkDimensions(dimensions);
  if (newOffset != nullptr) std::copy_n(newOffset, dimensions, offset.begin());
  if (newGlobal != nullptr) std::copy_n(newGlobal, dimensions, global.begin());
  if (newLocal != nullptr) std::copy_n(newLocal, dimensions, local.begin());
  hasLocal = hasLocal || newLocal != nullptr;
}

StoredWork Dispatch::toWork(Device& device) const {
  if (!arguments.areAllSet()) return StoredWork({});
  return StoredWork(kernel->launch(
      device, {dimensions, offset.data(), global.data(), hasLocal ? local.data() : nullptr},
      arguments));
}

MutableCommand::MutableCommand(CommandBuffer& owner, Dispatch dispatch,
                               cl_mutable_dispatch_fields_khr fields,
                               std::vector<cl_command_properties_khr> properties)
    : Handled(&owner.context()),
      owner(owner),
      fields(fields),
      properties(std::move(properties)),
      dispatch(std::move(dispatch)) {}

cl_command_buffer_state_khr CommandBuffer::state() const {
  const std::lock_guard lock(mutex_);
  if (finalized_.empty()) return CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
  return incompleteCount_ == 0 ? CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR : kStateFinalized;
}

void CommandBuffer::requireRecording(std::span<const cl_sync_point_khr> waits) const {
  const std::lock_guard lock(mutex_);
  if (!finalized_.empty()) throw Error(CL_INVALID_OPERATION, "The command buffer is finalized.");
  for (const cl_sync_point_khr point : waits) {
    if (point == 0 || point > lastSyncPoint_) {
      throw Error(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "No command has sync point {}.", point);
    }
  }
}

cl_sync_point_khr CommandBuffer::record(std::span<const Work> works) {
  const std::lock_guard lock(mutex_);
  for (const Work& work : works) works_.emplace_back(work);
  return ++lastSyncPoint_;
}

cl_sync_point_khr CommandBuffer::record(std::unique_ptr<MutableCommand> command) {
  StoredWork work = command->dispatch.toWork(queue_->device());
  const std::lock_guard lock(mutex_);
  command->work = &works_.emplace_back(std::move(work));
  if (!command->dispatch.arguments.areAllSet()) ++incompleteCount_;
  mutableCommands_.push_back(std::move(command));
  return ++lastSyncPoint_;
}

void CommandBuffer::finalize() {
  requireRecording({});
  const std::lock_guard lock(mutex_);
  if (works_.empty()) works_.emplace_back(Work{});
  finalized_.resize(works_.size());
  std::ranges::transform(works_, finalized_.begin(), [](const auto& work) { return &work.get(); });
}

void CommandBuffer::update(std::span<const cl_mutable_dispatch_config_khr* const> changes) {
  // These end up with what was replaced, and release it once the lock is dropped.
  std::map<MutableCommand*, Dispatch> drafts;
  std::vector<StoredWork> works;
  const std::lock_guard lock(mutex_);
  if (finalized_.empty() || !settings_.isMutable) {
    throw Error(CL_INVALID_OPERATION, "The command buffer is not {}.",
                settings_.isMutable ? "finalized" : "mutable");
  }
  for (const cl_mutable_dispatch_config_khr* change : changes) {
    auto& command = unwrap<MutableCommand>(change->command);
    if (&command.owner != this) {
      throw Error(CL_INVALID_MUTABLE_COMMAND_KHR, "The command is from another command buffer.");
    }
    applyChange(*change, command.fields,
                drafts.try_emplace(&command, command.dispatch).first->second);
  }
  works.reserve(drafts.size());
  for (const auto& [command, draft] : drafts) works.push_back(draft.toWork(queue_->device()));

  auto work = works.begin();
  for (auto& [command, draft] : drafts) {
    if (draft.arguments.areAllSet() && !command->dispatch.arguments.areAllSet()) --incompleteCount_;
    std::swap(command->dispatch, draft);
    std::swap(*command->work, *work++);
  }
}

Ref<Event> CommandBuffer::enqueue(Queue& queue, Submission submission) {
  const std::lock_guard lock(mutex_);
  if (finalized_.empty()) throw Error(CL_INVALID_OPERATION, "The command buffer is not finalized.");
  if (incompleteCount_ != 0) {
    throw Error(CL_INVALID_OPERATION, "{} recorded launches still lack an argument.",
                incompleteCount_);
  }
  submission.works = finalized_;
  return queue.enqueue(submission);
}

}  // namespace cuttle::icd
