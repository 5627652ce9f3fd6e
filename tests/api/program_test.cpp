#include "api/api_test.h"

namespace cuttle::test {
namespace {

class ProgramTest : public ApiTest {
 public:
  [[nodiscard]] std::string binaryOf(cl_program program) const {
    std::string binary(query<std::size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES),
                       '\0');
    char* start = binary.data();
    check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr));
    return binary;
  }

  [[nodiscard]] Program fromBinary(const std::string& binary, cl_int& status) const {
    const auto* start = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    return Program(clCreateProgramWithBinary(context, 1, &device, &size, &start, &status, nullptr));
  }

  [[nodiscard]] Program compiled(const std::string& text) const {
    const Program header = source("#define FACTOR 6\n");
    const char* name = "factor.h";
    Program program = source(text);
    check(clCompileProgram(program, 0, nullptr, "", 1, header.address(), &name, nullptr, nullptr));
    return program;
  }

  [[nodiscard]] Program linked(const std::vector<cl_program>& parts,
                               const char* options = "") const {
    return create<Program>(clLinkProgram, context, 0, nullptr, options, parts.size(), parts.data(),
                           nullptr, nullptr);
  }
};

constexpr const char* kCaller = "int scale(int); kernel void k(global int* x) { *x = scale(*x); }";

TEST_F(ProgramTest, AFailedBuildHasAStatusALogAndACallback) {
  const Program program = source("kernel void k() { oops; }");
  int calls = 0;
  const auto count = [](cl_program, void* counter) { ++*static_cast<int*>(counter); };
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, nullptr, count, &calls), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(calls, 1);
  EXPECT_THAT(lastError(), HasSubstr("oops"));
  EXPECT_THAT(buildLog(program), HasSubstr("1:19"));
  EXPECT_EQ(query<cl_build_status>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS),
            CL_BUILD_ERROR);
  EXPECT_EQ(statusOf(clCreateKernel, program, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
}

TEST_F(ProgramTest, JoinsStringsAndDropsTheirClosingNulls) {
  std::array<const char*, 2> strings{"kernel void ", "k() {}garbage"};
  const std::array<std::size_t, 2> lengths{13, 6};
  const auto program =
      create<Program>(clCreateProgramWithSource, context, 2, strings.data(), lengths.data());
  EXPECT_EQ(query<std::string>(clGetProgramInfo, program, CL_PROGRAM_SOURCE), "kernel void k() {}");
}

TEST_F(ProgramTest, RefusesHugeInputWithoutReadingIt) {
  const char* text = "x";
  const std::size_t length = (256UZ << 20) + 1;
  EXPECT_EQ(statusOf(clCreateProgramWithSource, context, 1, &text, &length), CL_INVALID_VALUE);
  EXPECT_EQ(statusOf(clCreateProgramWithIL, context, text, length), CL_INVALID_VALUE);
}

TEST_F(ProgramTest, RebuildsOnlyWithoutKernels) {
  const Program program = build("kernel void k(global int* x) { *x = VALUE; }", "-DVALUE=1");
  Kernel attached = kernel(program, "k");
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-DVALUE=2", nullptr, nullptr),
            CL_INVALID_OPERATION);
  attached.reset();
  check(clBuildProgram(program, 0, nullptr, "-DVALUE=2", nullptr, nullptr));
  const auto values = zeros<int>(1);
  run(kernel(program, "k"), {1}, values);
  EXPECT_THAT(read(values), ElementsAre(2));
}

TEST_F(ProgramTest, BinariesLoadAgainUnlessDamaged) {
  const std::string binary = binaryOf(build(kSharedSource));
  cl_int status = CL_INVALID_VALUE;
  const Program program = fromBinary(binary, status);
  check(status);
  EXPECT_EQ(binaryOf(program), binary);
  check(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
  EXPECT_EQ(query<std::string>(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES),
            "add;mix_in;reverse;follow");
  const auto values = zeros<int>(1);
  run(kernel(program, "add"), {1}, values, 4);
  EXPECT_THAT(read(values), ElementsAre(4));

  EXPECT_EQ(fromBinary(binary.substr(0, binary.size() / 2), status).get(), nullptr);
  EXPECT_EQ(status, CL_INVALID_BINARY);
}

TEST_F(ProgramTest, LinksObjectsWithLibrariesAndEmbeddedHeaders) {
  const Program library =
      linked({compiled("#include \"factor.h\"\nint scale(int x) { return x * FACTOR; }")},
             "-create-library");
  EXPECT_EQ(
      query<cl_program_binary_type>(clGetProgramBuildInfo, library, device, CL_PROGRAM_BINARY_TYPE),
      CL_PROGRAM_BINARY_TYPE_LIBRARY);
  const auto values = buffer<int>({7});
  run(kernel(linked({compiled(kCaller), library}), "k"), {1}, values);
  EXPECT_THAT(read(values), ElementsAre(42));
}

TEST_F(ProgramTest, AFailedLinkGivesAProgramWithTheLog) {
  cl_int status = CL_SUCCESS;
  const Program failed(clLinkProgram(context, 0, nullptr, "", 1, compiled(kCaller).address(),
                                     nullptr, nullptr, &status));
  EXPECT_EQ(status, CL_LINK_PROGRAM_FAILURE);
  EXPECT_THAT(buildLog(failed), HasSubstr("scale"));
  EXPECT_EQ(statusOf(clLinkProgram, context, 0, nullptr, "", 1, source(kCaller).address(), nullptr,
                     nullptr),
            CL_INVALID_OPERATION);
}

}  // namespace
}  // namespace cuttle::test
