#pragma once

// The code generator's passes, one a file, in the order in which generate.cpp runs them.

#include <llvm/IR/Analysis.h>
#include <llvm/IR/PassManager.h>

#include "codegen/ir.h"

namespace cuttle::codegen {

// ---- On portable IR.

// Adds kInitializerKernel, which fills the program's variable buffer.
Function& buildInitializer(llvm::Module& module);
// Makes functions find program variables in that buffer.
void lowerProgramVariables(llvm::Module& module, const KernelInfo& info);
// Reduces debug information to each instruction's place in the source.
void keepOnlyLines(llvm::Module& module);
// Drops all that the kernel does not reach, and the attributes that suit another target.
void isolateKernel(Function& kernel, const CodeOptions& options);
// Turns calls of work-item functions into the queries of launch.h.
void lowerWorkItemCalls(llvm::Module& module, const KernelInfo& info);
// Renumbers address spaces for NVPTX, and returns the kernel's replacement.
Function& lowerAddressSpaces(Function& kernel);

// ---- The same for every variant, so that all give the same results.

// Gives division by zero, overflowing division and out-of-range float conversions a value.
// Divisions by variables are deferred: they become placeholders, which mean just that.
void defineResults(Function& function);
std::optional<Instruction::BinaryOps> deferredDivision(const Value& value);
// Writes out the deferred divisions by the divisors that pass the test.
void expandDivisions(Function& function, function_ref<bool(Value*)> isChosen);
// Struct arguments lie in the parameter block, which is read-only. The kernel gets copies, which
// LLVM removes where nothing writes to them.
void copyStructArguments(Function& kernel);
// Stops that removal, which would be wrong once a copy's address has been cast to private memory.
void keepStructCopies(Function& kernel);
// Returns whether recursion remains.
bool inlineCalls(Function& kernel);
// Makes accesses that leave their buffer or array report themselves instead. Sets boundsBytes.
void checkBounds(Function& kernel, const KernelInfo& info, KernelCode& code);
// Keeps an int counter to 32 bits when a size_t is added to it, so that its loop can be counted.
void narrowCounters(Function& function);
// Makes signed overflow wrap, except in loop counters and in arithmetic that only forms addresses.
// The inliner folds what it copies, so this runs before it too, and spares what leaves the
// function.
void wrapIntegers(Function& function, bool isBeforeInlining);
// Keeps LLVM from factoring integer multiply-adds that compute data.
void hideRepeatedAddends(Function& function);
// Marks where a warp meets again after a branch with volatile accesses, so that they keep their
// order.
void keepWarpOrder(Function& function);
// Makes uninitialised values zero.
void zeroUndefined(Function& function);
// Keeps null a null across casts between local and generic pointers.
void preserveNullPointers(Function& function);
// Only the casts of a constant null, which address-space inference makes anew.
void foldNullCasts(Function& function);
// Chooses what is fused and what is approximate, and leaves LLVM no further freedom.
void settleMath(Function& function, const CodeOptions& options);
// Hides the operands of approximate instructions from constant folding.
void hideApproximateOperands(Function& function);

// Sets `uses` (but for valueMatters) and hasHiddenAccesses.
void findArgumentUses(Function& kernel, const KernelInfo& info, KernelCode& code);
// How work-items can affect each other. With None, none can tell which thread runs it, or when.
enum class Cooperation : std::uint8_t { None, ThroughBarriers, WithinWarpsToo, Other };
Cooperation findCooperation(Function& kernel);
// Sets `traits` and each argument's valueMatters.
void findTraits(Function& kernel, FunctionAnalysisManager& analyses, const KernelInfo& info,
                KernelCode& code);

// ---- Specialising and optimising.

// Marks the results of arithmetic whose bits show, so that a NaN there is the same in all variants.
void markNans(Function& function);
// Lets arithmetic bypass those marks, where optimisation has led it to one.
void trimNanMarks(Function& function);

void applyKnownArguments(Function& kernel, const KernelInfo& info,
                         const Specialization& specialization);
// Answers queries from the launch header, the specialization and the thread's id.
void expandQueries(llvm::Module& module, const KernelInfo& info,
                   const Specialization& specialization);

// For each argument, whether it is a pointer to memory that is changed through no other.
using Exclusive = std::vector<bool>;
Exclusive findExclusiveArguments(const KernelInfo& info, const Specialization& specialization);
void addAliasScopes(Function& kernel, const Exclusive& exclusive);

// Returns whether it changed any.
bool unrollShortLoops(Function& function, FunctionAnalysisManager& analyses,
                      const Specialization& specialization);
void unrollLongLoops(Function& function, FunctionAnalysisManager& analyses,
                     const Specialization& specialization);

// Whether the host can work out the value for each launch, and it is not the same for all.
bool isLaunchValue(Value* value, const KernelInfo& info);
// Divides by multiplying where the divisor is the same for the whole launch. Sets `divisors`.
void useReciprocals(Function& kernel, const KernelInfo& info, KernelCode& code);

// Lets local arrays be read and written 16 bytes at a time, where that adds no padding.
void alignLocalArrays(llvm::Module& module);

// Lays out local arrays that have a row for each work-item so that a warp's accesses never collide.
void interleaveOwnRows(Function& kernel, FunctionAnalysisManager& analyses);

// Where a thread's work-items lie in dimension 0: side by side, or a block's width apart.
enum class ItemLayout : std::uint8_t { Adjacent, Strided };
ItemLayout chooseItemLayout(Function& kernel, const Specialization& specialization);
// Makes a thread run Specialization::itemsPerThread work-items, interleaved.
void reshape(Function& kernel, const KernelInfo& info, const Specialization& specialization,
             ItemLayout layout);
// Lets neighbouring work-items share a division by a multiple of their number. Returns whether any
// do.
bool shareDivisions(Function& kernel);
// Moves constant offsets out of clamps, so that neighbouring work-items share them and their loads.
void shareClamps(Function& kernel);
// Throws unless all work-items of a group reach the same barriers.
void requireUniformBarriers(Function& kernel);
// Makes a block run Specialization::groupsPerBlock groups.
void runGroupsInTurn(Function& kernel, const KernelInfo& info,
                     const Specialization& specialization);

// Copies and fills memory in the widest units that its alignment allows.
void expandMemoryIntrinsics(Function& function);
// Rewrites addresses as base + 32-bit index + constant, and raises their alignment.
void narrowAddresses(Function& kernel, bool smallBuffers);
// Marks loads of memory that cannot change during the launch.
void markReadOnlyLoads(Function& kernel, const KernelInfo& info, const KernelCode& code,
                       const Exclusive& exclusive);
// Moves loads ahead of stores to other memory, which the assembler cannot tell apart.
void hoistLoads(Function& kernel, FunctionAnalysisManager& analyses,
                const Specialization& specialization);
void prefetchAhead(Function& kernel);

// ---- Meeting the runtime.

void revealRepeatedAddends(Function& function);
// Makes sign changes and selections keep the other bits of a NaN, where those show.
void keepCopiesExact(Function& function, const KernelInfo& info, const CodeOptions& options);
// Turns the marks of markNans into instructions, where the GPU's arithmetic does not do their work.
void settleNans(Function& function, const CodeOptions& options);
// Replaces an addend that a sign chooses from two constants with arithmetic on the sign bit.
void multiplyBySignBits(Function& function);
// Makes one instruction of each bitwise function of three words.
void mergeTernaryLogic(Function& function);
// Moves additions to the multiplier, where logic and shifts keep their own pipeline full.
void balanceSums(Function& function, const KernelInfo& info);
// Gives half vectors with equal lanes a register of their own, where that makes their uses faster.
void packHalfSplats(Function& function, std::uint32_t architecture);
// Writes a relaxed 16-bit compare-and-swap as one instruction, which touches no neighbour.
void keepHalfSwapsNarrow(Function& function);
// Undoes hideApproximateOperands, in a way that the assembler cannot fold either.
void revealApproximateOperands(Function& function, const KernelInfo& info);
// Keeps a barrier or a warp's collective from holding up a thread that others in its warp spin for.
void gatherWarpsAtBarriers(Function& function);
// Computes each thread's id, and retires the threads that lie past the end.
void mapThreads(Function& kernel, const KernelInfo& info, const Specialization& specialization,
                ItemLayout layout, bool takesAnyBlock);
// Holds back all memory accesses until the kernel before has ended. `startsWithExit` says that the
// entry block ends in a test for idle threads which no compiler can fold.
void awaitEarlierKernel(Function& kernel, const KernelInfo& info,
                        const Specialization& specialization, bool startsWithExit);
// Moves local arrays that are too large to be static. Returns the dynamic bytes that they take.
std::uint32_t placeLocalArrays(Function& kernel);
GlobalVariable* dynamicLocalMemory(llvm::Module& module);
// Returns the kernel's replacement, whose one parameter is the block of kernel_abi.h.
Function& packParameters(Function& kernel, const KernelInfo& info, std::size_t bytes);
// Makes the function a PTX entry with its launch bounds, and gives every symbol a PTX name.
void finishEntry(Function& kernel, const KernelInfo& info, const Specialization& specialization,
                 const CodeOptions& options);
// Makes the PTX name the lines that keepOnlyLines left.
void describeLines(llvm::Module& module);
// These work around faults of the assembler.
std::string splitPackedSums(StringRef ptx);
std::string narrowStoredValues(StringRef ptx);

}  // namespace cuttle::codegen
