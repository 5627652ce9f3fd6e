#pragma once

#include <optional>

#include "core/context.h"

namespace cuttle::icd {

// A program's state on one device.
struct Build {
  Device* device = nullptr;
  cl_build_status status = CL_BUILD_NONE;
  std::string options;
  std::string log;
  std::shared_ptr<const Module> module;
  std::shared_ptr<cuttle::Program> loaded;  // Set for a built executable.
};

class Program : public Counted<Program, cl_program, ObjectType::Program> {
 public:
  Program(Context& context, Source source);
  // A module for each device: the binaries, or nulls for a program that `link` will fill.
  Program(Context& context, std::span<Device* const> devices,
          std::vector<std::shared_ptr<const Module>> binaries);

  [[nodiscard]] std::span<Device* const> devices() const { return devices_; }
  // Throws CL_INVALID_DEVICE unless the handle is one of its devices.
  [[nodiscard]] Device& member(cl_device_id handle) const;
  // Empty unless it was made from text in that language.
  [[nodiscard]] std::string_view text(Source::Language language) const;
  [[nodiscard]] Build buildOn(const Device& device) const;

  void setSpecializationConstant(std::uint32_t id, std::string_view bytes);

  // Each throws its call's failure code, once every device has its status and log.
  void build(std::span<Device* const> devices, const std::string& options);
  void compile(std::span<Device* const> devices, const std::string& options,
               std::vector<EmbeddedHeader> headers);
  void link(std::span<Program* const> inputs, const std::string& options);

  // The executables, which stay as they are while the result lives. Throws
  // CL_INVALID_PROGRAM_EXECUTABLE if there is none.
  [[nodiscard]] std::shared_ptr<const std::vector<Build>> attach();

 private:
  using Step = std::function<BuildResult(Device&)>;

  [[nodiscard]] std::size_t placeOf(const Device& device) const;
  [[nodiscard]] Source snapshotSource() const;
  void run(std::span<Device* const> devices, const std::string& options, cl_int failure,
           const Step& step);
  void begin(std::span<Device* const> devices, const std::string& options);

  Ref<Context> context_;
  std::vector<Device*> devices_;
  std::optional<Source> source_;  // Its constants are under the mutex.
  std::vector<SpecializationConstant> knownConstants_;
  std::vector<std::shared_ptr<const Module>> binaries_;  // Without a source, one a device.

  mutable std::mutex mutex_;
  std::vector<Build> builds_;
  std::weak_ptr<const std::vector<Build>> attached_;
};

}  // namespace cuttle::icd
