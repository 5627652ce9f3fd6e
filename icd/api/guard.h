#pragma once

// Entry points throw Error; these turn it into a status, and report its sentence to the context of
// `subject`, which is any handle that the call was given, valid or not.

#include <cuttle/trace.h>

#include <type_traits>

#include "core/object.h"

namespace cuttle::icd {

// Call it only while handling an exception.
cl_int reportCurrentException(const void* subject, const char* function) noexcept;

template <typename Body>
cl_int guard(const void* subject, Body body, const char* function = __builtin_FUNCTION()) noexcept {
  const trace::HostCall traced(function);
  try {
    body();
    return CL_SUCCESS;
  } catch (...) {
    return reportCurrentException(subject, function);
  }
}

// For calls that return a handle or a pointer, and store their status.
template <typename Body>
auto guardResult(const void* subject, cl_int* statusOut, Body body,
                 const char* function = __builtin_FUNCTION()) noexcept {
  std::invoke_result_t<Body> result{};
  const cl_int status = guard(subject, [&] { result = body(); }, function);
  if (statusOut != nullptr) *statusOut = status;
  return result;
}

template <typename T>
cl_int retainHandle(typename T::Handle handle, const char* function = __builtin_FUNCTION()) {
  if (isForkedChild) return CL_SUCCESS;
  return guard(handle, [&] { unwrap<T>(handle).retain(); }, function);
}

template <typename T>
cl_int releaseHandle(typename T::Handle handle, const char* function = __builtin_FUNCTION()) {
  if (isForkedChild) return CL_SUCCESS;
  return guard(handle, [&] { unwrap<T>(handle).release(); }, function);
}

[[noreturn]] void throwNull(const char* name, cl_int code);

template <typename T>
T* notNull(T* pointer, const char* name, cl_int code = CL_INVALID_VALUE) {
  if (pointer == nullptr) throwNull(name, code);
  return pointer;
}

// Throws unless the count is 0 exactly when the list is null.
void checkList(cl_uint count, const void* list, const char* name, cl_int code = CL_INVALID_VALUE);
// Throws if there is user data but no callback to give it to.
void checkCallback(bool hasCallback, const void* userData);
// Throws unless the list has an element.
void checkFilledList(cl_uint count, const void* list, const char* name);

}  // namespace cuttle::icd
