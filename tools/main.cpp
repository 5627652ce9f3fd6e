#include <cuttle/host.h>

#include <CLI/CLI.hpp>

#include "commands.h"

namespace {

using namespace cuttle::tool;

constexpr const char* kVariables = R"(Environment:
  CUTTLE_LOG=1               Explain every error on stderr
  CUTTLE_LOG_IR=1            With CUTTLE_LOG, print a kernel's IR after each stage
  CUTTLE_LOG_TUNING=1        Say which kernel variants are built, measured and kept
  CUTTLE_SPECIALIZE=0|always Never specialise kernels, or do so before the first launch
  CUTTLE_ARCH=sm_NN          Generate code for this architecture, not the device's
  CUTTLE_CACHE_DIR=FOLDER    The kernel cache (default: cuttle in the user's cache folder)
  CUTTLE_CACHE_MIB=N         Its size limit; 0 turns it off
  CUTTLE_COMPILER_MIB=N      The memory limit of a compiler process (default: 4096)
  CUTTLE_AS_NVIDIA=1         As run --as-nvidia
  CUTTLE_CHECK=1             As run --check
  CUTTLE_LINES=0|1           Source lines in machine code (default: under ncu and compute-sanitizer)
  CUTTLE_PROFILE=1           As run --profile
  CUTTLE_TRACE=FILE          As run --trace, but adds to a trace that is there
  CUDA_VISIBLE_DEVICES=LIST  Which GPUs CUDA, and so Cuttle, shows

The emulator:
  CUTTLE_EMULATE=N           Use N emulated devices, up to 16, in place of the GPUs
  CUTTLE_EMULATE_ARCH=sm_NN  Their architecture (default: sm_90)
  CUTTLE_EMULATE_MEMORY=MIB  The memory of each (default: 2048)
  CUTTLE_EMULATE_DRIVER=N    The CUDA version, as 12020 for 12.2 (default: 13000)
  CUTTLE_EMULATE_TRAITS=A,B  Any of integrated, prohibited, busy, no-peers, no-managed, no-graphics
  CUTTLE_EMULATE_SEED=N      Seeds the order of independent work
  CUTTLE_EMULATE_FAIL=FUNCTION:N[:CODE]  Fails the Nth call of a CUDA function)";

using Words = std::vector<std::string>;

// Cuts the program off the words of `run`, since CLI11 would split a word such as [a,b].
Words takeProgram(Words& words) {
  if (words.empty() || words.front() != "run") return {};
  auto start = words.begin() + 1;
  while (start != words.end() && *start != "--" &&
         (start->starts_with('-') || start[-1] == "--trace")) {
    ++start;
  }
  Words program(start != words.end() && *start == "--" ? start + 1 : start, words.end());
  words.erase(start, words.end());
  return program;
}

// CLI11 takes the words last first, and would give `--options=` the next word for its value.
Words forParser(const Words& words) {
  Words stack;
  for (const std::string& word : words) {
    const bool isEmptyValue = word.starts_with("--") && word.find('=') == word.size() - 1;
    stack.push_back(isEmptyValue ? word.substr(0, word.size() - 1) : word);
    if (isEmptyValue) stack.emplace_back();
  }
  std::ranges::reverse(stack);
  return stack;
}

std::string numberOfArchitecture(const std::string& name) {
  const std::string digits = name.starts_with("sm_") ? name.substr(3) : name;
  if (!CLI::Range(70, 999)(digits).empty()) {
    throw CLI::ValidationError("\"" + name + "\" is not sm_70 or a later one, written as sm_90 is");
  }
  return digits;
}

class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(0, 1);
    app_.set_version_flag("--version", "Cuttle " CUTTLE_VERSION);
    addDevices();
    addDoctor();
    addCompile();
    addCache();
    addRun();
    app_.footer(kVariables);
  }

  int execute(Words words) try {
    run_.command = takeProgram(words);
    app_.parse(forParser(words));
    if (app_.get_subcommands().empty()) {
      throw CLI::RequiredError("One of devices, doctor, compile, cache and run");
    }
    return status_;
  } catch (const CLI::ParseError& error) {
    return app_.exit(error) == 0 ? 0 : 2;
  }

 private:
  CLI::App& add(const char* name, const char* description, const std::function<int()>& action) {
    return *app_.add_subcommand(name, description)->callback([this, action] {
      if (emulate_ && !cuttle::settingIsOn("CUTTLE_EMULATE")) setenv("CUTTLE_EMULATE", "1", 1);
      status_ = action();
    });
  }

  void addEmulate(CLI::App& command) {
    command.add_flag("--emulate", emulate_, "Use the emulator in place of the GPUs");
  }

  static CLI::Option* addJson(CLI::App& command, bool& json) {
    return command.add_flag("--json", json, "Print JSON");
  }

  void addDevices() {
    auto& command = add("devices", "List the GPUs", [this] { return listDevices(devices_); });
    command.add_flag("-v,--verbose", devices_.verbose, "Add each one's CUDA limits");
    addJson(command, devices_.json);
    addEmulate(command);
  }

  void addDoctor() {
    auto& command = add("doctor", "Check the installation, and run a kernel on each GPU",
                        [this] { return examineInstallation(json_); });
    addJson(command, json_);
    addEmulate(command);
  }

  void addCompile() {
    auto& command = add("compile", "Build OpenCL C or SPIR-V, and report on its kernels",
                        [this] { return compileFile(compile_); });
    command.add_option("FILE", compile_.file, "The program, or - for the standard input")
        ->required()
        ->check(CLI::Validator(
            [](const std::string& file) { return file == "-" ? "" : CLI::ExistingFile(file); },
            ""));
    command.add_option("--options", compile_.buildOptions, "Build options: --options='-DN=4'")
        ->join(' ');
    command.add_option("--kernel", compile_.kernel, "Only this kernel");
    command.add_option("--arch", compile_.architecture, "Build for this architecture, with no GPU")
        ->type_name("sm_NN")
        ->transform(numberOfArchitecture);
    command.add_option("--emit", compile_.emit, "Print each kernel's PTX, or the program's IR")
        ->check(CLI::IsMember({"ptx", "llvm"}))
        ->excludes(addJson(command, compile_.json));
    addEmulate(command);
  }

  void addCache() {
    auto& command = add("cache", "Show the kernel cache's place and size",
                        [this] { return showCache(!cacheAction_.empty(), json_); });
    command.add_option("ACTION", cacheAction_, "Empty it first")->check(CLI::IsMember({"clear"}));
    addJson(command, json_);
  }

  void addRun() {
    auto& command = add("run", "Run a program with Cuttle as its only OpenCL platform", [this] {
      if (run_.command.empty()) throw CLI::RequiredError("-- PROGRAM");
      return runProgram(run_);
    });
    command.footer("The program and its arguments follow: cuttle run [OPTIONS] [--] PROGRAM ...");
    addEmulate(command);
    command.add_flag("--as-nvidia", run_.asNvidia, "Report NVIDIA's platform name and vendor");
    command.add_flag("--profile", run_.profile, "At exit, print where the time went");
    command.add_flag("--check", run_.check, "Report and skip kernels' out-of-bounds accesses");
    command.add_option("--trace", run_.traceFile, "Write a timeline that Perfetto opens")
        ->type_name("FILE");
  }

  CLI::App app_{"Cuttle, an OpenCL driver for NVIDIA GPUs.", "cuttle"};
  DevicesOptions devices_;
  CompileOptions compile_;
  RunOptions run_;
  std::string cacheAction_;
  bool json_ = false;
  bool emulate_ = false;
  int status_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  const int status = CommandLine().execute(Words(argv + 1, argv + argc));
  if (std::fflush(stdout) != 0) throw std::runtime_error("The output cannot be written.");
  return status;
} catch (const std::exception& error) {
  cuttle::printLine(error.what());
  return 1;
}
