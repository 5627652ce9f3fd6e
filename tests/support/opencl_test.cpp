#include "support/opencl_test.h"

#include <array>
#include <stdexcept>

namespace cuttle::test {
namespace {

thread_local std::string lastSentence;

void remember(const char* sentence, const void* /*details*/, std::size_t /*size*/, void* /*user*/) {
  lastSentence = sentence;
}

template <typename T>
const T* dataOrNull(const std::vector<T>& values) {
  return values.empty() ? nullptr : values.data();
}

}  // namespace

const std::string& lastError() { return lastSentence; }

void check(cl_int status, std::source_location where) {
  if (status == CL_SUCCESS) return;
  throw std::runtime_error(std::string(where.file_name()) + ":" + std::to_string(where.line()) +
                           ": OpenCL error " + std::to_string(status) + ". " + lastSentence);
}

cl_int enqueue(cl_command_queue queue, cl_kernel kernel, const Range& range,
               const std::vector<cl_event>& waits, cl_event* event) {
  return clEnqueueNDRangeKernel(queue, kernel, range.global.size(), dataOrNull(range.offset),
                                range.global.data(), dataOrNull(range.local), waits.size(),
                                dataOrNull(waits), event);
}

OpenClTest::OpenClTest(const std::vector<cl_device_id>& members)
    : device(members.front()),
      context(create<Context>(clCreateContext, nullptr, members.size(), members.data(), &remember,
                              nullptr)),
      queue(makeQueue()) {
  lastSentence.clear();
}

Queue OpenClTest::makeQueue(cl_command_queue_properties properties, cl_device_id on) const {
  const std::array<cl_queue_properties, 3> list{CL_QUEUE_PROPERTIES, properties, 0};
  return create<Queue>(clCreateCommandQueueWithProperties, context, on != nullptr ? on : device,
                       list.data());
}

Program OpenClTest::source(const std::string& text) const {
  const char* start = text.data();
  const std::size_t length = text.size();
  return create<Program>(clCreateProgramWithSource, context, 1, &start, &length);
}

Program OpenClTest::build(const std::string& text, const std::string& options) const {
  Program program = source(text);
  const cl_int status = clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    throw std::runtime_error("The build failed:\n" + buildLog(program));
  }
  check(status);
  return program;
}

std::string OpenClTest::buildLog(cl_program program) const {
  return query<std::string>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
}

Kernel OpenClTest::kernel(const std::string& text, const std::string& options) const {
  Kernel only;
  check(clCreateKernelsInProgram(build(text, options), 1, only.out(), nullptr));
  return only;
}

Kernel OpenClTest::kernel(const Program& program, const std::string& name) {
  return create<Kernel>(clCreateKernel, program, name.c_str());
}

bool OpenClTest::hasExtension(const std::string& name) const {
  const auto names = query<std::string>(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS);
  return (" " + names + " ").contains(" " + name + " ");
}

}  // namespace cuttle::test
