#pragma once

#include <cuttle/stream.h>

#include <condition_variable>
#include <map>
#include <mutex>

namespace cuttle {

// Watches, from one thread, the commands that have callbacks. It sleeps when there are none.
class Notifier {
 public:
  void watch(Stream& stream, Sequence sequence, std::function<void(cl_int)> done);

 private:
  using Callbacks = std::multimap<Sequence, std::function<void(cl_int)>>;

  void serve();
  bool callDue(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable added_;
  std::map<Stream*, Callbacks> watched_;
  bool started_ = false;
};

}  // namespace cuttle
