#include "load/builder.h"

#include <algorithm>
#include <cstring>

#include "instructions/families.h"
#include "load/lexer.h"

namespace cuttle::ptx {
namespace {

// These keep every offset within a Slot.
constexpr std::size_t kMaxFunctionSize = 12'000'000;
constexpr std::size_t kMaxConstantBytes = 1UZ << 30;

}  // namespace

Value ConstantPool::constant(Row row, U64 bits) {
  if (row == Row::Predicate) return {constant(Row::Narrow, bits != 0 ? kAllLanes : 0).slot, row};
  if (row == Row::Narrow) bits = static_cast<U32>(bits);
  if (bits == 0) return {kZeroSlot, row};
  const std::size_t start = rows_.size();
  const auto [place, added] = known_[static_cast<int>(row)].try_emplace(bits, start + 1);
  if (added) {
    if (start > kMaxConstantBytes) throw ParseError("The PTX has too many different constants.");
    const U64 pattern = row == Row::Wide ? bits : bits << 32 | bits;
    rows_.resize(start + rowBytes(row));
    for (std::size_t at = start; at < rows_.size(); at += sizeof pattern) {
      std::memcpy(&rows_[at], &pattern, sizeof pattern);
    }
  }
  return {place->second, row};
}

void Builder::spend(std::size_t steps) {
  size_ += steps;
  if (size_ > kMaxFunctionSize) failAtLine(line_, "The function is too large.");
}

Value Builder::newRegister(Row row) {
  spend(1);
  registers_.push_back(row);
  return {static_cast<Slot>((registers_.size() - 1) * 2), row};
}

Value Builder::carryFlag() {
  if (!carry_) carry_ = newRegister(Row::Narrow);
  return *carry_;
}

void Builder::perform(Handler run, std::initializer_list<Value> inputs, U64 immediate) {
  spend(1);
  Step step{.run = run, .line = line_, .immediate = immediate};
  std::ranges::transform(inputs, step.inputs.begin(), &Value::slot);
  blocks_[current_].steps.push_back(step);
  lastTemporary_ = kZeroSlot;
}

Value Builder::apply(Operation operation, std::initializer_list<Value> inputs, U64 immediate) {
  perform(operation.run, inputs, immediate);
  const Value result = newRegister(operation.result);
  lastTemporary_ = blocks_[current_].steps.back().result = result.slot;
  return result;
}

void Builder::copy(Value target, Value value) {
  if (isConstant(value.slot) || value.slot != lastTemporary_) {
    perform(copyOperation(target.row).run, {value});
  }
  blocks_[current_].steps.back().result = target.slot;
  lastTemporary_ = kZeroSlot;
}

BlockId Builder::newBlock() {
  blocks_.emplace_back();
  return blocks_.size() - 1;
}

void Builder::endBlock(std::vector<BlockId> successors) {
  spend(successors.size());
  blocks_[current_].successors = std::move(successors);
  current_ = newBlock();
}

void Builder::enter(BlockId block) {
  jump(block);
  current_ = block;
}

void Builder::jump(BlockId target) {
  perform(runJump);
  endBlock({target});
}

void Builder::branch(Value condition, BlockId ifTrue, BlockId ifFalse) {
  perform(runBranch, {condition});
  endBlock({ifTrue, ifFalse});
}

void Builder::branchIndexed(Value index, const std::vector<BlockId>& targets) {
  perform(runIndexedBranch, {index});
  blocks_[current_].indexed = true;
  endBlock(targets);
}

void Builder::leave(Handler run) {
  perform(run);
  endBlock({});
}

void Builder::forward(BlockId from, BlockId to) {
  blocks_[from] = {{Step{.run = runJump, .line = line_}}, {to}};
}

void Builder::finish() {
  leave(runReturn);
  const std::vector<BlockId> order = orderBlocks(blocks_);
  function_.registerBytes = allocateRows(blocks_, order, registers_);

  std::vector<U32> starts(blocks_.size());
  U32 length = 0;
  for (const BlockId id : order) {
    starts[id] = length;
    length += blocks_[id].steps.size();
  }
  function_.code.reserve(length);
  for (const BlockId id : order) {
    BasicBlock& block = blocks_[id];
    U64& immediate = block.steps.back().immediate;
    if (block.indexed) {
      immediate = function_.branchTables.size() | block.successors.size() << 32;
      for (const BlockId target : block.successors)
        function_.branchTables.push_back(starts[target]);
    } else if (!block.successors.empty()) {
      immediate = starts[block.successors.front()] | U64{starts[block.successors.back()]} << 32;
    }
    function_.code.append_range(block.steps);
  }
}

}  // namespace cuttle::ptx
