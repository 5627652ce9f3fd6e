#pragma once

// Each family of instructions has a file, with its meanings and its decoders.

#include <optional>
#include <string_view>
#include <unordered_map>

#include "load/builder.h"

namespace cuttle::ptx {

class Instruction;
struct Operand;

using Decoder = void (*)(Instruction&);
using DecoderTable = std::unordered_map<std::string_view, Decoder>;

void addArithmetic(DecoderTable& table);
void addAtomics(DecoderTable& table);
void addBitwise(DecoderTable& table);
void addCollectives(DecoderTable& table);
void addComparisons(DecoderTable& table);
void addControlFlow(DecoderTable& table);
void addConversions(DecoderTable& table);
void addMemoryAccesses(DecoderTable& table);
void addMoves(DecoderTable& table);
void addSurfaces(DecoderTable& table);
void addTextures(DecoderTable& table);
void addVideo(DecoderTable& table);

// Steps that end a basic block.
void runJump(Warp& warp, const Step& step);
void runBranch(Warp& warp, const Step& step);
void runIndexedBranch(Warp& warp, const Step& step);
void runReturn(Warp& warp, const Step& step);

// Pieces that several families use.
enum class Logic : U8 { And, Or, Xor };
Value combined(Instruction& in, Logic logic, Value a, Value b);
Operation copyOperation(Row row);
Value inverse(Instruction& in, Value predicate);
Value resized(Instruction& in, Value value, Row row, bool isSigned);
Value extractField(Instruction& in, Value value, U32 position, U32 bits);
Value insertField(Instruction& in, Value into, Value field, U32 position);  // Where it has zeros.
// The value of a special register, or the address of a variable or function in its own space.
std::optional<Value> readNamed(Instruction& in, const Operand& operand);

}  // namespace cuttle::ptx
