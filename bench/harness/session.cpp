#include "harness/session.h"

#include <format>

namespace cuttle::bench {
namespace {

template <typename Query>
std::string textOf(const char* call, Query query) {
  std::size_t bytes = 0;
  check(query(0, nullptr, &bytes), call);
  std::string text(bytes, '\0');
  check(query(bytes, text.data(), nullptr), call);
  return text.substr(0, text.find('\0'));
}

}  // namespace

void check(cl_int code, const char* call) {
  if (code != CL_SUCCESS) throw std::runtime_error(std::format("{} returned {}", call, code));
}

std::string embeddedSource(const std::string& file) {
  static const std::map<std::string, const char*> sources{
#include "embedded_kernels.inc"
  };
  return sources.at(file);
}

Kernel createKernel(const Program& program, const std::string& name) {
  return CREATE_CL(clCreateKernel, clReleaseKernel, program.get(), name.c_str());
}

void enqueue(const Queue& queue, const Kernel& kernel, const Range& global, const Range& local,
             cl_event* event) {
  CHECK_CL(clEnqueueNDRangeKernel, queue.get(), kernel.get(), global.size(), nullptr, global.data(),
           local.empty() ? nullptr : local.data(), 0, nullptr, event);
}

void finish(const Queue& queue) { CHECK_CL(clFinish, queue.get()); }

void fill(const Queue& queue, const Buffer& buffer, cl_uint word, std::size_t bytes) {
  CHECK_CL(clEnqueueFillBuffer, queue.get(), buffer.get(), &word, sizeof word, 0, bytes, 0, nullptr,
           nullptr);
}

void write(const Queue& queue, const Buffer& buffer, const void* from, std::size_t bytes) {
  CHECK_CL(clEnqueueWriteBuffer, queue.get(), buffer.get(), CL_TRUE, 0, bytes, from, 0, nullptr,
           nullptr);
}

void read(const Queue& queue, const Buffer& buffer, void* to, std::size_t bytes,
          std::size_t offset) {
  CHECK_CL(clEnqueueReadBuffer, queue.get(), buffer.get(), CL_TRUE, offset, bytes, to, 0, nullptr,
           nullptr);
}

cl_uint readWord(const Queue& queue, const Buffer& buffer, std::size_t index) {
  cl_uint word = 0;
  read(queue, buffer, &word, sizeof word, index * sizeof word);
  return word;
}

Session::Session(bool quick) : quick_(quick) {
  cl_uint count = 0;
  CHECK_CL(clGetPlatformIDs, 0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  CHECK_CL(clGetPlatformIDs, count, platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device_, nullptr) != CL_SUCCESS) continue;
    platform_ = platform;
    break;
  }
  if (platform_ == nullptr) throw std::runtime_error("no OpenCL platform has a device");
  context_ = CREATE_CL(clCreateContext, clReleaseContext, nullptr, 1, &device_, nullptr, nullptr);
  queue_ = createQueue();
}

std::string Session::deviceText(cl_device_info key) const {
  return textOf("clGetDeviceInfo",
                [&](auto... rest) { return clGetDeviceInfo(device_, key, rest...); });
}

void Session::requireExtension(const std::string& name) const {
  if (!(deviceText(CL_DEVICE_EXTENSIONS) + " ").contains(name + " ")) {
    throw Unsupported("no " + name);
  }
}

Queue Session::createQueue(cl_command_queue_properties properties) const {
  return CREATE_CL(clCreateCommandQueue, clReleaseCommandQueue, context(), device_, properties);
}

Buffer Session::createBuffer(std::size_t bytes, cl_mem_flags flags, void* host) const {
  return CREATE_CL(clCreateBuffer, clReleaseMemObject, context(), flags | CL_MEM_READ_WRITE, bytes,
                   host);
}

Buffer Session::createImage(const Range& extent) const {
  if (deviceInfo<cl_bool>(CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE) throw Unsupported("no images");
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  const bool volume = extent.size() == 3;
  cl_image_desc description{};
  description.image_type = volume ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D;
  description.image_width = extent[0];
  description.image_height = extent[1];
  description.image_depth = volume ? extent[2] : 0;
  return CREATE_CL(clCreateImage, clReleaseMemObject, context(), CL_MEM_READ_WRITE, &format,
                   &description, nullptr);
}

Program Session::build(const std::string& source, const std::string& options) const {
  const char* text = source.c_str();
  Program program =
      CREATE_CL(clCreateProgramWithSource, clReleaseProgram, context(), 1, &text, nullptr);
  const cl_int code = clBuildProgram(program.get(), 1, &device_, options.c_str(), nullptr, nullptr);
  if (code == CL_SUCCESS) return program;
  const std::string log = textOf("clGetProgramBuildInfo", [&](auto... rest) {
    return clGetProgramBuildInfo(program.get(), device_, CL_PROGRAM_BUILD_LOG, rest...);
  });
  throw std::runtime_error(std::format("clBuildProgram returned {}: {}", code, log));
}

Kernel Session::kernel(const std::string& file, const std::string& name,
                       const std::string& options) {
  Program& program = programs_[file + " " + options];
  if (!program) program = build(embeddedSource(file), options);
  return createKernel(program, name);
}

bool Session::responds() const try {
  const Buffer buffer = createBuffer(sizeof(cl_uint));
  fill(queue_, buffer, 1, sizeof(cl_uint));
  return readWord(queue_, buffer) == 1;
} catch (const std::runtime_error&) {
  return false;
}

}  // namespace cuttle::bench
