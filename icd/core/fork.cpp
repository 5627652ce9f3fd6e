#include "core/fork.h"

#include <cuttle/error.h>
#include <pthread.h>

#include <mutex>

namespace cuttle::icd {

bool isForkedChild = false;

void watchForForks() {
  if (isForkedChild) throwForkedChild();
  static std::once_flag once;
  std::call_once(once, [] { pthread_atfork(nullptr, nullptr, [] { isForkedChild = true; }); });
}

void throwForkedChild() {
  throw Error(CL_OUT_OF_RESOURCES,
              "This process was forked from one that uses a GPU, so it cannot use one: fork before "
              "the first OpenCL call, or start the child with exec.");
}

}  // namespace cuttle::icd
