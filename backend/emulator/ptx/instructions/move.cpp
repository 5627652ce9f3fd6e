// Moves, special registers and the addresses of things.

#include <chrono>

#include "instructions/lanes.h"
#include "instructions/memory.h"
#include "run/block.h"

namespace cuttle::ptx {
namespace {
namespace uniform {

// clang-format off
U32 blockSize(Warp& warp, U64 axis) { return warp.grid.launch.block[axis]; }
U32 blockId(Warp& warp, U64 axis) { return warp.block.id[axis]; }
U32 gridSize(Warp& warp, U64 axis) { return warp.grid.launch.grid[axis]; }
U32 warpId(Warp& warp, U64 /*axis*/) { return warp.number; }
U32 multiprocessor(Warp& warp, U64 /*axis*/) { return warp.block.multiprocessor; }
U32 multiprocessors(Warp& warp, U64 /*axis*/) { return warp.grid.launch.multiprocessors; }
U32 dynamicShared(Warp& warp, U64 /*axis*/) { return warp.grid.launch.dynamicSharedBytes; }
U32 totalShared(Warp& warp, U64 /*axis*/) { return warp.grid.sharedBytes; }
U64 globalAddress(Warp& warp, U64 offset) { return warp.grid.program.variablesAddress() + offset; }
U64 localAddress(Warp& warp, U64 offset) { return kLocalStart + warp.frame->localBase + offset; }
// clang-format on

// The emulated clock runs at 1 GHz.
template <typename T, U32 Shift = 0>
T nanoseconds(Warp& warp, U64 /*axis*/) {
  warp.poll();
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count() >>
         Shift;
}

// The immediate has the variable's number and, above it, an offset.
U64 sharedAddress(Warp& warp, U64 immediate) {
  const Function& kernel = warp.grid.kernel;
  const auto found = kernel.sharedOffsets.find(static_cast<U32>(immediate));
  const U64 start =
      found != kernel.sharedOffsets.end() ? found->second : kernel.dynamicSharedOffset;
  return warp.grid.program.sharedStart() + start + (static_cast<S64>(immediate) >> 32);
}

}  // namespace uniform

template <auto Query, typename T = std::invoke_result_t<decltype(Query), Warp&, U64>>
constexpr Operation broadcast{[](Warp& warp, const Step& step) {
                                const T value = Query(warp, step.immediate);
                                writeAllLanes<T>(warp, step,
                                                 [value](std::size_t) { return value; });
                              },
                              typeOf<T>.row()};

void runThreadId(Warp& warp, const Step& step) {
  const U32* ids = &warp.grid.threadIds[(step.immediate * warp.grid.warps + warp.number) * kLanes];
  writeAllLanes<U32>(warp, step, [ids](std::size_t lane) { return ids[lane]; });
}

void runLaneId(Warp& warp, const Step& step) {
  writeAllLanes<U32>(warp, step, [](U32 lane) { return lane; });
}

// The immediate has a bit for each of: lower lanes, this lane, higher lanes.
void runLaneMask(Warp& warp, const Step& step) {
  const auto keep = [&](U32 bit, Mask lanes) { return (step.immediate & bit) != 0 ? lanes : 0; };
  writeActiveLanes<U32>(warp, step, [&](unsigned lane) {
    const Mask own = laneBit(lane);
    return keep(1, own - 1) | keep(2, own) | keep(4, ~(own | (own - 1)));
  });
}

struct SpecialRegister {
  std::string_view name;
  Operation operation;
  U64 immediate = 0;
  bool hasAxes = false;
};

constexpr SpecialRegister kSpecialRegisters[] = {
    {"%tid", {runThreadId}, 0, true},
    {"%ntid", broadcast<uniform::blockSize>, 0, true},
    {"%ctaid", broadcast<uniform::blockId>, 0, true},
    {"%nctaid", broadcast<uniform::gridSize>, 0, true},
    {"%laneid", {runLaneId}},
    {"%warpid", broadcast<uniform::warpId>},
    {"%smid", broadcast<uniform::multiprocessor>},
    {"%nsmid", broadcast<uniform::multiprocessors>},
    {"%dynamic_smem_size", broadcast<uniform::dynamicShared>},
    {"%total_smem_size", broadcast<uniform::totalShared>},
    {"%lanemask_lt", {runLaneMask}, 1},
    {"%lanemask_eq", {runLaneMask}, 2},
    {"%lanemask_le", {runLaneMask}, 3},
    {"%lanemask_gt", {runLaneMask}, 4},
    {"%lanemask_ge", {runLaneMask}, 6},
    {"%clock", broadcast<uniform::nanoseconds<U32>>},
    {"%clock_hi", broadcast<uniform::nanoseconds<U32, 32>>},
    {"%clock64", broadcast<uniform::nanoseconds<U64>>},
    {"%globaltimer", broadcast<uniform::nanoseconds<U64>>},
    {"%globaltimer_lo", broadcast<uniform::nanoseconds<U32>>},
    {"%globaltimer_hi", broadcast<uniform::nanoseconds<U32, 32>>}};

std::optional<Value> readSpecial(Instruction& in, const Operand& operand) {
  if (operand.name == "%nwarpid") return in.constant(64);
  for (const SpecialRegister& special : kSpecialRegisters) {
    if (special.name != operand.name) continue;
    if (!special.hasAxes) return in.apply(special.operation, {}, special.immediate);
    const std::size_t axis = std::string_view("xyz").find(operand.selector);
    if (operand.selector.size() != 1 || axis == std::string_view::npos)
      in.fail("needs .x, .y or .z");
    return in.apply(special.operation, {}, axis);
  }
  return std::nullopt;
}

Value addressOfVariable(Instruction& in, const Symbol& symbol, U64 offset) {
  if (symbol.inFrame) return in.apply(broadcast<uniform::localAddress>, {}, symbol.place + offset);
  if (symbol.space == Space::Global)
    return in.apply(broadcast<uniform::globalAddress>, {}, symbol.place + offset);
  if (symbol.space != Space::Shared) return in.builder.constant(Row::Wide, symbol.place + offset);
  in.builder.function().sharedVariables.push_back(symbol.place);
  return in.apply(broadcast<uniform::sharedAddress>, {}, offset << 32 | symbol.place);
}

U32 upperHalf(U64 pair) { return pair >> 32; }
U64 paired(U32 low, U32 high) { return U64{high} << 32 | low; }

void decodeUnpacking(Instruction& in, Type type, Type part, const std::vector<Operand>& parts) {
  const Value whole = in.read(1, type);
  for (U32 index = 0; index < parts.size(); ++index) {
    const U32 position = index * part.bits;
    if (parts[index].name == "_") continue;
    Value value = whole;
    if (part.bits < 32) {
      value = extractField(in, whole, position, part.bits);
    } else if (index == 1) {
      value = in.apply(vectorised<upperHalf>, {whole});
    }
    in.write(parts[index], resized(in, value, Row::Narrow, false), part);
  }
}

Value packed(Instruction& in, Type part, std::span<const Operand> parts) {
  if (parts.size() == 1) return in.read(parts[0], part);
  const std::size_t half = parts.size() / 2;
  const U32 bits = half * part.bits;
  const Value low = packed(in, part, parts.first(half));
  const Value high = packed(in, part, parts.last(half));
  if (bits == 32) return in.apply(vectorised<paired>, {low, high});
  return insertField(in, extractField(in, low, 0, bits), high, bits);
}

void decodePacking(Instruction& in, Type type, const Operand& list) {
  const std::size_t count = list.parts.size();
  if ((count != 2 && count != 4) || type.bits < 8 * count)
    in.fail("has a vector of the wrong length");
  const Type part{Kind::Bits, static_cast<U8>(type.bits / count)};
  if (&list == &in.operand(0)) {
    decodeUnpacking(in, type, part, list.parts);
  } else {
    in.writeResult(packed(in, part, list.parts), type);
  }
}

void decodeMove(Instruction& in) {
  const Type type = in.takeType();
  const U32 count = in.takeVectorLength();
  const Operand& target = in.operand(0);
  const Operand& source = in.operand(1);
  const Operand& list = target.form == Operand::Form::List ? target : source;
  if (count > 1) {
    std::vector<Value> values;
    for (const Operand& element : in.elements(source, count)) {
      values.push_back(in.apply(copyOperation(type.row()), {in.read(element, type)}));
    }
    for (U32 index = 0; index < count; ++index)
      in.write(in.elements(target, count)[index], values[index], type);
  } else if (list.form != Operand::Form::List) {
    in.writeResult(in.read(source, type), type);
  } else {
    decodePacking(in, type, list);
  }
}

// The immediate has the space and, above it, whether the window is added or taken away.
void runWindow(Warp& warp, const Step& step) {
  const U64 window = windowOf(static_cast<Space>(step.immediate), warp.grid.program);
  const U64 change = step.immediate >> 8 != 0 ? -window : window;
  const Input<U64> addresses(warp, step, 0);
  writeAllLanes<U64>(warp, step, [=](std::size_t lane) { return addresses[lane] + change; });
}

void decodeAddressConversion(Instruction& in) {
  const bool fromGeneric = in.take("to");
  const Space space = in.takeSpace();
  if (in.takeType() != typeOf<U64> || space == Space::Generic) in.unknown();
  Value address = in.read(1, typeOf<U64>);
  if (space != Space::Global) {
    address = in.apply({runWindow, Row::Wide}, {address},
                       static_cast<U64>(space) | U64{fromGeneric} << 8);
  }
  in.writeResult(address, typeOf<U64>);
}

void runSpaceTest(Warp& warp, const Step& step) {
  const auto space = static_cast<Space>(step.immediate);
  const Input<U64> addresses(warp, step, 0);
  // As on the GPU, constants and parameters lie within the global window.
  const U64 begin = space == Space::Global ? kSharedWindow : windowOf(space, warp.grid.program);
  const U64 bytes = space == Space::Global     ? 2 * kWindowBytes
                    : space == Space::Constant ? warp.grid.program.variables.size()
                                               : kWindowBytes;
  writeAllLanes<bool>(warp, step, [=](std::size_t lane) {
    return (addresses[lane] - begin < bytes) != (space == Space::Global);
  });
}

void decodeSpaceTest(Instruction& in) {
  const Space space = in.takeSpace();
  if (space == Space::Generic) in.unknown();
  in.writeResult(
      in.apply({runSpaceTest, Row::Predicate}, {in.read(1, typeOf<U64>)}, static_cast<U64>(space)),
      typeOf<bool>);
}

template <typename T>
T unchanged(T value) {
  return value;
}

void runCopyPredicate(Warp& warp, const Step& step) {
  warp.setPredicate(step.result, warp.predicate(step.inputs[0]));
}

template <typename T>
void blendCells(T* target, const T* source, T mask) {
#pragma omp simd
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    const T taken = (mask & kLaneBits<T>[lane]) != 0 ? ~T{0} : 0;
    target[lane] = (source[lane] & taken) | (target[lane] & ~taken);
  }
}

}  // namespace

void blend(U32* target, const U32* source, Mask mask) { blendCells(target, source, mask); }
void blend(U64* target, const U64* source, Mask mask) { blendCells<U64>(target, source, mask); }

Operation copyOperation(Row row) {
  if (row == Row::Predicate) return {runCopyPredicate, row};
  return row == Row::Wide ? vectorised<unchanged<U64>> : vectorised<unchanged<U32>>;
}

std::optional<Value> readNamed(Instruction& in, const Operand& operand) {
  if (operand.form != Operand::Form::Name) return std::nullopt;
  const Symbol* symbol = operand.symbol;
  if (symbol == nullptr) return readSpecial(in, operand);
  if (symbol->role == Symbol::Role::Variable)
    return addressOfVariable(in, *symbol, operand.number.bits);
  if (symbol->role != Symbol::Role::Function) return std::nullopt;
  in.program.functions[symbol->place].addressTaken = true;
  return in.builder.constant(Row::Wide, kFunctionWindow + symbol->place);
}

void addMoves(DecoderTable& table) {
  table["mov"] = decodeMove;
  table["cvta"] = decodeAddressConversion;
  table["isspacep"] = decodeSpaceTest;
}

}  // namespace cuttle::ptx
