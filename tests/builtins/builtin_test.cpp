#include "builtins/builtin_test.h"

#include <format>

namespace cuttle::test {

std::string BuiltinTest::evaluator(const std::vector<std::string>& expressions,
                                   const std::string& result,
                                   const std::vector<std::string>& operands) {
  std::string parameters;
  std::string statements;
  char name = 'a';
  for (const std::string& type : operands) {
    parameters += std::format(", global const {}* {}_in", type, name);
    statements += std::format("const {0} {1} = {1}_in[id];\n", type, name);
    ++name;
  }
  for (const std::string& expression : expressions) {
    statements += std::format("out[id] = {};\nout += get_global_size(0);\n", expression);
  }
  return std::format(
      "typedef {} R;\ntypedef {} T;\nkernel void k(global R* out{}) {{\n"
      "const size_t id = get_global_id(0);\nint integer;\nT other;\n{}}}",
      result, operands.front(), parameters, statements);
}

void BuiltinTest::expectAllHold(const std::vector<std::string>& conditions) const {
  std::vector<std::string> expressions;
  expressions.reserve(conditions.size());
  for (const std::string& condition : conditions) {
    expressions.push_back(std::format("({{ const int zero = a; ({}) ? 1 : 0; }})", condition));
  }
  const auto verdicts = evaluateAll<int>(expressions, std::vector{0});
  for (std::size_t index = 0; index < conditions.size(); ++index) {
    EXPECT_EQ(verdicts[index].front(), 1) << conditions[index];
  }
}

}  // namespace cuttle::test
