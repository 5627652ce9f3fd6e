#pragma once

#include "core/kernel_arguments.h"
#include "core/program.h"

namespace cuttle::icd {

// An NDRange as the application gives it. Any of the lists may be null.
struct RangeArguments {
  cl_uint dimensions = 0;
  const std::size_t* offset = nullptr;
  const std::size_t* global = nullptr;
  const std::size_t* local = nullptr;
};

// Throws CL_INVALID_WORK_DIMENSION.
void checkDimensions(cl_uint dimensions);

class Kernel : public Counted<Kernel, cl_kernel, ObjectType::Kernel> {
 public:
  // The kernel on one device.
  struct Code {
    Device* device = nullptr;
    const KernelInfo* info = nullptr;
    std::shared_ptr<cuttle::Kernel> backend;

    [[nodiscard]] std::size_t localArrayBytes() const;
  };

  // Starts code generation, and does not wait for it.
  Kernel(Program& program, std::string_view name);
  [[nodiscard]] Ref<Kernel> clone() const;

  [[nodiscard]] Program& program() const { return *program_; }
  [[nodiscard]] const KernelInfo& info() const { return *codes_.front().info; }
  // Throws CL_INVALID_PROGRAM_EXECUTABLE.
  [[nodiscard]] const Code& codeOn(const Device& device) const;
  // For queries, where the device may be null if there is only one. Throws CL_INVALID_DEVICE.
  [[nodiscard]] const Code& codeFor(cl_device_id handle) const;

  KernelArguments& arguments() { return arguments_; }

  // Checks the launch. One of no work-items is a marker.
  [[nodiscard]] Work launch(Device& device, const RangeArguments& range,
                            const KernelArguments& arguments) const;
  [[nodiscard]] Size3 suggestLocalSize(const Device& device, const RangeArguments& range) const;

 private:
  Ref<Program> program_;
  std::shared_ptr<const std::vector<Build>> builds_;
  std::vector<Code> codes_;
  KernelArguments arguments_;
};

}  // namespace cuttle::icd
