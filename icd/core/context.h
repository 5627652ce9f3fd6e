#pragma once

#include <condition_variable>
#include <mutex>
#include <span>
#include <vector>

#include "core/address_map.h"
#include "core/callbacks.h"
#include "core/platform.h"

namespace cuttle::icd {

class Buffer;
class GlContext;

using SvmAllocations = AddressMap<std::shared_ptr<Memory>>;

struct ErrorListener {
  void(CL_CALLBACK* function)(const char*, const void*, std::size_t, void*) = nullptr;
  void* userData = nullptr;

  void tell(const char* sentence) const {
    if (function != nullptr) function(sentence, nullptr, 0, userData);
  }
};

class Context : public Counted<Context, cl_context, ObjectType::Context> {
 public:
  // Repeated devices count once.
  Context(std::span<Device* const> devices, std::vector<cl_context_properties> properties,
          ErrorListener listener);
  ~Context() { destructorCallbacks.runNewestFirst(); }

  [[nodiscard]] std::span<Device* const> devices() const { return devices_; }
  // Throws CL_INVALID_DEVICE unless the handle is one of its devices.
  [[nodiscard]] Device& member(cl_device_id handle) const;
  [[nodiscard]] std::span<const cl_context_properties> properties() const { return properties_; }
  [[nodiscard]] const ErrorListener& listener() const { return listener_; }

  // The most that any of its devices takes.
  [[nodiscard]] std::size_t maxAllocationBytes() const;
  // What all of its devices have.
  [[nodiscard]] cl_device_svm_capabilities svmCapabilities() const;
  // Throws CL_INVALID_OPERATION.
  void requireSvm() const;

  std::shared_ptr<GlContext> gl;  // Null unless it shares with OpenGL.
  SvmAllocations svm;
  AddressMap<Buffer*> addressedBuffers;  // Those whose device address the application has read.
  DestructorCallbacks destructorCallbacks;
  // Held from the moment that bytes are fetched for a command until it is in its stream.
  std::mutex residencyMutex;
  // For events that are in no stream yet. Sharing them keeps an event small.
  std::mutex eventMutex;
  std::condition_variable eventIssued;
  std::atomic<unsigned> releasingThreads = 0;  // Those that run the followers of an event.

 private:
  std::vector<Device*> devices_;
  std::vector<cl_context_properties> properties_;
  ErrorListener listener_;
};

// Gives a failed call's sentence to the log, and to the context of `subject` if that is a handle.
void reportError(const void* subject, const char* function, const char* sentence) noexcept;

}  // namespace cuttle::icd
