#include "api/guard.h"

#include "core/context.h"

namespace cuttle::icd {

cl_int reportCurrentException(const void* subject, const char* function) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    reportError(subject, function, error.what());
    return error.code();
  } catch (const std::bad_alloc&) {
    reportError(subject, function, "The host is out of memory.");
    return CL_OUT_OF_HOST_MEMORY;
  } catch (const std::exception& error) {
    reportError(subject, function, error.what());
  } catch (...) {
    reportError(subject, function, "A callback threw an exception.");
  }
  return CL_OUT_OF_RESOURCES;
}

void throwNull(const char* name, cl_int code) { throw Error(code, "The {} is null.", name); }

void checkList(cl_uint count, const void* list, const char* name, cl_int code) {
  if ((count == 0) == (list == nullptr)) return;
  throw Error(code, "The {} is {}, but its length is {}.", name,
              list == nullptr ? "null" : "not null", count);
}

void checkCallback(bool hasCallback, const void* userData) {
  if (!hasCallback && userData != nullptr) {
    throw Error(CL_INVALID_VALUE, "There is user data, but the callback is null.");
  }
}

void checkFilledList(cl_uint count, const void* list, const char* name) {
  notNull(list, name);
  if (count == 0) throw Error(CL_INVALID_VALUE, "The {} has length 0.", name);
}

}  // namespace cuttle::icd
