// Branches, calls, the stack, and the ends of threads.

#include <format>

#include "instructions/lanes.h"

namespace cuttle::ptx {
namespace {

// Visits each group of active lanes that agree on a value.
template <typename T, typename Visit>
void forEachValue(Warp& warp, const Step& step, Visit visit) {
  const Input<T> values(warp, step, 0);
  while (warp.active != 0) {
    const T value = values[firstLane(warp.active)];
    Mask lanes = 0;
    forLanes(warp.active,
             [&](unsigned lane) { lanes |= values[lane] == value ? laneBit(lane) : 0; });
    visit(value, lanes);
  }
  warp.reschedule();
}

void runCall(Warp& warp, const Step& step) {
  const auto& functions = warp.grid.program.functions;
  const Signature& call = warp.frame->function->calls[step.immediate >> 1];
  const bool indirect = (step.immediate & 1) != 0;
  forEachValue<U64>(warp, step, [&](U64 address, Mask lanes) {
    const U64 index = address - kFunctionWindow;
    if (index >= functions.size() || (indirect && !functions[index].addressTaken)) {
      warp.fault(FaultKind::IllegalInstruction, firstLane(lanes), "It calls what is no function.");
    }
    warp.call(lanes, functions[index], call);
  });
}

void runExit(Warp& warp, const Step& /*step*/) { warp.exit(); }

void runTrap(Warp& warp, const Step& /*step*/) {
  warp.fault(FaultKind::Trap, firstLane(warp.active), "It has trapped.");
}

// A frame's lanes share the top of their stacks, so each gets what the greediest asks for.
void runAllocate(Warp& warp, const Step& step) {
  const Input<U64> sizes(warp, step, 0);
  U64 bytes = 0;
  forLanes(warp.active,
           [&](unsigned lane) { bytes = larger(bytes, smaller(sizes[lane], kWindowBytes)); });
  const U64 start = alignUp(warp.frame->localTop, step.immediate);
  warp.growStack(*warp.frame, start + bytes);
  writeActiveLanes<U64>(warp, step, [&](unsigned) { return kLocalStart + start; });
}

void runStackSave(Warp& warp, const Step& step) {
  writeActiveLanes<U64>(warp, step, [&](unsigned) { return kLocalStart + warp.frame->localTop; });
}

void runStackRestore(Warp& warp, const Step& step) {
  if (!warp.whole) return;
  const Input<U64> saved(warp, step, 0);
  U64 top = warp.frame->localBase + warp.frame->function->localBytes;
  forLanes(warp.active, [&](unsigned lane) { top = larger(top, saved[lane] - kLocalStart); });
  warp.growStack(*warp.frame, top);
}

Value readStackValue(Instruction& in, std::size_t index, Type type) {
  return resized(in, in.read(index, type), Row::Wide, false);
}

void decodeAllocate(Instruction& in) {
  const Type type = in.takeType();
  const U64 alignment = in.operandCount() > 2 ? larger<U64>(in.readInteger(2), 8) : 8;
  if (!std::has_single_bit(alignment) || alignment > kMaxAlignment) in.fail("has a bad alignment");
  in.builder.function().allocates = true;
  const Value address =
      in.apply({runAllocate, Row::Wide}, {readStackValue(in, 1, type)}, alignment);
  in.writeResult(resized(in, address, type.row(), false), type);
}

void decodeStackSave(Instruction& in) {
  const Type type = in.takeType();
  in.writeResult(resized(in, in.apply({runStackSave, Row::Wide}), type.row(), false), type);
}

std::vector<Parameter> callParameters(Instruction& in, const Operand& list) {
  std::vector<Parameter> places;
  for (const Operand& part : list.parts) {
    if (part.symbol == nullptr || !part.symbol->inFrame) in.fail("needs .param variables");
    places.push_back({static_cast<U32>(part.symbol->place), static_cast<U32>(part.symbol->bytes)});
  }
  return places;
}

void decodeCall(Instruction& in) {
  in.take("uni");
  std::size_t next = 0;
  const auto takeList = [&] {
    const bool present = next < in.operandCount() && in.operand(next).form == Operand::Form::List;
    return present ? callParameters(in, in.operand(next++)) : std::vector<Parameter>{};
  };
  Signature call{.results = takeList()};
  const Operand& callee = in.operand(next++);
  call.parameters = takeList();

  Function& function = in.builder.function();
  const bool indirect = callee.form == Operand::Form::Register;
  Value address;
  if (indirect) {
    in.operand(next);  // The prototype: the call is checked against its target when it runs.
    address = in.read(callee, typeOf<U64>);
    function.callsIndirectly = true;
  } else {
    if (callee.symbol == nullptr || callee.symbol->role != Symbol::Role::Function) {
      in.fail(std::format("names '{}', which is not a function", callee.name));
    }
    address = in.builder.constant(Row::Wide, kFunctionWindow + callee.symbol->place);
    function.callees.push_back(callee.symbol->place);
  }
  in.builder.perform(runCall, {address}, function.calls.size() << 1 | U64{indirect});
  function.calls.push_back(std::move(call));
}

void decodeBranch(Instruction& in) {
  in.take("uni");
  if (in.operand(0).name.empty()) in.fail("needs a label");
  in.builder.jump(in.symbols.label(in.operand(0).name));
}

void decodeIndexedBranch(Instruction& in) {
  in.requireOneOf({"idx"});
  in.take("uni");
  const Symbol* table = in.operand(1).symbol;
  if (table == nullptr || table->role != Symbol::Role::BranchTable)
    in.fail("needs a list of targets");
  in.builder.branchIndexed(in.read(0, typeOf<U32>), in.symbols.branchTables[table->place]);
}

}  // namespace

void runJump(Warp& warp, const Step& step) { warp.jump(step.immediate); }

void runBranch(Warp& warp, const Step& step) {
  const Mask taken = warp.predicate(step.inputs[0]) & warp.active;
  const U32 ifTrue = step.immediate;
  const U32 ifFalse = step.immediate >> 32;
  if (taken == 0 || taken == warp.active) return warp.jump(taken != 0 ? ifTrue : ifFalse);
  warp.divert(ifTrue > ifFalse ? taken : warp.active & ~taken, larger(ifTrue, ifFalse));
  warp.jump(smaller(ifTrue, ifFalse));
}

void runIndexedBranch(Warp& warp, const Step& step) {
  const U32* targets = &warp.frame->function->branchTables[static_cast<U32>(step.immediate)];
  forEachValue<U32>(warp, step, [&](U32 index, Mask lanes) {
    if (index >= step.immediate >> 32) {
      warp.fault(FaultKind::IllegalInstruction, firstLane(lanes), "Its branch index is too large.");
    }
    warp.divert(lanes, targets[index]);
  });
}

void runReturn(Warp& warp, const Step& /*step*/) { warp.returnToCaller(); }

void addControlFlow(DecoderTable& table) {
  table["bra"] = decodeBranch;
  table["brx"] = decodeIndexedBranch;
  table["call"] = decodeCall;
  table["alloca"] = decodeAllocate;
  table["stacksave"] = decodeStackSave;
  table["stackrestore"] = [](Instruction& in) {
    in.builder.perform(runStackRestore, {readStackValue(in, 0, in.takeType())});
  };
  table["ret"] = [](Instruction& in) {
    in.take("uni");
    in.builder.leave(runReturn);
  };
  table["exit"] = [](Instruction& in) { in.builder.leave(runExit); };
  table["trap"] = table["brkpt"] = [](Instruction& in) { in.builder.leave(runTrap); };
  table["nanosleep"] = [](Instruction& in) {
    in.read(0, in.takeType());
    in.builder.perform([](Warp& warp, const Step& /*step*/) { warp.poll(); });
  };
  // Grids do not overlap, so there is nothing to wait for or to allow.
  table["griddepcontrol"] = [](Instruction& in) { in.requireOneOf({"wait", "launch_dependents"}); };
}

}  // namespace cuttle::ptx
