#include "core/program.h"

#include <algorithm>

namespace cuttle::icd {
namespace {

std::string_view firstError(std::string_view log) {
  const std::size_t error = std::min(log.find("error"), log.size());
  const std::size_t before = error == log.size() ? log.npos : log.rfind('\n', error);
  const std::string_view rest = log.substr(before + 1);  // npos + 1 is the start.
  return rest.substr(0, rest.find('\n'));
}

void loadResult(Build& build, const BuildResult& result) {
  build.log = result.log;
  if (!result.module) return;
  if (result.module->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
    try {
      build.loaded = build.device->backend().load(result.module);
    } catch (const Error& error) {
      if (error.code() != CL_BUILD_PROGRAM_FAILURE) throw;
      build.log += error.what();
      return;
    }
    build.log += build.loaded->log();
  }
  build.module = result.module;
  build.status = CL_BUILD_SUCCESS;
}

// Devices of one architecture share a result.
class ResultsByTarget {
 public:
  template <typename Make>
  BuildResult get(const Device& device, Make make) {
    const Target& target = device.backend().target();
    for (const auto& [known, result] : results_) {
      if (known == target) return result;
    }
    return results_.emplace_back(target, make(target)).second;
  }

 private:
  std::vector<std::pair<Target, BuildResult>> results_;
};

}  // namespace

Program::Program(Context& context, Source source) : Program(context, context.devices(), {}) {
  if (source.language == Source::Language::SpirV) knownConstants_ = inspectSpirV(source.text);
  source_ = std::move(source);
}

Program::Program(Context& context, std::span<Device* const> devices,
                 std::vector<std::shared_ptr<const Module>> binaries)
    : Counted(&context),
      context_(&context),
      devices_(devices.begin(), devices.end()),
      binaries_(std::move(binaries)) {
  binaries_.resize(devices.size());
  for (std::size_t i = 0; i < devices.size(); ++i) {
    builds_.push_back({.device = devices[i], .module = binaries_[i]});
  }
}

std::size_t Program::placeOf(const Device& device) const {
  return std::ranges::find(devices_, &device) - devices_.begin();
}

Device& Program::member(cl_device_id handle) const {
  auto& device = unwrap<Device>(handle);
  if (placeOf(device) == devices_.size()) {
    throw Error(CL_INVALID_DEVICE, "Device {} is not one of the program's.", device.index());
  }
  return device;
}

std::string_view Program::text(Source::Language language) const {
  return source_ && source_->language == language ? source_->text : std::string_view();
}

Build Program::buildOn(const Device& device) const {
  const std::lock_guard lock(mutex_);
  const std::size_t place = placeOf(device);
  return place < builds_.size() ? builds_[place] : Build{};
}

void Program::setSpecializationConstant(std::uint32_t id, std::string_view bytes) {
  if (text(Source::Language::SpirV).empty()) {
    throw Error(CL_INVALID_PROGRAM, "The program was not created from SPIR-V.");
  }
  const auto known = std::ranges::find(knownConstants_, id, &SpecializationConstant::id);
  if (known == knownConstants_.end()) {
    throw Error(CL_INVALID_SPEC_ID, "The module has no specialization constant {}.", id);
  }
  if (bytes.size() != known->bytes.size()) {
    throw Error(CL_INVALID_VALUE, "Specialization constant {} has {} bytes, not {}.", id,
                known->bytes.size(), bytes.size());
  }
  const std::lock_guard lock(mutex_);
  std::erase_if(source_->constants, [id](const auto& constant) { return constant.id == id; });
  source_->constants.push_back({id, std::string(bytes)});
}

Source Program::snapshotSource() const {
  const std::lock_guard lock(mutex_);
  return *source_;
}

void Program::build(std::span<Device* const> devices, const std::string& options) {
  if (source_) {
    const Source source = snapshotSource();
    ResultsByTarget results;
    run(devices, options, CL_BUILD_PROGRAM_FAILURE, [&](const Device& device) {
      return results.get(device,
                         [&](const Target& to) { return buildProgram(source, options, to); });
    });
    return;
  }
  if (!binaries_.front()) throw Error(CL_INVALID_OPERATION, "A linked program cannot be built.");
  run(devices, options, CL_BUILD_PROGRAM_FAILURE, [&](const Device& device) {
    return buildBinary(binaries_[placeOf(device)], options, device.backend().target());
  });
}

void Program::compile(std::span<Device* const> devices, const std::string& options,
                      std::vector<EmbeddedHeader> headers) {
  if (!source_) throw Error(CL_INVALID_OPERATION, "The program has neither source nor SPIR-V.");
  Source source = snapshotSource();
  source.headers = std::move(headers);
  ResultsByTarget results;
  run(devices, options, CL_COMPILE_PROGRAM_FAILURE, [&](const Device& device) {
    return results.get(device,
                       [&](const Target& to) { return compileProgram(source, options, to); });
  });
}

void Program::link(std::span<Program* const> inputs, const std::string& options) {
  std::vector<Device*> linked;
  std::map<const Device*, std::vector<std::shared_ptr<const Module>>> modules;
  for (Device* device : devices_) {
    auto& found = modules[device];
    for (const Program* input : inputs) {
      const auto module = input->buildOn(*device).module;
      if (module && module->type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE) found.push_back(module);
    }
    if (found.size() == inputs.size()) {
      linked.push_back(device);
    } else if (!found.empty()) {
      throw Error(CL_INVALID_OPERATION,
                  "Only {} of the {} programs are compiled objects or libraries on device {}.",
                  found.size(), inputs.size(), device->index());
    }
  }
  if (linked.empty()) {
    throw Error(CL_INVALID_OPERATION, "No input is a compiled object or a library.");
  }
  run(linked, options, CL_LINK_PROGRAM_FAILURE, [&](const Device& device) {
    return linkProgram(modules[&device], options, device.backend().target());
  });
}

void Program::begin(std::span<Device* const> devices, const std::string& options) {
  std::vector<Build> replaced;  // Unloading may wait for the device, so it is done unlocked.
  const std::lock_guard lock(mutex_);
  if (!attached_.expired()) {
    throw Error(CL_INVALID_OPERATION, "The program has kernels; release them before building it.");
  }
  for (const Device* device : devices) {
    if (builds_[placeOf(*device)].status == CL_BUILD_IN_PROGRESS) {
      throw Error(CL_INVALID_OPERATION, "A build for device {} is in progress.", device->index());
    }
  }
  for (Device* device : devices) {
    replaced.push_back(
        std::exchange(builds_[placeOf(*device)], {device, CL_BUILD_IN_PROGRESS, options}));
  }
}

void Program::run(std::span<Device* const> devices, const std::string& options, cl_int failure,
                  const Step& step) {
  begin(devices, options);
  std::exception_ptr problem;
  for (Device* device : devices) {
    Build build{device, CL_BUILD_ERROR, options};
    try {
      loadResult(build, step(*device));
      if (build.status == CL_BUILD_ERROR) {
        problem = std::make_exception_ptr(
            Error(failure, "The build log has the errors, starting: {}", firstError(build.log)));
      }
    } catch (const std::exception& error) {
      build.log += error.what();
      problem = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    builds_[placeOf(*device)] = std::move(build);
  }
  if (problem) std::rethrow_exception(problem);
}

std::shared_ptr<const std::vector<Build>> Program::attach() {
  const std::lock_guard lock(mutex_);
  if (auto shared = attached_.lock()) return shared;
  std::vector<Build> executables;
  for (const Build& build : builds_) {
    if (build.loaded) {
      executables.push_back(
          {.device = build.device, .module = build.module, .loaded = build.loaded});
    }
  }
  if (executables.empty()) {
    throw Error(CL_INVALID_PROGRAM_EXECUTABLE, "The program has no successfully built executable.");
  }
  auto shared = std::make_shared<const std::vector<Build>>(std::move(executables));
  attached_ = shared;
  return shared;
}

}  // namespace cuttle::icd
