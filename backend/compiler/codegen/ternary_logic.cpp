// The GPU computes any bitwise function of three words in one instruction. The assembler finds the
// simple ones, but takes two for a majority such as `(x & y) | (z & (x ^ y))`.

#include <llvm/ADT/SetVector.h>
#include <llvm/Transforms/Utils/Local.h>

#include <format>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

// lop3 names a function by its result for these operands.
constexpr std::array<std::uint8_t, 3> kOperandBits{0xF0, 0xCC, 0xAA};
constexpr unsigned kMostOperations = 8;

// The operations that serve only `root`, down to the values that they start from.
struct LogicTree {
  SmallVector<BinaryOperator*> operations;
  SmallSetVector<Value*, 4> inputs;
  unsigned inputUses = 0;
};

// Grows the tree by one input at a time, and returns its largest stage that has three inputs and
// uses one of them twice.
std::optional<LogicTree> findTernaryTree(BinaryOperator& root) {
  std::optional<LogicTree> found;
  LogicTree tree;
  for (BinaryOperator* next = &root; next != nullptr && tree.operations.size() < kMostOperations;) {
    tree.operations.push_back(next);
    if (tree.inputs.remove(next)) --tree.inputUses;
    for (Value* operand : make_filter_range(next->operand_values(), std::not_fn(isAllOnes))) {
      tree.inputs.insert(operand);
      ++tree.inputUses;
    }
    if (tree.inputs.size() == kOperandBits.size() && tree.inputUses > kOperandBits.size()) {
      found = tree;
    }
    const auto* inner = find_if(tree.inputs, [&](Value* input) {
      return asLogic(input) && input->hasOneUse() &&
             asLogic(input)->getParent() == root.getParent();
    });
    next = inner != tree.inputs.end() ? asLogic(*inner) : nullptr;
  }
  return found;
}

std::uint8_t truthTable(Value* value, const LogicTree& tree) {
  if (isAllOnes(value)) return 0xFF;
  if (const auto* input = find(tree.inputs, value); input != tree.inputs.end()) {
    return kOperandBits.at(input - tree.inputs.begin());
  }
  const BinaryOperator* operation = asLogic(value);
  const std::uint8_t left = truthTable(operation->getOperand(0), tree);
  const std::uint8_t right = truthTable(operation->getOperand(1), tree);
  switch (operation->getOpcode()) {
    case Instruction::And: return left & right;
    case Instruction::Or: return left | right;
    default: return left ^ right;
  }
}

Value* lookUp(Builder& builder, std::uint8_t table, ArrayRef<Value*> inputs) {
  const std::string text = std::format("lop3.b32 $0, $1, $2, $3, {};", table);
  const auto onWords = [&](ArrayRef<Value*> words) {
    return pureAssembly(builder, text, "=r,r,r,r", words);
  };
  Type* type = inputs.front()->getType();
  if (type->isIntegerTy(32)) return onWords(inputs);
  Type* pair = FixedVectorType::get(builder.getInt32Ty(), 2);
  const auto pairs =
      map_to_vector(inputs, [&](Value* input) { return builder.CreateBitCast(input, pair); });
  return builder.CreateBitCast(forEachLane(builder, pair, pairs, onWords), type);
}

}  // namespace

void mergeTernaryLogic(Function& function) {
  // Users come first, so that a tree is taken whole. Its inner operations are then left unused.
  SmallPtrSet<BinaryOperator*, 32> merged;
  SmallVector<WeakTrackingVH> replaced;
  for (const auto operations = collect<BinaryOperator>(function);
       BinaryOperator* root : reverse(operations)) {
    const bool isWord = root->getType()->isIntegerTy(32) || root->getType()->isIntegerTy(64);
    if (!isWord || !asLogic(root) || merged.contains(root)) continue;
    const std::optional<LogicTree> tree = findTernaryTree(*root);
    if (!tree) continue;
    Builder builder(root);
    root->replaceAllUsesWith(lookUp(builder, truthTable(root, *tree), tree->inputs.getArrayRef()));
    merged.insert_range(tree->operations);
    replaced.emplace_back(root);
  }
  RecursivelyDeleteTriviallyDeadInstructions(replaced);
}

}  // namespace cuttle::codegen
