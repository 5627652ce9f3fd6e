// The atomic functions of OpenCL C 1.x and of C11, and atomic_work_item_fence.

#include <llvm/ADT/StringSwitch.h>

#include <array>

#include "codegen/builtins/atomic_update.h"

namespace cuttle::builtins {
namespace {

using Order = llvm::AtomicOrdering;
using Update = llvm::AtomicRMWInst;

enum class AtomicAction : std::uint8_t {
  Fence,
  Initialize,
  Load,
  Store,
  Clear,
  TestAndSet,
  Modify,           // By an operand, or by 1 if there is none.
  CompareAndSwap,   // Gives the old value.
  CompareExchange,  // Gives whether it stored, and updates the expected value if not.
};

struct AtomicFunction {
  AtomicAction action = AtomicAction::Modify;
  unsigned operands = 0;  // The arguments before the orders and the scope.
  Update::BinOp update = Update::Xchg;
  bool isLegacy = false;
};

// A value of memory_order or memory_scope. The last of each table is the default, and the
// strongest.
template <typename T>
struct Enumerator {
  unsigned value;
  T meaning;
};
constexpr auto kMemoryOrders = std::to_array<Enumerator<Order>>({
    {0, Order::Monotonic},
    {2, Order::Acquire},
    {3, Order::Release},
    {4, Order::AcquireRelease},
    {5, Order::SequentiallyConsistent},
});
constexpr unsigned kDeviceScope = 2;
constexpr unsigned kAllDevicesScope = 3;
constexpr unsigned kWorkGroupScope = 1;
// PTX has no scope smaller than a block.
constexpr auto kMemoryScopes = std::to_array<Enumerator<llvm::StringRef>>(
    {{kDeviceScope, "device"}, {kAllDevicesScope, ""}, {kWorkGroupScope, "block"}});

// Writes `body` for each meaning of an argument. The optimiser keeps one if that is a constant.
template <typename T, std::size_t Count, typename Body>
llvm::Value* branchOn(Overload& overload, llvm::Value* argument,
                      const std::array<Enumerator<T>, Count>& enumerators, const Body& body) {
  overload.require(argument->getType()->isIntegerTy(32));
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(argument)) {
    return body(llvm::find_if(enumerators, [&](const Enumerator<T>& enumerator) {
                  return known->equalsInt(enumerator.value);
                })->meaning);
  }
  llvm::BasicBlock* after = overload.newBlock();
  llvm::SwitchInst* choice = overload.CreateSwitch(argument, after);
  llvm::PHINode* result = nullptr;
  for (const auto& [value, meaning] : enumerators) {
    overload.SetInsertPoint(overload.newBlock());
    choice->addCase(overload.getInt32(value), overload.GetInsertBlock());
    choice->setDefaultDest(overload.GetInsertBlock());
    if (llvm::Value* outcome = body(meaning)) {
      if (result == nullptr) result = llvm::PHINode::Create(outcome->getType(), Count, "", after);
      result->addIncoming(outcome, overload.GetInsertBlock());
    }
    overload.CreateBr(after);
  }
  overload.SetInsertPoint(after);
  return result;
}

// One operation, in one order and scope.
class AtomicWriter {
 public:
  AtomicWriter(Overload& overload, const AtomicFunction& function, Order order,
               llvm::StringRef scope)
      : overload_(overload),
        function_(function),
        order_(order),
        scope_(overload.getContext().getOrInsertSyncScopeID(scope)) {}

  llvm::Value* write() {
    if (function_.action == AtomicAction::Fence) {
      if (order_ != Order::Monotonic) overload_.CreateFence(order_, scope_);
      return nullptr;
    }
    // LLVM's back end drops the order of an atomicrmw, so that one always takes fences.
    const bool isUpdate =
        function_.action == AtomicAction::Modify || function_.action == AtomicAction::TestAndSet;
    if (!isUpdate && hasMemoryModel(overload_.options)) return access(order_);
    return withFences(overload_, order_, scope_, [&] { return access(Order::Monotonic); });
  }

 private:
  [[nodiscard]] llvm::Value* object() const { return overload_.argument(0); }
  [[nodiscard]] llvm::Type* type() const { return overload_.elementType(overload_.parameter(0)); }
  [[nodiscard]] llvm::Type* bitsType() const {
    return overload_.getIntNTy(overload_.parameter(0).bits);
  }
  [[nodiscard]] llvm::Align alignment() const {
    return llvm::Align(overload_.parameter(0).bits / 8);
  }
  [[nodiscard]] llvm::Value* operand(unsigned index) const {
    llvm::Value* value = overload_.argument(index);
    overload_.require(value->getType() == type());
    return value;
  }

  llvm::Value* access(Order order) {
    using enum AtomicAction;
    switch (function_.action) {
      case Load: return load(order);
      case Store: return store(operand(1), order);
      case Clear: return store(llvm::Constant::getNullValue(type()), order);
      case TestAndSet: return overload_.CreateIsNotNull(modify(one()));
      case Modify: return modify(function_.operands == 1 ? one() : operand(1));
      case CompareAndSwap:
        return overload_.CreateExtractValue(compareAndSwap(operand(1), order), 0);
      default: return compareExchange(order);
    }
  }

  [[nodiscard]] llvm::Value* one() const {
    overload_.require(type()->isIntegerTy());
    return llvm::ConstantInt::get(type(), 1);
  }

  llvm::Value* load(Order order) {
    llvm::LoadInst* load = overload_.CreateAlignedLoad(type(), object(), alignment());
    const bool isValid = order != Order::Release && order != Order::AcquireRelease;
    load->setAtomic(isValid ? order : Order::Acquire, scope_);
    return load;
  }

  llvm::Value* store(llvm::Value* value, Order order) {
    const bool isValid = order != Order::Acquire && order != Order::AcquireRelease;
    overload_.CreateAlignedStore(value, object(), alignment())
        ->setAtomic(isValid ? order : Order::Release, scope_);
    return nullptr;
  }

  llvm::Value* modify(llvm::Value* value) {
    return updateAtomically(overload_, function_.update, value, order_, scope_);
  }

  // The order on failure is as strong as the order on success allows.
  llvm::Value* compareAndSwap(llvm::Value* expected, Order order) {
    return overload_.CreateAtomicCmpXchg(
        object(), expected, overload_.CreateBitCast(operand(2), bitsType()), alignment(), order,
        llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(order), scope_);
  }

  llvm::Value* compareExchange(Order order) {
    llvm::Value* expected = overload_.argument(1);
    overload_.require(expected->getType()->isPointerTy());
    llvm::Value* outcome =
        compareAndSwap(overload_.CreateAlignedLoad(bitsType(), expected, alignment()), order);
    llvm::Value* stored = overload_.CreateExtractValue(outcome, 1);
    llvm::BasicBlock* failed = overload_.newBlock();
    llvm::BasicBlock* after = overload_.newBlock();
    overload_.CreateCondBr(stored, after, failed);
    overload_.SetInsertPoint(failed);
    overload_.CreateAlignedStore(overload_.CreateExtractValue(outcome, 0), expected, alignment());
    overload_.CreateBr(after);
    overload_.SetInsertPoint(after);
    return stored;
  }

  Overload& overload_;
  const AtomicFunction& function_;
  Order order_;
  llvm::SyncScope::ID scope_;
};

// A compare-exchange has two orders, and runs in one that covers both.
llvm::Value* coveringOrder(Overload& overload, llvm::Value* success, llvm::Value* failure) {
  overload.require(success->getType() == failure->getType() && success->getType()->isIntegerTy(32));
  const auto value = [&](std::size_t index) {
    return overload.getInt32(kMemoryOrders[index].value);
  };
  llvm::Value* releasesAndAcquires = overload.CreateAnd(overload.CreateICmpEQ(success, value(2)),
                                                        overload.CreateICmpEQ(failure, value(1)));
  return overload.CreateSelect(
      releasesAndAcquires, value(3),
      overload.CreateBinaryIntrinsic(llvm::Intrinsic::umax, success, failure));
}

llvm::Value* writeAtomic(Overload& overload, const AtomicFunction& function) {
  if (function.action == AtomicAction::Initialize) {
    overload.CreateStore(overload.argument(1), overload.argument(0));
    return nullptr;
  }
  unsigned next = function.operands;
  const auto nextOr = [&](unsigned fallback) {
    return next < overload.function.arg_size() ? overload.argument(next++)
                                               : overload.getInt32(fallback);
  };
  llvm::Value* order =
      nextOr((function.isLegacy ? kMemoryOrders.front() : kMemoryOrders.back()).value);
  if (function.action == AtomicAction::CompareExchange && next < overload.function.arg_size()) {
    order = coveringOrder(overload, order, overload.argument(next++));
  }
  llvm::Value* scope = nextOr(kDeviceScope);
  llvm::Type* object = overload.argument(0)->getType();
  if (object->isPointerTy() && object->getPointerAddressSpace() == kLocalSpace) {
    scope = overload.getInt32(kWorkGroupScope);
  }
  return branchOn(overload, scope, kMemoryScopes, [&](llvm::StringRef scopeName) {
    return branchOn(overload, order, kMemoryOrders, [&](Order ordering) {
      return AtomicWriter(overload, function, ordering, scopeName).write();
    });
  });
}

std::optional<Update::BinOp> updateNamed(llvm::StringRef name, const ValueType& type) {
  using Result = std::optional<Update::BinOp>;
  if (type.isFloating()) {
    return llvm::StringSwitch<Result>(name)
        .Case("add", Update::FAdd)
        .Case("sub", Update::FSub)
        .Case("min", Update::FMin)
        .Case("max", Update::FMax)
        .Default(std::nullopt);
  }
  return llvm::StringSwitch<Result>(name)
      .Case("add", Update::Add)
      .Case("sub", Update::Sub)
      .Case("and", Update::And)
      .Case("or", Update::Or)
      .Case("xor", Update::Xor)
      .Case("min", type.isSigned() ? Update::Min : Update::UMin)
      .Case("max", type.isSigned() ? Update::Max : Update::UMax)
      .Default(std::nullopt);
}

std::optional<AtomicFunction> parseAtomic(llvm::StringRef name, const ValueType& object) {
  using enum AtomicAction;
  if (name == "work_item_fence") return AtomicFunction{Fence, 1};
  const bool isAtomicType = object.bits >= 32 || object.isFloating();
  if (!object.isPointer || object.width != 1 || !isAtomicType) return std::nullopt;
  name.consume_back("_explicit");
  const bool isLegacy = !name.consume_front("fetch_");
  if (const auto update = updateNamed(name, object)) {
    return AtomicFunction{Modify, 2, *update, isLegacy};
  }
  if (object.isFloating() && llvm::is_contained({"inc", "dec", "cmpxchg"}, name)) {
    return std::nullopt;
  }
  return llvm::StringSwitch<std::optional<AtomicFunction>>(name)
      .Case("inc", AtomicFunction{Modify, 1, Update::Add, true})
      .Case("dec", AtomicFunction{Modify, 1, Update::Sub, true})
      .Case("xchg", AtomicFunction{Modify, 2, Update::Xchg, true})
      .Case("cmpxchg", AtomicFunction{.action = CompareAndSwap, .operands = 3, .isLegacy = true})
      .Case("init", AtomicFunction{Initialize, 2})
      .Case("load", AtomicFunction{Load, 1})
      .Case("store", AtomicFunction{Store, 2})
      .Case("exchange", AtomicFunction{Modify, 2})
      .Case("compare_exchange_strong", AtomicFunction{CompareExchange, 3})
      .Case("compare_exchange_weak", AtomicFunction{CompareExchange, 3})
      .Case("flag_test_and_set", AtomicFunction{TestAndSet, 1})
      .Case("flag_clear", AtomicFunction{Clear, 1})
      .Default(std::nullopt);
}

}  // namespace

Emitter atomicEmitter(const Signature& signature) {
  llvm::StringRef name = signature.name;
  if (!name.consume_front("atomic_") && !name.consume_front("atom_")) return {};
  if (signature.parameters.empty()) return {};
  const auto function = parseAtomic(name, signature.parameters[0]);
  if (!function || signature.parameters.size() < function->operands) return {};
  return [function = *function](Overload& overload) { return writeAtomic(overload, function); };
}

}  // namespace cuttle::builtins
