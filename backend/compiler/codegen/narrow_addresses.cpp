// An offset into a buffer of under 2 GiB can be computed modulo 2^32. That takes the 64-bit
// arithmetic away, and shows which accesses are a constant apart, so that they can be merged.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <map>

#include "codegen/linear_address.h"
#include "codegen/passes.h"
#include "codegen/pointer_origins.h"

namespace cuttle::codegen {
namespace {

// Constants beyond this could be the wrapped remains of a sum, rather than distances.
constexpr std::int64_t kLargestDisplacement = std::int64_t{1} << 29;

bool hasSmallOffset(Value* pointer, Function& kernel, bool smallBuffers) {
  const unsigned space = pointer->getType()->getPointerAddressSpace();
  if (space == kSharedSpace) return true;
  return space == kGlobalSpace && smallBuffers && findOrigins(pointer, kernel).isOnlyArguments();
}

class AddressWriter {
 public:
  explicit AddressWriter(Function& kernel) : data_(&kernel.getDataLayout()) {
    const DominatorTree dominators(kernel);
    const LoopInfo loops(dominators);
    for (const Argument& argument : kernel.args()) ranks_[&argument] = {0, ranks_.size()};
    for (const Instruction& instruction : instructions(kernel)) {
      ranks_[&instruction] = {loops.getLoopDepth(instruction.getParent()), ranks_.size()};
    }
  }

  void add(Instruction& access) {
    LinearAddress address = linearize(getLoadStorePointerOperand(&access), *data_);
    if (address.terms.empty() || std::abs(address.constantBytes()) > kLargestDisplacement) return;
    // What changes least comes first, so that partial sums leave the loops.
    auto terms = address.terms.takeVector();
    stable_sort(terms, [&](const auto& a, const auto& b) {
      return ranks_.lookup(a.first) < ranks_.lookup(b.first);
    });
    for (const auto& term : terms) address.terms.insert(term);
    std::int64_t& lowest = lowestConstants_[keyOf(address)];
    lowest = std::min(lowest, address.constantBytes());
    accesses_.emplace_back(&access, std::move(address));
  }

  void write() {
    for (const auto& [access, address] : accesses_) {
      Builder builder(access);
      // With no negative displacement left, the index is no greater than a true one, so it fits.
      const std::int64_t bias =
          divideFloorSigned(lowestConstants_[keyOf(address)], std::int64_t{address.unit});
      Value* start = builder.CreateGEP(
          ArrayType::get(builder.getInt8Ty(), address.unit), address.base,
          builder.CreateSExt(sumTerms(builder, address, bias), builder.getInt64Ty()));
      Value* pointer = builder.CreatePtrAdd(
          start, builder.getInt64(address.constantBytes() - bias * address.unit));
      pointerOperand(*access).set(pointer);
      const Align known = address.alignment(*data_, address.constantBytes());
      setLoadStoreAlignment(access, std::max(getLoadStoreAlignment(access), known));
    }
  }

 private:
  using Key = std::tuple<Value*, std::uint32_t, std::vector<std::pair<Value*, std::uint32_t>>>;

  static Key keyOf(const LinearAddress& address) {
    return {address.base, address.unit, {address.terms.begin(), address.terms.end()}};
  }

  static Value* sumTerms(Builder& builder, const LinearAddress& address, std::int64_t bias) {
    Value* sum = bias != 0 ? builder.getInt32(static_cast<std::uint32_t>(bias)) : nullptr;
    for (const auto& [term, coefficient] : address.terms) {
      Value* part = builder.CreateSExtOrTrunc(term, builder.getInt32Ty());
      if (coefficient != 1) part = builder.CreateMul(part, builder.getInt32(coefficient));
      sum = sum != nullptr ? builder.CreateAdd(sum, part) : part;
    }
    return sum;
  }

  const DataLayout* data_;
  DenseMap<const Value*, std::pair<unsigned, unsigned>> ranks_;
  std::map<Key, std::int64_t> lowestConstants_;
  std::vector<std::pair<Instruction*, LinearAddress>> accesses_;
};

}  // namespace

void narrowAddresses(Function& kernel, bool smallBuffers) {
  AddressWriter writer(kernel);
  for (Instruction& instruction : instructions(kernel)) {
    Value* pointer = getLoadStorePointerOperand(&instruction);
    if (pointer != nullptr && hasSmallOffset(pointer, kernel, smallBuffers))
      writer.add(instruction);
  }
  writer.write();
}

}  // namespace cuttle::codegen
