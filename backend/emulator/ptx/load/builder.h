#pragma once

// Collects a function's steps in basic blocks, and lays them out for the interpreter.

#include <initializer_list>
#include <unordered_map>
#include <vector>

#include "program.h"

namespace cuttle::ptx {

struct Value {
  Slot slot = kZeroSlot;
  Row row = Row::Narrow;
};

// A handler, with the kind of row that it writes.
struct Operation {
  Handler run = nullptr;
  Row result = Row::Narrow;
};

using BlockId = U32;

// Its last step leaves it, for one of the successors if there are any.
struct BasicBlock {
  std::vector<Step> steps;
  std::vector<BlockId> successors;
  bool indexed = false;  // The successors are a table.
};

class ConstantPool {
 public:
  explicit ConstantPool(Program& program) : rows_(program.constants) {}
  Value constant(Row row, U64 bits);

 private:
  AlignedBytes<64>& rows_;
  std::array<std::unordered_map<U64, Slot>, 3> known_;
};

class Builder {
 public:
  Builder(Function& function, ConstantPool& constants)
      : function_(function), constants_(constants) {}

  [[nodiscard]] Function& function() const { return function_; }
  void setLine(U32 line) { line_ = line; }

  Value constant(Row row, U64 bits) { return constants_.constant(row, bits); }
  Value newRegister(Row row);
  Value carryFlag();

  void perform(Handler run, std::initializer_list<Value> inputs = {}, U64 immediate = 0);
  Value apply(Operation operation, std::initializer_list<Value> inputs = {}, U64 immediate = 0);
  // If the value is the last step's result, that step writes the target instead, so the value is
  // used up.
  void copy(Value target, Value value);

  BlockId newBlock();
  void enter(BlockId block);  // The block before falls through to it.
  void jump(BlockId target);
  void branch(Value condition, BlockId ifTrue, BlockId ifFalse);
  void branchIndexed(Value index, const std::vector<BlockId>& targets);
  void leave(Handler run);  // Ends the block with a step that has no successor.
  void forward(BlockId from, BlockId to);

  void finish();

 private:
  void endBlock(std::vector<BlockId> successors);
  void spend(std::size_t steps);

  Function& function_;
  ConstantPool& constants_;
  std::vector<BasicBlock> blocks_{1};
  std::vector<Row> registers_;
  std::optional<Value> carry_;
  BlockId current_ = 0;
  Slot lastTemporary_ = kZeroSlot;
  std::size_t size_ = 0;
  U32 line_ = 0;
};

// The blocks that can be reached, ordered so that running the earliest lanes first makes a warp
// reconverge: each block comes before those that it leads to, and a loop before its exits.
std::vector<BlockId> orderBlocks(std::vector<BasicBlock>& blocks);

// Replaces registers' numbers by offsets, sharing rows so that a frame stays in the host's cache.
// Returns the frame's size.
U32 allocateRows(std::vector<BasicBlock>& blocks, const std::vector<BlockId>& order,
                 const std::vector<Row>& registers);

}  // namespace cuttle::ptx
