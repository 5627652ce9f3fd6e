#include "core/program.h"

#include <algorithm>

#include "api/guard.h"
#include "api/info.h"

using namespace cuttle::icd;
using cuttle::Error;
using cuttle::Source;

namespace {

using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);

void checkSourceSize(size_t bytes) {
  if (bytes > cuttle::kMaxSourceBytes) {
    throw Error(CL_INVALID_VALUE, "The program has {} bytes or more; the limit is {}.", bytes,
                cuttle::kMaxSourceBytes);
  }
}

// The devices that a call names, each once; with no list, all of the owner's.
template <typename Owner>
std::vector<Device*> chosenDevices(const Owner& owner, cl_uint count, const cl_device_id* list) {
  checkList(count, list, "device list");
  if (count == 0) return {owner.devices().begin(), owner.devices().end()};
  std::vector<Device*> devices;
  for (cl_device_id handle : std::span(list, count)) {
    Device* device = &owner.member(handle);
    if (!std::ranges::contains(devices, device)) devices.push_back(device);
  }
  return devices;
}

std::string optionsOf(const char* options) { return options != nullptr ? options : ""; }

// Builds end before their call returns. The callback hears of each that ran, whether it failed or
// not.
void callBackAfter(cl_int status, cl_int failure, BuildCallback callback, cl_program program,
                   void* userData) {
  if (callback != nullptr && (status == CL_SUCCESS || status == failure))
    callback(program, userData);
}

std::string binaryOf(const Program& program, const Device& device) {
  const auto module = program.buildOn(device).module;
  return module ? toProgramBinary(*module) : "";
}

InfoValue binarySizes(const Program& program) {
  std::vector<size_t> sizes;
  for (const Device* device : program.devices()) sizes.push_back(binaryOf(program, *device).size());
  return infoList(sizes);
}

// The answer is the application's own list of destinations, which this fills.
InfoValue copyBinaries(const Program& program, const void* out, size_t capacity) {
  std::vector<char*> destinations(program.devices().size());
  if (out != nullptr && capacity >= destinations.size() * sizeof(char*)) {
    std::copy_n(static_cast<char* const*>(out), destinations.size(), destinations.begin());
  }
  for (size_t i = 0; i < destinations.size(); ++i) {
    if (destinations[i] == nullptr) continue;
    std::ranges::copy(binaryOf(program, *program.devices()[i]), destinations[i]);
  }
  return infoList(destinations);
}

std::string kernelNames(Program& program) {
  std::string names;
  const auto builds = program.attach();
  for (const cuttle::KernelInfo& kernel : builds->front().module->kernels) {
    names += (names.empty() ? "" : ";") + kernel.name;
  }
  return names;
}

InfoValue programInfo(Program& program, cl_program_info key) {
  switch (key) {
    case CL_PROGRAM_REFERENCE_COUNT: return info<cl_uint>(program.referenceCount());
    case CL_PROGRAM_CONTEXT: return info<cl_context>(program.context().handle());
    case CL_PROGRAM_NUM_DEVICES: return info<cl_uint>(program.devices().size());
    case CL_PROGRAM_DEVICES: return infoHandles(program.devices());
    case CL_PROGRAM_SOURCE: return infoText(program.text(Source::Language::OpenClC));
    case CL_PROGRAM_IL: return infoList(program.text(Source::Language::SpirV));
    case CL_PROGRAM_BINARY_SIZES: return binarySizes(program);
    case CL_PROGRAM_NUM_KERNELS:
      return info<size_t>(program.attach()->front().module->kernels.size());
    case CL_PROGRAM_KERNEL_NAMES: return infoText(kernelNames(program));
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: return info<cl_bool>(CL_FALSE);
    default: throwUnknownQuery("program", key);
  }
}

InfoValue buildInfo(const Build& build, cl_program_build_info key) {
  switch (key) {
    case CL_PROGRAM_BUILD_STATUS: return info<cl_build_status>(build.status);
    case CL_PROGRAM_BUILD_OPTIONS: return infoText(build.options);
    case CL_PROGRAM_BUILD_LOG: return infoText(build.log);
    case CL_PROGRAM_BINARY_TYPE:
      return info<cl_program_binary_type>(build.module ? build.module->type
                                                       : CL_PROGRAM_BINARY_TYPE_NONE);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
      return info<size_t>(build.module ? build.module->variableBytes : 0);
    default: throwUnknownQuery("program build", key);
  }
}

}  // namespace

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** strings,
                                     const size_t* lengths, cl_int* status) {
  return guardResult(context, status, [&] {
    auto& owner = unwrap<Context>(context);
    checkFilledList(count, strings, "list of source strings");
    Source source;
    for (cl_uint i = 0; i < count; ++i) {
      const char* start = notNull(strings[i], "source string");
      const bool hasLength = lengths != nullptr && lengths[i] != 0;
      std::string_view piece = hasLength ? std::string_view(start, lengths[i]) : start;
      checkSourceSize(std::max(piece.size(), source.text.size() + piece.size()));
      // Many programs count the closing null in the length.
      while (piece.ends_with('\0')) piece.remove_suffix(1);
      source.text += piece;
    }
    return toHandle(makeRef<Program>(owner, std::move(source)));
  });
}

cl_program clCreateProgramWithIL(cl_context context, const void* il, size_t size, cl_int* status) {
  return guardResult(context, status, [&] {
    auto& owner = unwrap<Context>(context);
    checkFilledList(size != 0, il, "SPIR-V module");
    checkSourceSize(size);
    return toHandle(makeRef<Program>(
        owner, Source{Source::Language::SpirV, {static_cast<const char*>(il), size}}));
  });
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* lengths, const unsigned char** binaries,
                                     cl_int* binaryStatuses, cl_int* status) {
  return guardResult(context, status, [&] {
    auto& owner = unwrap<Context>(context);
    checkFilledList(count, devices, "device list");
    std::vector<Device*> members;
    for (cl_device_id device : std::span(devices, count)) members.push_back(&owner.member(device));
    notNull(lengths, "list of lengths");
    notNull(binaries, "list of binaries");

    std::vector<std::shared_ptr<const cuttle::Module>> modules(count);
    std::exception_ptr problem;
    for (cl_uint i = 0; i < count; ++i) {
      cl_int result = CL_SUCCESS;
      try {
        checkFilledList(lengths[i] != 0, binaries[i], "binary");
        modules[i] =
            cuttle::fromProgramBinary({reinterpret_cast<const char*>(binaries[i]), lengths[i]});
      } catch (const Error& error) {
        result = error.code();
        problem = std::current_exception();
      }
      if (binaryStatuses != nullptr) binaryStatuses[i] = result;
    }
    if (problem) std::rethrow_exception(problem);
    return toHandle(makeRef<Program>(owner, members, std::move(modules)));
  });
}

cl_int clRetainProgram(cl_program program) { return retainHandle<Program>(program); }

cl_int clReleaseProgram(cl_program program) { return releaseHandle<Program>(program); }

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size,
                                          const void* value) {
  return guard(program, [&] {
    auto& target = unwrap<Program>(program);
    target.setSpecializationConstant(id, {static_cast<const char*>(notNull(value, "value")), size});
  });
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, BuildCallback callback, void* userData) {
  const cl_int status = guard(program, [&] {
    auto& built = unwrap<Program>(program);
    checkCallback(callback != nullptr, userData);
    built.build(chosenDevices(built, count, devices), optionsOf(options));
  });
  callBackAfter(status, CL_BUILD_PROGRAM_FAILURE, callback, program, userData);
  return status;
}

cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                        const char* options, cl_uint headerCount, const cl_program* headers,
                        const char** headerNames, BuildCallback callback, void* userData) {
  const cl_int status = guard(program, [&] {
    auto& compiled = unwrap<Program>(program);
    checkCallback(callback != nullptr, userData);
    checkList(headerCount, headers, "list of headers");
    checkList(headerCount, headerNames, "list of header names");
    std::vector<cuttle::EmbeddedHeader> embedded;
    for (cl_uint i = 0; i < headerCount; ++i) {
      const auto& header = unwrap<Program>(headers[i]);
      requireSameContext(compiled, header);
      embedded.push_back({notNull(headerNames[i], "header name"),
                          std::string(header.text(Source::Language::OpenClC))});
    }
    compiled.compile(chosenDevices(compiled, count, devices), optionsOf(options),
                     std::move(embedded));
  });
  callBackAfter(status, CL_COMPILE_PROGRAM_FAILURE, callback, program, userData);
  return status;
}

cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id* devices,
                         const char* options, cl_uint inputCount, const cl_program* inputs,
                         BuildCallback callback, void* userData, cl_int* statusOut) {
  Ref<Program> linked;
  const cl_int status = guard(context, [&] {
    auto& owner = unwrap<Context>(context);
    checkCallback(callback != nullptr, userData);
    checkFilledList(inputCount, inputs, "list of input programs");
    std::vector<Program*> parts;
    for (cl_program input : std::span(inputs, inputCount)) {
      parts.push_back(&unwrap<Program>(input));
      requireSameContext(owner, *parts.back());
    }
    linked = makeRef<Program>(owner, chosenDevices(owner, count, devices),
                              std::vector<std::shared_ptr<const cuttle::Module>>());
    linked->link(parts, optionsOf(options));
  });
  if (statusOut != nullptr) *statusOut = status;
  // A failed link still gives a program, for its log.
  if (status != CL_SUCCESS && status != CL_LINK_PROGRAM_FAILURE) return nullptr;
  cl_program program = toHandle(std::move(linked));
  callBackAfter(status, CL_LINK_PROGRAM_FAILURE, callback, program, userData);
  return program;
}

cl_int clGetProgramInfo(cl_program program, cl_program_info key, size_t capacity, void* out,
                        size_t* sizeOut) {
  return guard(program, [&] {
    auto& asked = unwrap<Program>(program);
    (key == CL_PROGRAM_BINARIES ? copyBinaries(asked, out, capacity) : programInfo(asked, key))
        .copyTo(out, capacity, sizeOut);
  });
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info key,
                             size_t capacity, void* out, size_t* sizeOut) {
  return guard(program, [&] {
    const auto& asked = unwrap<Program>(program);
    buildInfo(asked.buildOn(asked.member(device)), key).copyTo(out, capacity, sizeOut);
  });
}
