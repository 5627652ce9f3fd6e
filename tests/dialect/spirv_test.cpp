#include <random>
#include <spirv-tools/libspirv.hpp>

#include "dialect/dialect_fixture.h"

namespace cuttle::test {
namespace {

class SpirV : public DialectTest {
 protected:
  struct Parts {
    std::string extensions;  // With their capabilities.
    std::string annotations;
    std::string declarations;
    std::string body;  // Of k(global int* %o).
  };

  static std::vector<std::uint32_t> assemble(const Parts& parts) {
    const std::string text = R"(
      OpCapability Addresses OpCapability Kernel OpCapability Linkage OpCapability Int64
      OpCapability Groups OpCapability Int8 )" +
                             parts.extensions + R"(
      %std = OpExtInstImport "OpenCL.std"
      OpMemoryModel Physical64 OpenCL
      OpEntryPoint Kernel %k "k")" +
                             (' ' + parts.annotations) + R"(
      %void = OpTypeVoid  %bool = OpTypeBool  %int = OpTypeInt 32 0
      %pointer = OpTypePointer CrossWorkgroup %int
      %signature = OpTypeFunction %void %pointer
      %three = OpConstant %int 3 )" +
                             parts.declarations + R"(
      %k = OpFunction %void None %signature
      %o = OpFunctionParameter %pointer
      %entry = OpLabel )" + parts.body +
                             " OpReturn OpFunctionEnd";
    std::vector<std::uint32_t> words;
    EXPECT_TRUE(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_2).Assemble(text, &words));
    return words;
  }

  [[nodiscard]] Program fromWords(const std::vector<std::uint32_t>& words) const {
    return create<Program>(clCreateProgramWithIL, context, words.data(), words.size() * 4);
  }

  [[nodiscard]] Program linked(const std::vector<cl_program>& objects) const {
    for (cl_program object : objects) {
      check(clCompileProgram(object, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
    }
    return create<Program>(clLinkProgram, context, 0, nullptr, "", objects.size(), objects.data(),
                           nullptr, nullptr);
  }
};

TEST_F(SpirV, CallsBuiltins) {
  const Parts parts{.body = "%bits = OpExtInst %int %std popcount %three  OpStore %o %bits"};
  expectOutput(built(fromWords(assemble(parts))), {2});
}

// LLVM has no pointer casts any more, so its format is the array itself.
TEST_F(SpirV, PrintsAFormatThatIsAnArray) {
  const Parts parts{.annotations = "OpDecorate %format Constant",
                    .declarations = R"(%char = OpTypeInt 8 0  %text = OpTypeArray %char %three
                      %textPointer = OpTypePointer UniformConstant %text
                      %empty = OpConstantNull %text
                      %format = OpVariable %textPointer UniformConstant %empty)",
                    .body = R"(%status = OpExtInst %int %std printf %format
                               %sum = OpIAdd %int %status %three  OpStore %o %sum)"};
  expectOutput(built(fromWords(assemble(parts))), {3});
}

TEST_F(SpirV, KeepsScopesAndOrders) {
  const Parts parts{.declarations = "%device = OpConstant %int 1  %release = OpConstant %int 0x204",
                    .body = R"(%sum = OpGroupIAdd %int %three Reduce %three
                               OpAtomicStore %o %device %release %sum)"};
  expectOutput(built(fromWords(assemble(parts))), {96}, 64);
}

TEST_F(SpirV, TakesSpecializationConstants) {
  const auto words =
      assemble({.annotations = "OpDecorate %n SpecId 7  OpDecorate %use SpecId 8",
                .declarations = "%n = OpSpecConstant %int 10  %use = OpSpecConstantTrue %bool",
                .body = "%value = OpSelect %int %use %n %three  OpStore %o %value"});
  expectOutput(built(fromWords(words)), {10});

  const Program number = fromWords(words);
  const cl_int eleven = 11;
  EXPECT_EQ(clSetProgramSpecializationConstant(number, 7, 2, &eleven), CL_INVALID_VALUE);
  EXPECT_EQ(clSetProgramSpecializationConstant(number, 9, 4, &eleven), CL_INVALID_SPEC_ID);
  check(clSetProgramSpecializationConstant(number, 7, sizeof eleven, &eleven));
  expectOutput(built(number), {11});

  const Program flag = fromWords(words);
  const cl_uchar no = 0;
  check(clSetProgramSpecializationConstant(flag, 8, sizeof no, &no));
  expectOutput(built(flag), {3});
}

TEST_F(SpirV, LinksWithOpenClC) {
  const Program caller =
      fromWords(assemble({.annotations = "OpDecorate %fill LinkageAttributes \"fill\" Import",
                          .declarations = R"(%fill = OpFunction %void None %signature
                                   %target = OpFunctionParameter %pointer  OpFunctionEnd)",
                          .body = "%nothing = OpFunctionCall %void %fill %o"}));
  const Program callee = source("void fill(global int* p) { *p = 12; }");
  expectOutput(linked({caller, callee}), {12});
}

TEST_F(SpirV, LinksAFunctionThatTwoProgramsDefine) {
  const Program once =
      fromWords(assemble({.extensions = R"(OpExtension "SPV_KHR_linkonce_odr")",
                          .annotations = R"(OpDecorate %fill LinkageAttributes "fill" LinkOnceODR)",
                          .declarations = R"(%fill = OpFunction %void None %signature
                          %target = OpFunctionParameter %pointer  %start = OpLabel
                          OpStore %target %three  OpReturn OpFunctionEnd)",
                          .body = "%nothing = OpFunctionCall %void %fill %o"}));
  const Program again = source("void fill(global int* p) { *p = 3; }");
  expectOutput(linked({once, again}), {3});
}

TEST_F(SpirV, TakesExpectationsAndAssumptions) {
  const Parts parts{
      .extensions = R"(OpCapability ExpectAssumeKHR OpExtension "SPV_KHR_expect_assume")",
      .body = R"(%zero = OpLoad %int %o
                 %isSmall = OpULessThan %bool %zero %three  OpAssumeTrueKHR %isSmall
                 %still = OpExpectKHR %int %zero %three
                 %sum = OpIAdd %int %still %three  OpStore %o %sum)"};
  expectOutput(built(fromWords(assemble(parts))), {3});
}

TEST_F(SpirV, TakesArithmeticThatCannotWrap) {
  const Parts parts{
      .extensions = R"(OpExtension "SPV_KHR_no_integer_wrap_decoration")",
      .annotations = "OpDecorate %sum NoSignedWrap  OpDecorate %product NoUnsignedWrap",
      .body = R"(%zero = OpLoad %int %o  %sum = OpIAdd %int %zero %three
                               %product = OpIMul %int %sum %three  OpStore %o %product)"};
  expectOutput(built(fromWords(assemble(parts))), {9});
}

TEST_F(SpirV, ExplainsAMalformedModule) {
  const auto words = assemble({.body = "OpStore %three %o"});
  EXPECT_EQ(statusOf(clCreateProgramWithIL, context, words.data(), words.size() * 4),
            CL_INVALID_VALUE);
  EXPECT_THAT(lastError(), ::testing::HasSubstr("OpStore"));
}

TEST_F(SpirV, RefusesOrBuildsDamagedModules) {
  const auto words = assemble({.body = "OpStore %o %three"});
  std::mt19937 random(4);
  int refused = 0;
  for (int round = 0; round < 100; ++round) {
    auto damaged = words;
    damaged[random() % damaged.size()] ^= 1U << random() % 32;
    cl_int status = CL_SUCCESS;
    const Program program(
        clCreateProgramWithIL(context, damaged.data(), damaged.size() * 4, &status));
    if (status == CL_SUCCESS) status = clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
    ASSERT_THAT(status, ::testing::AnyOf(CL_SUCCESS, CL_INVALID_VALUE, CL_BUILD_PROGRAM_FAILURE));
    refused += status != CL_SUCCESS ? 1 : 0;
  }
  EXPECT_GT(refused, 50);
}

}  // namespace
}  // namespace cuttle::test
