#pragma once

// What NVIDIA's compiler accepts and Clang has no switch for.

#include <map>
#include <set>
#include <string>
#include <vector>

namespace clang {
class CodeGenerator;
class Sema;
}  // namespace clang

namespace llvm {
class Module;
}

namespace cuttle {

struct Prototype {
  std::vector<std::string> types;  // As source text: the result's, then the parameters'.
  bool isStatic = false;
  bool isKernel = false;
  bool isOverloadable = false;

  bool operator==(const Prototype&) const = default;
};

// What one pass under the lax rules learns too late, and the next one needs.
struct Hindsight {
  // Those called before their declaration, with their overloads.
  std::map<std::string, std::vector<Prototype>> laterFunctions;
  std::set<std::string> ambiguousCalls;  // Their places, as Clang prints them.

  bool operator==(const Hindsight&) const = default;
};

// What is left to do once the source is parsed.
class ParsedDialect {
 public:
  virtual ~ParsedDialect() = default;

  virtual void addFindings(Hindsight& hindsight) const = 0;

  // Where the program repeats a built-in's prototype and defines no such function, it means the
  // built-in.
  virtual void bindPrototypes(llvm::Module& module, clang::CodeGenerator& generator) = 0;
};

// Hooks into the parser, before it starts. It supplies the built-in functions, so that a program
// may use their names for its own; and lets inline PTX name registers with a single percent sign.
// With `lax`, no declaration conflicts with a built-in, and LaxRules apply.
// The result belongs to `sema`.
ParsedDialect& installDialect(clang::Sema& sema, bool lax, const Hindsight& known);

}  // namespace cuttle
