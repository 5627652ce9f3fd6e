#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "support/environment.h"
#include "tools/process.h"

namespace cuttle::test {
namespace {

using nlohmann::json;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using Words = std::vector<std::string>;

constexpr const char* kTwoKernels = R"(
kernel void add(global float* x) { x[get_global_id(0)] += STEP; }
kernel __attribute__((reqd_work_group_size(64, 1, 1))) void turn(global float* x) {
  local float tile[10240];
  for (int i = get_local_id(0); i < 10240; i += 64) tile[i] = x[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_local_id(0)] = tile[(int)x[0]];
})";

class CommandTest : public ::testing::Test {
 protected:
  CommandTest() { platform(); }  // Chooses the device and the cache for child processes too.

  static tool::Finished cuttle(const Words& arguments, const Words& variables = {}) {
    Words command{"env"};
    command.append_range(variables);
    command.push_back(buildDirectory() / "bin/cuttle");
    command.append_range(arguments);
    return tool::runToEnd(command);
  }

  static json data(const Words& arguments, const Words& variables = {}) {
    const tool::Finished run = cuttle(arguments, variables);
    EXPECT_EQ(run.status, 0) << run.errors;
    return json::parse(run.output);
  }

  static std::string file(const std::string& name, const std::string& text) {
    const std::filesystem::path path = scratchDirectory() / name;
    std::ofstream(path) << text;
    return path;
  }

  const std::string example = buildDirectory() / "bin/cuttle-example";
};

TEST_F(CommandTest, MistakesAreUsageErrors) {
  for (const Words& words : {Words{}, Words{"frob"}, Words{"run"}, Words{"run", "--"},
                             Words{"cache", "fill"}, Words{"compile", "absent.cl"}}) {
    const auto run = cuttle(words);
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.errors, HasSubstr("--help"));
  }
}

// The names that a binary passes to getenv stand alone among its strings.
TEST_F(CommandTest, HelpCoversEveryVariable) {
  const std::string help = cuttle({"--help"}).output;
  std::set<std::string> names;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(buildDirectory() / "lib")) {
    if (!entry.is_regular_file()) continue;
    std::ifstream binary(entry.path(), std::ios::binary);
    for (std::string text; std::getline(binary, text, '\0');) {
      if (text.starts_with("CUTTLE_") && !text.ends_with('_') &&
          text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string::npos) {
        names.insert(text);
      }
    }
  }
  EXPECT_GT(names.size(), 10);
  for (const std::string& name : names) EXPECT_THAT(help, HasSubstr(name + "="));
}

TEST_F(CommandTest, DevicesDescribesEachDevice) {
  const Words machine{"CUTTLE_EMULATE=2", "CUTTLE_EMULATE_ARCH=sm_75", "CUTTLE_EMULATE_MEMORY=512"};
  const json all = data({"devices", "--json", "--verbose"}, machine);
  ASSERT_EQ(all.size(), 2);
  const json& second = all[1];
  EXPECT_EQ(second["index"], 1);
  EXPECT_EQ(second["architecture"], "sm_75");
  EXPECT_EQ(second["totalBytes"], 512 << 20);
  EXPECT_EQ(second["freeBytes"].get<int>() + second["usedBytes"].get<int>(), 512 << 20);
  EXPECT_EQ(second["threadsPerMultiprocessor"], 1024);
  EXPECT_THAT(cuttle({"devices"}, machine).output, ContainsRegex("1 +Emulated.* 512 MiB"));
}

TEST_F(CommandTest, TheEmulatorIsUsedOnlyOnRequest) {
  for (const char* unasked : {"CUTTLE_EMULATE=", "CUTTLE_EMULATE=0"}) {
    const Words noGpu{unasked, "CUDA_VISIBLE_DEVICES="};
    EXPECT_EQ(cuttle({"devices"}, noGpu).status, 1);
    EXPECT_EQ(cuttle({"run", "--", example}, noGpu).status, 1);
    EXPECT_EQ(cuttle({"run", "--emulate", "--", example}, noGpu).status, 0);
  }
}

TEST_F(CommandTest, ABusyDevicesMemoryIsUnknown) {
  const Words busy{"CUTTLE_EMULATE_TRAITS=busy"};
  EXPECT_THAT(cuttle({"devices", "--emulate"}, busy).output, ContainsRegex("unknown +unknown"));
  EXPECT_EQ(cuttle({"doctor", "--emulate"}, busy).status, 1);
}

TEST_F(CommandTest, DoctorPassesASoundInstallation) {
  const json findings = data({"doctor", "--json"});
  EXPECT_EQ(findings.size(), 4 + devices().size());
  for (const json& finding : findings) EXPECT_EQ(finding["status"], "ok") << finding;
}

TEST_F(CommandTest, DoctorSaysWhatToDo) {
  const auto old = cuttle({"doctor", "--emulate"}, {"CUTTLE_EMULATE_DRIVER=11080"});
  EXPECT_EQ(old.status, 1);
  EXPECT_THAT(old.output, ContainsRegex("driver +failed .*12\\.2"));

  const std::string notAFolder = file("plain", "");
  const auto run = cuttle({"doctor"}, {"CUTTLE_CACHE_DIR=" + notAFolder + "/cache",
                                       "OCL_ICD_VENDORS=" + scratchDirectory().string()});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.output, ContainsRegex("cache +warning .*CUTTLE_CACHE_DIR"));
  EXPECT_THAT(run.output, ContainsRegex("loader +warning .*cuttle.icd"));
}

TEST_F(CommandTest, CompileReportsResources) {
  const std::string source = file("two.cl", kTwoKernels);
  const auto expectFigures = [](const json& kernels) {
    ASSERT_EQ(kernels.size(), 2);
    EXPECT_GT(kernels[0]["registers"], 0);
    EXPECT_EQ(kernels[0]["spillBytes"], 0);
    EXPECT_EQ(kernels[0]["occupancyPercent"], 100);
    EXPECT_EQ(kernels[1]["localBytes"], 40960);
    EXPECT_EQ(kernels[1]["groupSize"], 64);
    EXPECT_EQ(kernels[1]["limitedBy"], "local memory");
  };
  expectFigures(data({"compile", source, "--json", "--options=-DSTEP=1"}));
  if (tool::runToEnd({"ptxas", "--version"}).status != 0) GTEST_SKIP() << "There is no ptxas.";
  expectFigures(data({"compile", source, "--json", "--options=-DSTEP=1", "--arch", "sm_86"}));
}

TEST_F(CommandTest, CompileJoinsItsOptionsAndReadsTheStandardInput) {
  const auto run = tool::runToEnd({buildDirectory() / "bin/cuttle", "compile", "--options=-DSTEP=N",
                                   "--options=-DN=1", "--options=", "--json", "-"},
                                  kTwoKernels);
  EXPECT_EQ(json::parse(run.output).size(), 2) << run.errors;
}

TEST_F(CommandTest, CompileTakesAnArchitectureThatTheToolkitHasDropped) {
  const std::string source = file("two.cl", kTwoKernels);
  EXPECT_EQ(data({"compile", source, "--json", "--options=-DSTEP=1", "--arch=sm_70"}).size(), 2);
  EXPECT_THAT(cuttle({"compile", source, "--arch=sm_9.0"}).errors, HasSubstr("\"sm_9.0\" is not"));
}

TEST_F(CommandTest, RunNeedsNoSeparator) {
  const std::string trace = scratchDirectory() / "trace.json";
  EXPECT_EQ(cuttle({"run", "--trace", trace, "echo", "--", "--check"}).output, "-- --check\n");
}

TEST_F(CommandTest, CompileCountsSpills) {
  Words words{"compile", "--json", "--options=-cl-nv-maxrregcount=24", file("crowded.cl", R"(
    kernel void crowded(volatile global float* x) {
      float held[48];
      _Pragma("unroll") for (int i = 0; i < 48; ++i) held[i] = x[i];
      _Pragma("unroll") for (int i = 0; i < 48; ++i) x[i] = held[47 - i];
    })")};
  if (onEmulator()) {  // Which spills nothing.
    if (tool::runToEnd({"ptxas", "--version"}).status != 0) GTEST_SKIP() << "There is no ptxas.";
    words.emplace_back("--arch=sm_90");
  }
  const json kernel = data(words).at(0);
  EXPECT_GT(kernel["spillBytes"], 0);
  EXPECT_GT(kernel["privateBytes"], 0);
}

TEST_F(CommandTest, CompileNeedsNeitherAGpuNorTheToolkit) {
  const Words bare{"PATH=", "CUTTLE_EMULATE=0", "CUDA_VISIBLE_DEVICES="};
  const auto with = [&](const std::string& option) {
    return cuttle({"compile", file("two.cl", kTwoKernels), "--options=-DSTEP=1", "--arch=sm_80",
                   "--kernel=add", option},
                  bare);
  };
  const auto report = with("--json");
  EXPECT_TRUE(json::parse(report.output)[0]["registers"].is_null());
  EXPECT_THAT(report.errors, HasSubstr("ptxas"));
  const std::string ptx = with("--emit=ptx").output;
  EXPECT_THAT(ptx, HasSubstr(".target sm_80"));
  EXPECT_THAT(ptx, Not(HasSubstr("turn")));
  EXPECT_THAT(with("--emit=llvm").output, ContainsRegex("define .*@add"));
}

TEST_F(CommandTest, NvidiasToolsGetSourceLinesAndTheSameCode) {
  const std::string source = file("two.cl", kTwoKernels);
  const auto ptxWith = [&](const Words& variables) {
    return cuttle({"compile", source, "--options=-DSTEP=1", "--kernel=turn", "--emit=ptx"},
                  variables)
        .output;
  };
  const auto instructionsOf = [](const std::string& ptx) {
    Words instructions;
    std::istringstream lines(ptx);
    for (std::string line; std::getline(lines, line);) {
      if (line.ends_with(';')) instructions.push_back(line);
    }
    return instructions;
  };
  const std::string plain = ptxWith({});
  EXPECT_THAT(plain, Not(HasSubstr(".loc\t")));
  for (const char* variable : {"CUTTLE_LINES=1", "NV_SANITIZER_INJECTION_PORT_BASE=1",
                               "NV_COMPUTE_PROFILER_PERFWORKS_DIR=/"}) {
    const std::string ptx = ptxWith({variable});
    EXPECT_THAT(ptx, ContainsRegex("\\.loc\t[0-9] 7 [^;]*\tst\\.global"));
    EXPECT_THAT(ptx, ContainsRegex("\\.file\t.*two\\.cl"));
    EXPECT_THAT(ptx, Not(ContainsRegex("\\.target[^\n]*debug")));
    EXPECT_EQ(instructionsOf(ptx), instructionsOf(plain));
  }
}

TEST_F(CommandTest, CheckLetsASoundProgramPass) {
  const auto run = cuttle({"run", "--check", "--", example});
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.errors, "");
}

// Not even root can write to /proc.
TEST_F(CommandTest, AReadOnlyOrMissingHomeCostsNoResult) {
  const auto absent = scratchDirectory() / "absent";
  for (const std::string& home : {std::string("/proc"), absent.string(), std::string()}) {
    const auto run =
        cuttle({"run", "--", example}, {"CUTTLE_CACHE_DIR=", "XDG_CACHE_HOME=", "HOME=" + home});
    EXPECT_EQ(run.status, 0);
    EXPECT_EQ(run.errors, "");
  }
  // NVIDIA's driver makes the missing home, and after that it is a home like any other.
  EXPECT_TRUE(!onEmulator() || !exists(absent));
}

TEST_F(CommandTest, DiagnosticsNameTheFile) {
  const std::string source = file("caf\u00e9 \"1\".cl", "\xEF\xBB\xBF\r\nkernel void k() { x; }");
  const auto run = cuttle({"compile", source});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.errors, HasSubstr(source + ":2:19: error"));
}

TEST_F(CommandTest, CompileFindsHeadersBesideTheFile) {
  const std::string folder = "l'\u00e9t\u00e9 \"\\ \\";
  create_directory(scratchDirectory() / folder);
  file(folder + "/step.h", "#define STEP 1");
  const std::string source =
      file(folder + "/\x01.cl", "#include \"step.h\"" + std::string(kTwoKernels));
  EXPECT_EQ(data({"compile", "--json", "--", source}).size(), 2);
}

TEST_F(CommandTest, CompileReadsUtf16AndPipes) {
  std::string wide = "\xFF\xFE";
  for (const char c : std::string_view("kernel void k() {}\r\n")) wide += {c, '\0'};
  EXPECT_EQ(data({"compile", "--json", file("wide.cl", wide)}).size(), 1);
  const auto piped =
      tool::runToEnd({"sh", "-c", R"(echo 'kernel void fed() {}' | "$0" compile /dev/stdin)",
                      buildDirectory() / "bin/cuttle"});
  EXPECT_THAT(piped.output, HasSubstr("fed"));
}

TEST_F(CommandTest, LostOutputIsAFailure) {
  EXPECT_EQ(
      tool::runToEnd({"sh", "-c", R"("$0" cache >/dev/full)", buildDirectory() / "bin/cuttle"})
          .status,
      1);
}

TEST_F(CommandTest, AnUnusableSettingIsNamed) {
  EXPECT_THAT(cuttle({"cache"}, {"CUTTLE_CACHE_MIB=2G"}).errors, HasSubstr("CUTTLE_CACHE_MIB"));
  EXPECT_THAT(cuttle({"doctor"}, {"CUTTLE_COMPILER_MIB=0"}).output,
              ContainsRegex("compiler +failed [^\n]*CUTTLE_COMPILER_MIB"));
  EXPECT_THAT(cuttle({"doctor"}, {"CUTTLE_CACHE_DIR=", "XDG_CACHE_HOME=", "HOME="}).output,
              HasSubstr("no home folder"));
}

TEST_F(CommandTest, CacheFillsAndClears) {
  const Words own{"CUTTLE_CACHE_DIR=" + (scratchDirectory() / "own").string()};
  EXPECT_EQ(cuttle({"run", "--", example}, own).status, 0);
  EXPECT_GT(data({"cache", "--json"}, own)["usedBytes"], 0);
  EXPECT_EQ(data({"cache", "clear", "--json"}, own)["entries"], 0);
}

TEST_F(CommandTest, RunPassesWordsAndStatusThrough) {
  EXPECT_EQ(cuttle({"run", "--", "printf", "<%s>", "[a,b]", "", "--", "--help", "$x y"}).output,
            "<[a,b]><><--><--help><$x y>");
  EXPECT_EQ(cuttle({"run", "--", "sh", "-c", "exit 9"}).status, 9);
  EXPECT_EQ(cuttle({"run", "--", "no-such-program"}).status, 127);
}

TEST_F(CommandTest, ClinfoPrintsNoError) {
  const auto run = cuttle({"run", "--", "clinfo"}, {"OCL_ICD_VENDORS="});
  if (run.status == 127) GTEST_SKIP() << "There is no clinfo.";
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.output, ContainsRegex("Number of platforms +1\n +Platform Name +Cuttle"));
  EXPECT_THAT(run.output, Not(ContainsRegex("error -?[0-9]|size mismatch")));
  EXPECT_THAT(cuttle({"run", "--as-nvidia", "--", "clinfo", "--list"}).output,
              HasSubstr("NVIDIA CUDA"));
}

TEST_F(CommandTest, ProfileListsKernelsTransfersAndBuilds) {
  const auto run = cuttle({"run", "--profile", "--", example});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.errors, ContainsRegex("kernel +multiply +1 +[0-9.]+ +[0-9.]+ +[a-z]"));
  EXPECT_THAT(run.errors, ContainsRegex("transfer +read +1 .*0\\.037 MB"));
  EXPECT_THAT(run.errors, ContainsRegex("build +clBuildProgram +1 "));
}

TEST_F(CommandTest, ProcessesShareOneTrace) {
  const std::string trace = file("trace.json", "stale");
  EXPECT_EQ(
      cuttle({"run", "--trace", trace, "--", "sh", "-c", R"("$0" & "$0"; wait)", example}).status,
      0);
  std::map<int, std::map<std::string, json>> processes;
  for (const json& event : json::parse(std::ifstream(trace))) {
    processes[event["pid"]][event["name"]] = event;
  }
  ASSERT_EQ(processes.size(), 2);
  for (auto& [process, events] : processes) {
    EXPECT_EQ(events["multiply"]["cat"], "kernel");
    EXPECT_GT(events["multiply"]["dur"], 0);
    EXPECT_GT(events["multiply"]["ts"], events["clBuildProgram"]["ts"]);
    EXPECT_NE(events["multiply"]["tid"], events["clEnqueueNDRangeKernel"]["tid"]);
  }
}

}  // namespace
}  // namespace cuttle::test
