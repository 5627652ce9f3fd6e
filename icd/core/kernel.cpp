#include "core/kernel.h"

#include <algorithm>

namespace cuttle::icd {
namespace {

bool haveSameArguments(const KernelInfo& first, const KernelInfo& second) {
  return std::ranges::equal(first.arguments, second.arguments, [](const auto& a, const auto& b) {
    return a.kind == b.kind && a.offset == b.offset && a.size == b.size && a.typeName == b.typeName;
  });
}

std::vector<Kernel::Code> findCodes(const std::vector<Build>& builds, std::string_view name) {
  std::vector<Kernel::Code> codes;
  for (const Build& build : builds) {
    const auto& kernels = build.module->kernels;
    const auto found = std::ranges::find(kernels, name, &KernelInfo::name);
    if (found == kernels.end()) continue;
    codes.push_back({build.device, &*found, build.loaded->kernel(found - kernels.begin())});
  }
  if (codes.empty()) throw Error(CL_INVALID_KERNEL_NAME, "The program has no kernel {}.", name);
  if (codes.size() != builds.size() || !std::ranges::all_of(codes, [&](const Kernel::Code& code) {
        return haveSameArguments(*code.info, *codes.front().info);
      })) {
    throw Error(CL_INVALID_KERNEL_DEFINITION, "Kernel {} differs between devices.", name);
  }
  return codes;
}

template <typename Sizes>
std::string formatShape(const Sizes& sizes, std::size_t dimensions) {
  std::string text = std::format("{}", sizes[0]);
  for (std::size_t d = 1; d < dimensions; ++d) text += std::format("×{}", sizes[d]);
  return text;
}

// All but the local size.
NdRange readRange(const RangeArguments& given) {
  checkDimensions(given.dimensions);
  NdRange range{.dimensions = given.dimensions};
  for (cl_uint d = 0; d < given.dimensions; ++d) {
    range.global[d] = given.global != nullptr ? given.global[d] : 0;
    range.offset[d] = given.offset != nullptr ? given.offset[d] : 0;
    if (range.offset[d] > SIZE_MAX - range.global[d]) {
      throw Error(CL_INVALID_GLOBAL_OFFSET, "Offset {} plus size {} overflows in dimension {}.",
                  range.offset[d], range.global[d], d);
    }
  }
  return range;
}

bool isEmpty(const NdRange& range) {
  return range.global[0] == 0 || range.global[1] == 0 || range.global[2] == 0;
}

// Zeros if the device is to choose.
Size3 readLocalSize(const KernelInfo& kernel, const RangeArguments& given) {
  const auto& declared = kernel.requiredLocalSize;
  const Size3 required{declared[0], declared[1], declared[2]};
  if (given.local == nullptr) return required;

  Size3 local{1, 1, 1};
  for (cl_uint d = 0; d < given.dimensions; ++d) {
    local[d] = given.local[d];
    if (local[d] == 0) {
      throw Error(CL_INVALID_WORK_GROUP_SIZE, "The local size is 0 in dimension {}.", d);
    }
  }
  if (required[0] != 0 && local != required) {
    throw Error(CL_INVALID_WORK_GROUP_SIZE, "The local size is {}; kernel {} requires {}.",
                formatShape(local, given.dimensions), kernel.name, formatShape(required, 3));
  }
  return local;
}

void checkLocalSize(const Kernel::Code& code, const NdRange& range) {
  const Size3& local = range.local;
  const auto shape = [&] { return formatShape(local, range.dimensions); };
  const double items = double(local[0]) * double(local[1]) * double(local[2]);  // Cannot overflow.
  std::size_t maxGroupSize = code.backend->resources().maxGroupSize;
  // Programs state sizes that fit the registers of NVIDIA's code, which may be fewer than ours.
  if (items > double(maxGroupSize)) maxGroupSize = code.backend->groupSizeLimit();
  if (items > double(maxGroupSize)) {
    throw Error(CL_INVALID_WORK_GROUP_SIZE, "Local size {} is {} work-items; kernel {} allows {}.",
                shape(), items, code.info->name, maxGroupSize);
  }
  for (std::size_t d = 0; d < 3; ++d) {
    if (local[d] == 1) continue;
    if (const std::size_t most = code.device->attributes().maxGroupShape[d]; local[d] > most) {
      throw Error(CL_INVALID_WORK_ITEM_SIZE, "Local size {} passes dimension {}'s limit of {}.",
                  shape(), d, most);
    }
    if (!code.info->allowsNonUniformGroups && range.global[d] % local[d] != 0) {
      throw Error(CL_INVALID_WORK_GROUP_SIZE,
                  "Local size {} does not divide global size {}, and kernel {} was not built for "
                  "non-uniform groups.",
                  shape(), formatShape(range.global, range.dimensions), code.info->name);
    }
  }
}

void checkLocalMemory(const Kernel::Code& code, std::size_t argumentBytes) {
  const std::size_t needed = code.localArrayBytes() + argumentBytes;
  if (const std::size_t most = code.device->attributes().localMemoryBytes; needed > most) {
    throw Error(CL_OUT_OF_RESOURCES, "Kernel {} needs {} bytes of local memory; the device has {}.",
                code.info->name, needed, most);
  }
}

}  // namespace

void checkDimensions(cl_uint dimensions) {
  if (dimensions < 1 || dimensions > 3) {
    throw Error(CL_INVALID_WORK_DIMENSION, "A range has 1 to 3 dimensions, not {}.", dimensions);
  }
}

Kernel::Kernel(Program& program, std::string_view name)
    : Counted(&program.context()),
      program_(&program),
      builds_(program.attach()),
      codes_(findCodes(*builds_, name)),
      arguments_(program.context(), info()) {}

Ref<Kernel> Kernel::clone() const {
  Ref<Kernel> copy = makeRef<Kernel>(*program_, info().name);
  copy->arguments_ = arguments_;
  return copy;
}

const Kernel::Code& Kernel::codeOn(const Device& device) const {
  for (const Code& code : codes_) {
    if (code.device == &device) return code;
  }
  throw Error(CL_INVALID_PROGRAM_EXECUTABLE, "Kernel {} was not built for device {}.", info().name,
              device.index());
}

const Kernel::Code& Kernel::codeFor(cl_device_id handle) const {
  if (handle == nullptr && codes_.size() == 1) return codes_.front();
  const auto found = std::ranges::find(codes_, &unwrap<Device>(handle), &Code::device);
  if (found == codes_.end()) {
    throw Error(CL_INVALID_DEVICE, "Kernel {} was not built for this device.", info().name);
  }
  return *found;
}

std::size_t Kernel::Code::localArrayBytes() const {
  return std::max(info->localArrayBytes, backend->resources().localArrayBytes);
}

Work Kernel::launch(Device& device, const RangeArguments& range,
                    const KernelArguments& arguments) const {
  const Code& code = codeOn(device);
  arguments.requireAllSet();
  Work work;
  const NdRange checked = readRange(range);
  if (isEmpty(checked)) return work;

  auto& launch = work.command.emplace<Launch>();
  launch.kernel = code.backend.get();
  launch.range = checked;
  launch.range.local = readLocalSize(*code.info, range);
  if (launch.range.local[0] != 0) checkLocalSize(code, launch.range);
  if (arguments.localBytes() != 0) checkLocalMemory(code, arguments.localBytes());
  arguments.bind(device, launch, work);
  work.kernel = &code.backend;
  return work;
}

Size3 Kernel::suggestLocalSize(const Device& device, const RangeArguments& range) const {
  const Code& code = codeOn(device);
  arguments_.requireAllSet();
  const NdRange checked = readRange(range);
  if (isEmpty(checked)) throw Error(CL_INVALID_GLOBAL_WORK_SIZE, "The global size is null or 0.");
  const Size3 required = readLocalSize(*code.info, range);
  return required[0] != 0 ? required
                          : code.backend->chooseLocalSize(checked, arguments_.localBytes());
}

}  // namespace cuttle::icd
