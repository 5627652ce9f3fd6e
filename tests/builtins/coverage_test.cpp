#include <format>
#include <sstream>

#include "builtins/builtin_test.h"

namespace cuttle::test {
namespace {

constexpr const char* kOverloads[] = {
#include "overloads.inc"
};

// The optimiser's time grows faster than a kernel's length.
constexpr std::size_t kCallsInKernel = 100;

std::string argumentOfType(const std::string& type) {
  if (type == "event_t") return "event";
  if (type.ends_with("event_t *")) return "&event";
  if (type.contains("__local")) return std::format("({})shared", type);
  if (type.contains("__private")) return std::format("({})&mine", type);
  if (type.contains("__constant")) return std::format("({})table", type);
  if (type.ends_with('*')) return std::format("({})data", type);
  if (type == "memory_order") return "memory_order_seq_cst";
  if (type == "memory_scope") return "memory_scope_all_devices";
  return std::format("*(global {}*)data", type);
}

// Each call reads what the one before it stored, so none can be left out.
std::string callOf(const std::string& overload) {
  std::istringstream fields(overload);
  std::string name;
  std::string result;
  std::getline(std::getline(fields, name, ';'), result, ';');
  std::string arguments;
  for (std::string type; std::getline(fields, type, ';');) {
    arguments += (arguments.empty() ? "" : ", ") + argumentOfType(type);
  }
  const bool isKept = result != "void" && result != "event_t";
  return std::format("{}{}({});\n",
                     isKept ? std::format("*(volatile global {}*)out = ", result) : "", name,
                     arguments);
}

// A launch takes the kernel through PTX to machine code. It returns before the calls.
TEST_F(BuiltinTest, EveryDeclaredOverloadIsCompiled) {
  ASSERT_GT(std::size(kOverloads), 12'000);
  std::string text = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
  const std::size_t kernels = (std::size(kOverloads) + kCallsInKernel - 1) / kCallsInKernel;
  for (std::size_t index = 0; index < std::size(kOverloads); ++index) {
    if (index % kCallsInKernel == 0) {
      text += std::format(
          "{}kernel void k{}(global int* out, global void* data, constant void* table, local void* "
          "shared) {{\n"
          "long16 mine;\nevent_t event = 0;\nif (out[0]++ >= 0) return;\n",
          index == 0 ? "" : "}\n", index / kCallsInKernel);
    }
    text += callOf(kOverloads[index]);
  }
  const Program program = build(text + "}", "-cl-std=CL3.0");
  // Creating a kernel starts its compilation, so these compile side by side.
  std::vector<Kernel> made;
  made.reserve(kernels);
  while (made.size() < kernels) made.push_back(kernel(program, std::format("k{}", made.size())));
  const auto launches = zeros<int>(1);
  for (std::size_t index = 0; index < kernels; ++index) {
    SCOPED_TRACE(kOverloads[index * kCallsInKernel]);
    run(made[index], {1}, launches, nullptr, nullptr, Local{128});
  }
  EXPECT_EQ(read(launches).front(), kernels);
}

}  // namespace
}  // namespace cuttle::test
