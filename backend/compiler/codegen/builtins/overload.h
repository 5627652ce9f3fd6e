#pragma once

// Most of OpenCL C's overloads follow from their names and types by a rule. Those are not stored:
// an emitter writes the one that a kernel asks for.

#include <llvm/IR/IRBuilder.h>

#include <functional>

#include "codegen/builtin_library.h"
#include "codegen/builtins/signature.h"

namespace cuttle::builtins {

inline constexpr unsigned kGlobalSpace = 1;
inline constexpr unsigned kLocalSpace = 3;
inline constexpr unsigned kGenericSpace = 4;

class Overload;
// Writes the body and gives the result, or null for void.
using Emitter = std::function<llvm::Value*(Overload&)>;

// A declared built-in, while its body is being written.
class Overload : public llvm::IRBuilder<> {
 public:
  // Throws if the function's type does not fit its signature.
  static void define(llvm::Function& function, const Signature& signature,
                     const BuiltinOptions& options, const Emitter& emitter);

  [[nodiscard]] llvm::Value* argument(unsigned index) const { return function.getArg(index); }
  [[nodiscard]] const ValueType& parameter(unsigned index) const {
    return signature.parameters[index];
  }
  llvm::Type* elementType(const ValueType& type);
  // The element type itself for a width of 1.
  static llvm::Type* vectorOf(llvm::Type* element, unsigned width);

  // A scalar stands for every lane.
  llvm::Value* lane(llvm::Value* value, unsigned index);
  // A vector of these lanes, or the scalar if there is one.
  llvm::Value* gather(unsigned width, llvm::function_ref<llvm::Value*(unsigned)> laneAt);

  // Calls another built-in or an intrinsic. Pointers are passed as they are.
  llvm::Value* call(const llvm::Twine& symbol, llvm::Type* result,
                    llvm::ArrayRef<llvm::Value*> arguments);
  llvm::Value* assembly(const llvm::Twine& text, const llvm::Twine& constraints, llvm::Type* result,
                        llvm::ArrayRef<llvm::Value*> arguments);
  llvm::Value* toGeneric(llvm::Value* pointer);
  llvm::BasicBlock* newBlock();

  // Throws unless the program declared the function as OpenCL C does.
  void require(bool isAsSpecified) const;

  llvm::Function& function;
  const Signature& signature;
  const BuiltinOptions& options;

 private:
  Overload(llvm::Function& function, const Signature& signature, const BuiltinOptions& options);
};

// Removes the vector width, if any, from the front of a name's rest, and gives it or 1.
unsigned consumeWidth(llvm::StringRef& text);

// Each gives the emitter for a signature, or none if it is not of that family.
Emitter conversionEmitter(const Signature& signature);
Emitter vectorDataEmitter(const Signature& signature);
Emitter selectionEmitter(const Signature& signature);
Emitter asyncCopyEmitter(const Signature& signature);
Emitter atomicEmitter(const Signature& signature);
// A stored overload, for other address spaces or lane by lane.
Emitter adapterEmitter(const Signature& signature);

}  // namespace cuttle::builtins
