#include <fstream>

#include "api/api_test.h"
#include "tools/process.h"

namespace cuttle::test {
namespace {

tool::Finished runProgram(const char* name, const std::string& argument,
                          std::vector<std::string> variables = {}) {
  platform();  // Chooses the device and the cache for child processes too.
  variables.insert(variables.begin(), "env");
  variables.insert(variables.end(), {buildDirectory() / "bin" / name, argument});
  return tool::runToEnd(variables);
}

TEST(GlExample, SavesAFrameOfTheJuliaSet) {
  const auto path = scratchDirectory() / "frame.ppm";
  const tool::Finished run = runProgram("cuttle-example-gl", path);
  ASSERT_EQ(run.status, 0) << run.errors;
  std::ifstream file(path, std::ios::binary);
  std::string header;
  std::getline(file, header);
  EXPECT_EQ(header, "P6 512 384 255");
  const std::vector<unsigned char> colors(std::istreambuf_iterator<char>(file), {});
  ASSERT_EQ(colors.size(), 512 * 384 * 3);
  // The corner escapes at once, and the middle is in the set.
  EXPECT_THAT(std::vector(&colors[0], &colors[3]), ElementsAre(0, 0, 60));
  EXPECT_GT(colors[(192 * 512 + 256) * 3 + 1], 200);
}

TEST(GlExample, AnotherVendorsContextGetsTheSpecificationsError) {
  const tool::Finished run =
      runProgram("cuttle-example-gl", scratchDirectory() / "never.ppm",
                 {"CUTTLE_EMULATE=1", "CUTTLE_EMULATE_TRAITS=no-graphics", "CUTTLE_LOG=1"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.errors, HasSubstr("not on an NVIDIA GPU"));
  EXPECT_THAT(run.errors, HasSubstr("OpenCL error -1000"));
}

TEST(GlBenchmark, ChecksWhatItTimes) {
  const tool::Finished run = runProgram("cuttle-bench-gl", "1");
  EXPECT_EQ(run.status, 0) << run.errors;
  EXPECT_THAT(run.output, HasSubstr("| texture | acquire, release |"));
}

}  // namespace
}  // namespace cuttle::test
