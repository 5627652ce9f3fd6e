#pragma once

// What the library and the compiler process say to each other. A request is an Operation and its
// operands. The process acknowledges it with an empty message, then sends a cl_int, followed by the
// result or, unless that is CL_SUCCESS, by a sentence.

#include <cuttle/compiler.h>

#include <optional>
#include <string>
#include <vector>

namespace cuttle {

inline constexpr int kCompilerSocket = 3;  // Its descriptor in the compiler process.

enum class Operation : std::uint8_t {
  Compile,       // Source, BuildOptions, Target, the current directory -> Built.
  Link,          // Modules, BuildOptions, Target, the current directory -> Built.
  Generate,      // Module, kernel name, Target, Specialization -> KernelCode.
  InspectSpirV,  // IL -> SpecializationConstants.
  Print,         // Bitcode -> text.
};

struct BuildOptions {
  cl_program_binary_type output = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  std::string standard = "CL1.2";
  std::vector<std::string> clangArguments;
  bool standardIsChosen = false;  // By the program, rather than by default.
  bool uniformGroups = false;
  bool quiet = false;
  CodeOptions code;
};

// What a build found at a path that it tried.
struct FileUse {
  std::string path;
  std::optional<Digest> contents;  // Empty if there was nothing.
};

struct Built {
  std::optional<Module> module;  // Its digest is not set.
  std::string log;
  std::vector<FileUse> files;
  bool repeatable = true;  // False once the source has asked for the date or time.
};

}  // namespace cuttle
