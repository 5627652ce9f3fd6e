#include <format>

#include "codegen/generated.h"
#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

// Each work-item fills a row of two tables, and then looks up `lookUp`.
std::string tables(std::size_t items, const std::string& lookUp) {
  return std::format(R"(
    kernel void k(global uint* out) {{
      local uint first[{0}][64], second[{0}][64];
      size_t item = get_local_id(0);
      uint key = out[item], field;
      for (int i = 0; i < 64; ++i) {{
        first[item][i] = item * 100 + i;
        second[item][i] = (item * 100 + i) << 16;
      }}
      barrier(CLK_LOCAL_MEM_FENCE);
      asm("bfe.u32 %0, %1, 1, 6;" : "=r"(field) : "r"(key));
      out[item] = {1};
    }})",
                     items, lookUp);
}

constexpr const char* kOwnRows = "first[item][key & 63] + second[item][field]";

TEST(OwnRows, OnlyTablesThatAreProvedPrivateAreInterleaved) {
  const auto keeps = [](const std::string& lookUp) {
    const Generated code(tables(32, lookUp + " + second[item][field]"));
    EXPECT_EQ(code.count("second"), 0);
    return code.count("first") != 0;
  };
  EXPECT_FALSE(keeps("first[item][key & 63]"));
  EXPECT_TRUE(keeps("first[item][key & 127]"));
  EXPECT_TRUE(keeps("first[item][(key & 63) + 1]"));
  EXPECT_TRUE(keeps("first[item][(int)(key & 31) - 1]"));
  EXPECT_TRUE(keeps("first[item ^ 1][key & 63]"));
  EXPECT_TRUE(keeps("((local uchar*)first[item])[key & 63]"));
  EXPECT_TRUE(keeps("atomic_inc(&first[item][key & 63])"));
}

using OwnRowResults = OpenClTest;

TEST_F(OwnRowResults, EveryWordKeepsItsValueWhateverTheCountOfRows) {
  // The last is too large for static local memory.
  for (const std::size_t items : {1, 11, 16, 32, 56, 101}) {
    const auto lookUp = kernel(tables(items, kOwnRows));
    for (const cl_uint start : {0, 37, 126}) {
      std::vector<cl_uint> keys;
      std::vector<cl_uint> expected;
      for (cl_uint item = 0; item < items; ++item) {
        const cl_uint key = keys.emplace_back(start + item * 5);
        expected.push_back(item * 100 + key % 64 + ((item * 100 + key / 2 % 64) << 16));
      }
      const auto out = buffer(keys);
      run(lookUp, Range({items}, {items}), out);
      EXPECT_EQ(read(out), expected) << items << " items";
    }
  }
}

}  // namespace
}  // namespace cuttle::test
