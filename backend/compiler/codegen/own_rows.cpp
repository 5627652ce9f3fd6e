// Where each work-item keeps a table in its own row of a local array, as in `table[lid][i]`, the
// reads of a warp collide in the memory's banks. Interleaving the rows gives each item one bank.

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/Regex.h>

#include <map>

#include "codegen/linear_address.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

constexpr std::uint32_t kBanks = 32;
constexpr std::uint32_t kWordBytes = 4;

// Of the word `address` in the row of work-item `item`.
struct RowAccess {
  Instruction* instruction;
  Value* item;
  LinearAddress address;
};

struct OwnRows {
  std::uint32_t count;
  SmallVector<RowAccess> accesses;
};

// False if anything but loads and stores of whole words uses the pointer.
bool findWordAccesses(Value* pointer, Function& kernel, SmallVector<Instruction*>& found) {
  return all_of(pointer->uses(), [&](Use& use) {
    User* user = use.getUser();
    if (isa<GEPOperator>(user)) return findWordAccesses(user, kernel, found);
    auto* access = dyn_cast<Instruction>(user);
    if (!isa<LoadInst, StoreInst>(user) || &use != &pointerOperand(*access) ||
        access->getFunction() != &kernel || getLoadStoreAlignment(access) < kWordBytes ||
        kernel.getDataLayout().getTypeStoreSize(getLoadStoreType(access)) != kWordBytes) {
      return false;
    }
    found.push_back(access);
    return true;
  });
}

// As LinearAddress reads a term: sign-extended or cut to 32 bits.
ConstantRange rangeOfTerm(Value* term, ScalarEvolution& evolution) {
  static const Regex kField(R"(^ *bfe\.u32 +\$0, *\$1, *[0-9]+, *([1-9][0-9]?) *; *$)");
  const auto* call = dyn_cast<CallInst>(term);
  SmallVector<StringRef> parts;
  unsigned bits = 0;
  if (call != nullptr && term->getType()->isIntegerTy(32) &&
      kField.match(assemblyText(*call), &parts) && to_integer(parts[1], bits) && bits < 32) {
    return {APInt(32, 0), APInt::getOneBitSet(32, bits)};
  }
  return evolution.getUnsignedRange(evolution.getSCEV(term)).sextOrTrunc(32);
}

std::optional<RowAccess> asRowAccess(Instruction& access, std::uint32_t rowBytes,
                                     ScalarEvolution& evolution) {
  using namespace PatternMatch;
  LinearAddress address = linearize(getLoadStorePointerOperand(&access), access.getDataLayout());
  const auto* row = find_if(address.terms, [&](const auto& term) {
    return match(term.first, m_Intrinsic<Intrinsic::nvvm_read_ptx_sreg_tid_x>()) &&
           term.second * address.unit == rowBytes;
  });
  if (row == address.terms.end() || !isa<GlobalVariable>(address.base)) return std::nullopt;
  Value* item = row->first;
  address.terms.erase(item);

  // Programs do index past a row's end, so the proof cannot rest on the array's type.
  ConstantRange bytes(APInt(32, static_cast<std::uint32_t>(address.constantBytes())));
  for (const auto& [term, coefficient] : address.terms) {
    if (coefficient * address.unit % kWordBytes != 0) return std::nullopt;
    bytes = bytes.add(rangeOfTerm(term, evolution).multiply(APInt(32, coefficient * address.unit)));
  }
  if (bytes.getUnsignedMax().uge(rowBytes) || address.constantBytes() % kWordBytes != 0) {
    return std::nullopt;
  }
  return RowAccess{&access, item, std::move(address)};
}

// Arrays by the bytes of a row. Rows of other lengths have been padded to spread over the banks.
std::map<std::uint32_t, SmallVector<OwnRows>> findOwnRows(Function& kernel,
                                                          FunctionAnalysisManager& analyses) {
  std::map<std::uint32_t, SmallVector<OwnRows>> found;
  for (GlobalVariable& array : kernel.getParent()->globals()) {
    const auto* type = dyn_cast<ArrayType>(array.getValueType());
    if (array.getAddressSpace() != kSharedSpace || type == nullptr) continue;
    const auto rowBytes =
        static_cast<std::uint32_t>(kernel.getDataLayout().getTypeAllocSize(type->getElementType()));
    SmallVector<Instruction*> accesses;
    if (rowBytes % (kBanks * kWordBytes) != 0 || !findWordAccesses(&array, kernel, accesses))
      continue;
    OwnRows rows{static_cast<std::uint32_t>(type->getNumElements()), {}};
    auto& evolution = analyses.getResult<ScalarEvolutionAnalysis>(kernel);
    for (Instruction* access : accesses) {
      std::optional<RowAccess> inRow = asRowAccess(*access, rowBytes, evolution);
      if (!inRow) break;
      rows.accesses.push_back(std::move(*inRow));
    }
    if (!accesses.empty() && rows.accesses.size() == accesses.size()) {
      found[rowBytes].push_back(std::move(rows));
    }
  }
  return found;
}

// Rows go 32 to a block, word by word. The last block holds what is left, so nothing is padding.
Value* interleavedOffset(Builder& builder, const RowAccess& access, std::uint32_t firstRow,
                         std::uint32_t rowCount, std::uint32_t rowBytes) {
  const auto times = [&](Value* value, std::uint32_t factor) {
    return builder.CreateMul(value, builder.getInt32(factor));
  };
  const LinearAddress& address = access.address;
  Value* word = builder.getInt32(address.constantBytes() / kWordBytes);
  for (const auto& [term, coefficient] : address.terms) {
    Value* index = builder.CreateSExtOrTrunc(term, builder.getInt32Ty());
    word = builder.CreateAdd(times(index, coefficient * address.unit / kWordBytes), word);
  }
  Value* row = builder.CreateAdd(access.item, builder.getInt32(firstRow));
  Value* column = builder.CreateURem(row, builder.getInt32(kBanks));
  Value* blockRow = builder.CreateSub(row, column);
  Value* width = builder.getInt32(kBanks);
  if (rowCount % kBanks != 0) {
    Value* rowsLeft = builder.CreateSub(builder.getInt32(rowCount), blockRow);
    width = builder.CreateBinaryIntrinsic(Intrinsic::umin, width, rowsLeft);
  }
  Value* start = builder.CreateAdd(times(blockRow, rowBytes), times(column, kWordBytes));
  return builder.CreateAdd(start, builder.CreateMul(word, times(width, kWordBytes)));
}

void replaceArrays(Function& kernel, ArrayRef<OwnRows> arrays, std::uint32_t rowBytes) {
  Builder builder(kernel.getContext());
  std::uint32_t rowCount = 0;
  for (const OwnRows& rows : arrays) rowCount += rows.count;
  auto* type = ArrayType::get(builder.getInt8Ty(), std::uint64_t{rowCount} * rowBytes);
  auto* blocks = new GlobalVariable(*kernel.getParent(), type, false, GlobalValue::InternalLinkage,
                                    UndefValue::get(type), "cuttle.rows", nullptr,
                                    GlobalValue::NotThreadLocal, kSharedSpace);
  blocks->setAlignment(Align(kWordBytes));

  std::uint32_t firstRow = 0;
  for (const OwnRows& rows : arrays) {
    for (const RowAccess& access : rows.accesses) {
      builder.SetInsertPoint(access.instruction);
      Value* offset = interleavedOffset(builder, access, firstRow, rowCount, rowBytes);
      pointerOperand(*access.instruction)
          .set(builder.CreatePtrAdd(blocks, builder.CreateSExt(offset, builder.getInt64Ty())));
      setLoadStoreAlignment(access.instruction, Align(kWordBytes));
    }
    firstRow += rows.count;
  }
}

}  // namespace

void interleaveOwnRows(Function& kernel, FunctionAnalysisManager& analyses) {
  for (const auto& [rowBytes, arrays] : findOwnRows(kernel, analyses)) {
    replaceArrays(kernel, arrays, rowBytes);
  }
}

}  // namespace cuttle::codegen
