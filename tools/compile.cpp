#include <cuttle/device.h>
#include <cuttle/error.h>
#include <cuttle/host.h>
#include <cuttle/kernel_code.h>
#include <cuttle/occupancy.h>

#include <filesystem>
#include <fstream>
#include <print>

#include "commands.h"
#include "ptxas.h"
#include "report.h"

namespace cuttle::tool {
namespace {

constexpr std::uint32_t kAssumedDriver = 13000;

constexpr auto kKernelColumns = std::to_array<Field>({
    {"name", "Kernel"},
    {"registers", "Registers"},
    {"spillBytes", "Spills"},
    {"privateBytes", "Private"},
    {"localBytes", "Local"},
    {"groupSize", "Group size"},
    {"occupancyPercent", "Occupancy, %"},
    {"limitedBy", "Limited by"},
});

// It may be a pipe, whose size is not known beforehand.
std::string readWhole(const std::string& file) {
  std::ifstream stream(file == "-" ? "/dev/stdin" : file, std::ios::binary);
  if (!stream) throw std::runtime_error("Cannot read " + file + ".");
  std::string text;
  for (std::array<char, 1 << 16> piece{}; stream;) {
    stream.read(piece.data(), piece.size());
    text.append(piece.data(), stream.gcount());
    if (text.size() > kMaxSourceBytes) throw std::runtime_error("The file is over 256 MiB.");
  }
  return text;
}

Source readSource(std::string file) {
  Source source{.text = readWhole(file)};
  const bool isUtf16 = source.text.starts_with("\xFF\xFE") || source.text.starts_with("\xFE\xFF");
  if (source.text.starts_with("\x03\x02\x23\x07") || source.text.starts_with("\x07\x23\x02\x03")) {
    source.language = Source::Language::SpirV;
  } else if (!isUtf16) {
    // Diagnostics name the file. The mark is allowed only at the very start.
    if (source.text.starts_with("\xEF\xBB\xBF")) source.text.erase(0, 3);
    std::ranges::replace_if(file, [](unsigned char c) { return c < ' '; }, ' ');
    const std::string name = Json(file).dump(-1, ' ', false, Json::error_handler_t::replace);
    source.text.insert(0, std::format("#line 1 {}\n", name));
  }
  return source;
}

// As any compiler does, finds the headers that lie beside the file.
std::string includeFolderOf(const std::filesystem::path& file) {
  if (!file.has_parent_path()) return "";
  std::string option = "-I\"";
  for (const char c : file.parent_path().string()) {
    if (c == '"' || c == ' ') option += '\\';
    option += c;
  }
  return option + "/\" ";
}

class Compilation {
 public:
  explicit Compilation(const CompileOptions& options) {
    if (options.architecture != 0) {
      useToolkit(options.architecture);
    } else if (devices().empty()) {
      throw std::runtime_error(whyNoDevices() + " To compile without a GPU, give --arch.");
    } else {
      device_ = devices().front();
      target_ = device_->target();
    }
    // Only the assembler's log tells spills from other private memory.
    const bool loads = device_ != nullptr && options.emit.empty();
    const BuildResult built = buildProgram(
        readSource(options.file),
        (loads ? "-cl-nv-verbose " : "") + includeFolderOf(options.file) + options.buildOptions,
        target_);
    std::print(stderr, "{}", built.log);
    if (!built.module) throw std::runtime_error("The build failed.");
    module_ = built.module;
    if (loads) program_ = device_->load(module_);
  }

  [[nodiscard]] const std::vector<KernelInfo>& kernels() const { return module_->kernels; }
  [[nodiscard]] bool canAssemble() const { return device_ != nullptr || hasPtxas_; }

  [[nodiscard]] std::string ptx(const KernelInfo& kernel) const {
    return generateKernel(*module_, kernel.name, target_, {}).ptx;
  }

  [[nodiscard]] std::string llvm() const { return portableIrText(*module_); }

  [[nodiscard]] Json report(const KernelInfo& kernel) const {
    Json row;
    for (const Field& column : kKernelColumns) row[column.key] = nullptr;
    row.update({{"name", kernel.name}, {"localBytes", kernel.localArrayBytes}});
    if (!canAssemble()) return row;
    const Assembled code =
        device_ != nullptr ? onDevice(kernel) : runPtxas(ptx(kernel), target_.architecture);
    const auto [x, y, z] = kernel.requiredLocalSize;
    const Occupancy occupancy = occupancyOf(multiprocessorOf(target_.architecture), code.registers,
                                            kernel.localArrayBytes, x * y * z);
    row.update({{"registers", code.registers},
                {"privateBytes", code.privateBytes},
                {"groupSize", occupancy.groupSize},
                {"occupancyPercent", occupancy.percent},
                {"limitedBy", occupancy.limit}});
    if (code.spillBytes) row["spillBytes"] = *code.spillBytes;
    return row;
  }

 private:
  void useToolkit(std::uint32_t architecture) {
    const auto version = ptxasVersionFor(architecture);
    hasPtxas_ = version.has_value();
    target_ = {architecture, version.value_or(kAssumedDriver),
               multiprocessorOf(architecture).blockSharedBytes()};
  }

  [[nodiscard]] Assembled onDevice(const KernelInfo& kernel) const {
    const auto loaded = program_->kernel(&kernel - kernels().data());
    const KernelResources& resources = loaded->resources();
    Assembled code{static_cast<std::uint32_t>(resources.registers),
                   static_cast<std::uint32_t>(resources.privateBytes)};
    const std::string log = program_->log();
    if (const auto at = log.find(std::format("properties for {}_cl\n", kernel.name));
        at != std::string::npos) {
      code.spillBytes = spillBytesIn(log.substr(at));
    }
    if (code.privateBytes == 0) code.spillBytes = 0;
    return code;
  }

  Device* device_ = nullptr;
  bool hasPtxas_ = false;
  Target target_;
  std::shared_ptr<const Module> module_;
  std::shared_ptr<Program> program_;
};

}  // namespace

int compileFile(const CompileOptions& options) {
  const Compilation compilation(options);
  if (!options.kernel.empty() &&
      !std::ranges::contains(compilation.kernels(), options.kernel, &KernelInfo::name)) {
    throw std::runtime_error(std::format("{} has no kernel {}.", options.file, options.kernel));
  }
  if (options.emit == "llvm") {
    std::print("{}", compilation.llvm());
    return 0;
  }
  Json rows = Json::array();
  for (const KernelInfo& kernel : compilation.kernels()) {
    if (!options.kernel.empty() && kernel.name != options.kernel) continue;
    if (options.emit.empty()) {
      rows.push_back(compilation.report(kernel));
    } else {
      std::print("{}", compilation.ptx(kernel));
    }
  }
  if (!options.emit.empty()) return 0;
  if (!compilation.canAssemble()) {
    printLine(
        std::format("With --arch, the resource figures need the CUDA Toolkit's ptxas on PATH, in a "
                    "release that knows sm_{}.",
                    options.architecture));
  }
  if (options.json) {
    printJson(rows);
  } else {
    printTable(rows, kKernelColumns);
  }
  return 0;
}

}  // namespace cuttle::tool
