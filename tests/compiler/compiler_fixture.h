#pragma once

#include <cuttle/compiler.h>
#include <cuttle/error.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace cuttle::test {

using ::testing::HasSubstr;
namespace fs = std::filesystem;

inline constexpr Target kTestTarget{
    .architecture = 80, .driverVersion = 12000, .localMemoryBytes = 65536};
inline constexpr const char* kStoreOne = "kernel void k(global int* o) { *o = 1; }";

// The code of the Error that `body` throws, or CL_SUCCESS.
cl_int codeThrownBy(const auto& body) try {
  body();
  return CL_SUCCESS;
} catch (const Error& error) {
  return error.code();
}

// Runs each test in an empty folder, with an empty cache.
class CompilerTest : public ::testing::Test {
 protected:
  CompilerTest() {
    std::string name = fs::temp_directory_path() / "cuttle-compiler-XXXXXX";
    folder = mkdtemp(name.data());
    fs::current_path(folder);
    setenv("CUTTLE_CACHE_DIR", (folder / "cache").c_str(), 1);
    unsetenv("CUTTLE_CACHE_MIB");
  }
  ~CompilerTest() override {
    fs::current_path("/");
    fs::remove_all(folder);
  }

  static void writeFile(const fs::path& path, const std::string& bytes) {
    fs::create_directories(fs::absolute(path).parent_path());
    std::ofstream(path, std::ios::binary) << bytes;
  }

  static BuildResult tryBuild(const std::string& text, const std::string& options = "") {
    return buildProgram({.text = text}, options, kTestTarget);
  }
  // Throws with the log.
  static std::shared_ptr<const Module> moduleOf(const BuildResult& result) {
    if (!result.module) throw std::runtime_error(result.log);
    return result.module;
  }
  static std::shared_ptr<const Module> build(const std::string& text,
                                             const std::string& options = "") {
    return moduleOf(tryBuild(text, options));
  }
  static std::string failureLog(const BuildResult& result) {
    EXPECT_EQ(result.module, nullptr);
    return result.log;
  }

  // The value of a constant expression, after some lines of source.
  static std::uint32_t valueOf(const std::string& expression, const std::string& options = "",
                               const std::string& before = "") {
    const std::string kernel =
        "\nkernel __attribute__((reqd_work_group_size((" + expression + "), 1, 1))) void k() {}";
    return build(before + kernel, options)->kernels.at(0).requiredLocalSize[0];
  }

  fs::path folder;
};

}  // namespace cuttle::test
