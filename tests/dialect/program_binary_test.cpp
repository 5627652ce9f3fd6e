#include "compiler/vendor_ptx.h"
#include "dialect/dialect_fixture.h"

namespace cuttle::test {
namespace {

using ProgramBinary = DialectTest;

TEST_F(ProgramBinary, OfTheVendorsPtxRuns) {
  const Program program = built(fromBinary(kVendorPtx));
  const auto out = zeros<int>(6);
  run(kernel(program, "k"), Range({6}, {2}, {100}), cl_char{0}, out, Local{8}, cl_int2{{0, 200}},
      buffer<int>({0, 300}));
  EXPECT_EQ(read(out), (std::vector{3501, 3501, 3511, 3511, 3521, 3521}));
}

// Every later release must run this, so it is never regenerated. It was built with -cl-std=CL3.0:
//
//   global int base = 40;
//   constant int steps[] = {1, 2};
//   kernel void k(global int* o) {
//     local int shared[2];
//     size_t i = get_local_id(0);
//     shared[i] = steps[i] + sqrt(o[i] + 4.0f);
//     barrier(CLK_LOCAL_MEM_FENCE);
//     o[i] = base + shared[1 - i];
//   }
TEST_F(ProgramBinary, OfFormat1Runs) {
  constexpr std::string_view kHexadecimal =
#include "dialect/format_1.inc"
      ;
  std::string bytes;
  for (std::size_t at = 0; at < kHexadecimal.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(std::string(kHexadecimal.substr(at, 2)), nullptr, 16));
  }
  expectOutput(built(fromBinary(bytes)), {44, 43}, 2);
}

}  // namespace
}  // namespace cuttle::test
