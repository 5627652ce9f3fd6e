#include "codegen/launch.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

using CallLowering = function_ref<Value*(Builder&, CallInst&)>;

void lowerBuiltinCalls(llvm::Module& module, StringRef name, StringRef parameters,
                       CallLowering lower) {
  const std::string symbol = ("_Z" + Twine(name.size()) + name + parameters).str();
  Function* builtin = module.getFunction(symbol);
  if (builtin == nullptr || !builtin->isDeclaration()) return;
  for (CallInst* call : callsTo(module, symbol)) {
    Builder builder(call);
    replaceInstruction(call, builder.CreateZExtOrTrunc(lower(builder, *call), call->getType()));
  }
}

Value* queryAnyDimension(Builder& builder, Query query, Value* dimension) {
  const bool isSize = is_contained(
      {Query::GlobalSize, Query::LocalSize, Query::EnqueuedLocalSize, Query::GroupCount}, query);
  Value* result = builder.getInt64(isSize ? 1 : 0);
  for (const unsigned candidate : seq(kDimensions)) {
    Value* matches = builder.CreateICmpEQ(dimension, builder.getInt32(candidate));
    if (matches == builder.getFalse()) continue;
    Value* answer = makeQuery(builder, query, candidate);
    result = matches == builder.getTrue() ? answer : builder.CreateSelect(matches, answer, result);
  }
  return result;
}

Value* linearId(Builder& builder, Query id, Query size) {
  Value* result = builder.getInt64(0);
  for (const unsigned dimension : reverse(seq(kDimensions))) {
    Value* position = makeQuery(builder, id, dimension);
    if (id == Query::GlobalId) {
      position = builder.CreateSub(position, makeQuery(builder, Query::GlobalOffset, dimension));
    }
    Value* outer = builder.CreateMul(result, makeQuery(builder, size, dimension));
    result = builder.CreateAdd(outer, position);
  }
  return result;
}

}  // namespace

void lowerWorkItemCalls(llvm::Module& module, const KernelInfo& info) {
  for (const auto& entry : kQueryFunctions) {
    lowerBuiltinCalls(module, entry.second, "j", [&](Builder& builder, CallInst& call) {
      return queryAnyDimension(builder, entry.first, call.getArgOperand(0));
    });
  }
  lowerBuiltinCalls(module, "get_work_dim", "v", [&](Builder& builder, CallInst&) {
    return atMost(readHeader(builder, info, 32, offsetof(LaunchHeader, dimensions)), kDimensions);
  });
  lowerBuiltinCalls(module, "get_global_linear_id", "v", [](Builder& builder, CallInst&) {
    return linearId(builder, Query::GlobalId, Query::GlobalSize);
  });
  lowerBuiltinCalls(module, "get_local_linear_id", "v", [](Builder& builder, CallInst&) {
    return linearId(builder, Query::LocalId, Query::LocalSize);
  });
}

}  // namespace cuttle::codegen
