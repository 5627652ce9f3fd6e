// Divergence, collectives, barriers, calls and progress.

#include <cuttle/host.h>
#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "machine.h"

namespace cuttle::ptx {
namespace {

using std::uint32_t;
using testing::Each;

TEST(Threads, KnowTheirPlaceInEveryDimension) {
  Machine machine(30, 12);
  machine.launch.block = {5, 3, 2};
  machine.launch.grid = {2, 2, 3};
  machine.run(R"(
    mov.u32 %r0, %ctaid.z; mov.u32 %r1, %ctaid.y; mov.u32 %r2, %ctaid.x;
    mad.lo.u32 %r0, %r0, 2, %r1; mad.lo.u32 %r0, %r0, 2, %r2;
    mov.u32 %r1, %tid.z; mov.u32 %r2, %tid.y;
    mad.lo.u32 %r0, %r0, 2, %r1; mad.lo.u32 %r0, %r0, 3, %r2; mad.lo.u32 %r0, %r0, 5, %t;
    mad.wide.u32 %d0, %r0, 4, %memory; st.b32 [%d0], %r0;)");
  EXPECT_EQ(machine.memory, generated(360, [](uint32_t index) { return index; }));
}

TEST(Threads, ReconvergeWhereverBlocksAreWritten) {
  EXPECT_THAT(Machine(32).run(R"(
    mov.u32 %r0, 0; bra loop;
  done: activemask.b32 %r1; st.b32 [%own], %r1; ret;
  odd: add.u32 %r0, %r0, 1; bra loop;
  loop: setp.ge.u32 %p0, %r0, %t; @%p0 bra done;
    and.b32 %r2, %t, 1; setp.eq.u32 %p1, %r2, 1; @%p1 bra odd;
    add.u32 %r0, %r0, 2; bra loop;)"),
              Each(0xffffffff));
}

TEST(Threads, ReconvergeAfterLongLoopsOfAtomics) {
  Machine machine(32);
  machine.run(R"(
    .shared .b32 counter; mul.lo.u32 %r0, %t, 20;
  loop: atom.shared.add.u32 %r1, [counter], 1;
    sub.u32 %r0, %r0, 1; setp.gt.s32 %p0, %r0, 0; @%p0 bra loop;
    activemask.b32 %r1; st.b32 [%own], %r1;)");
  EXPECT_THAT(machine.memory, Each(0xffffffff));
}

TEST(Threads, MeetOnlyLanesWithTheSameMask) {
  EXPECT_THAT(Machine(4).run(R"(
    mov.u32 %r0, 7; setp.lt.u32 %p0, %t, 2; @%p0 bra late;
  all: shfl.sync.idx.b32 %r1, %r0, 0, 31, 15; st.b32 [%own], %r1; ret;
  late: setp.eq.u32 %p1, %t, 0; vote.sync.ballot.b32 %r0, %p1, 3; add.u32 %r0, %r0, 40; bra all;)"),
              Each(41));
}

TEST(Threads, KeepValuesAcrossIterations) {
  EXPECT_EQ(Machine(40).run(R"(
    mov.u32 %r0, 0; mov.u32 %r1, 0;
  loop: setp.eq.u32 %p0, %r0, 0; @%p0 mov.u32 %r2, 3;
    add.u32 %r1, %r1, %r2; add.u32 %r3, %r0, 1; mov.u32 %r0, %r3;
    setp.le.u32 %p1, %r0, %t; @%p1 bra loop;
    st.b32 [%own], %r1;)"),
            generated(40, [](uint32_t thread) { return 3 * (thread + 1); }));
}

TEST(Threads, BranchThroughTables) {
  EXPECT_EQ(Machine(7).run(R"(
    rem.u32 %r0, %t, 3;
  table: .branchtargets a, b, a;
    brx.idx %r0, table;
  a: st.b32 [%own], 1; ret;
  b: st.b32 [%own], 2;)"),
            (Words{1, 2, 1, 1, 2, 1, 1}));
}

TEST(Threads, Shuffle) {
  const auto shuffled = [](const std::string& instruction) {
    return Machine(32).run(instruction + "; st.b32 [%own], %r0;");
  };
  EXPECT_EQ(shuffled("shfl.sync.up.b32 %r0, %t, 2, 0, -1"),
            generated(32, [](uint32_t lane) { return lane < 2 ? lane : lane - 2; }));
  EXPECT_EQ(shuffled("shfl.sync.idx.b32 %r0, %t, 3, 0x181f, -1"),
            generated(32, [](uint32_t lane) { return lane / 8 * 8 + 3; }));
  EXPECT_EQ(shuffled("shfl.sync.down.b32 %r1|%p0, %t, 1, 31, -1; selp.b32 %r0, %r1, 99, %p0"),
            generated(32, [](uint32_t lane) { return lane < 31 ? lane + 1 : 99; }));
}

TEST(Threads, ShuffleAcrossDivergentBranches) {
  EXPECT_EQ(Machine(32).run(R"(
    setp.lt.u32 %p0, %t, 16; @%p0 bra low;
    shfl.sync.bfly.b32 %r0, %t, 16, 31, -1; shfl.sync.bfly.b32 %r1, 100, 16, 31, -1; bra out;
  low: shfl.sync.bfly.b32 %r0, %t, 16, 31, -1; shfl.sync.bfly.b32 %r1, 200, 16, 31, -1;
  out: add.u32 %r0, %r0, %r1; st.b32 [%own], %r0;)"),
            generated(32, [](uint32_t lane) { return (lane ^ 16) + (lane < 16 ? 100 : 200); }));
}

TEST(Threads, VoteMatchAndReduceWithoutThoseThatHaveEnded) {
  const auto result = [](const std::string& instruction) {
    return Machine(32).run("setp.ge.u32 %p0, %t, 6; @%p0 exit; setp.lt.u32 %p1, %t, 2;" +
                           instruction + "; st.b32 [%own], %r0;")[1];
  };
  EXPECT_EQ(result("vote.sync.ballot.b32 %r0, !%p1, -1"), 0x3c);
  EXPECT_EQ(result("vote.sync.all.pred %p2, !%p0, -1; selp.b32 %r0, 1, 2, %p2"), 1);
  EXPECT_EQ(result("vote.sync.uni.pred %p2, %p1, -1; selp.b32 %r0, 1, 2, %p2"), 2);
  EXPECT_EQ(result("and.b32 %r1, %t, 1; match.any.sync.b32 %r0, %r1, -1"), 0x2a);
  EXPECT_EQ(result("redux.sync.add.s32 %r0, %t, -1"), 15);
}

TEST(Threads, ExchangeDataAcrossBarriers) {
  Machine machine(100, 3);
  machine.launch.dynamicSharedBytes = 400;
  machine.run(R"(
    .shared .align 4 .b8 fixed[4];
    mov.u32 %r0, dynamic; mad.lo.u32 %r1, %t, 4, %r0; st.shared.b32 [%r1], %i;
    st.shared.b32 [fixed], 1000;
    setp.lt.u32 %p0, %t, 40; bar.red.popc.u32 %r4, 0, %p0;
    mad.lo.u32 %r1, %t, -4, %r0; ld.shared.b32 %r2, [%r1+396]; ld.shared.b32 %r3, [fixed];
    mad.lo.u32 %r2, %r3, %r4, %r2; st.b32 [%own], %r2;)",
              ".extern .shared .align 16 .b8 dynamic[];");
  EXPECT_EQ(machine.memory, generated(300, [](uint32_t index) {
              return 40000 + index / 100 * 100 + 99 - index % 100;
            }));
}

TEST(Threads, PassBarriersThatOthersLeftBefore) {
  EXPECT_EQ(Machine(96).run("setp.gt.u32 %p0, %t, 40; @%p0 ret; bar.sync 0; st.b32 [%own], 1;"),
            generated(96, [](uint32_t thread) { return thread <= 40; }));
}

TEST(Threads, AllGetTheirTurnAtASpinLock) {
  EXPECT_EQ(Machine(70, 3).run(R"(
  spin: atom.acquire.gpu.cas.b32 %r0, [%memory], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra spin;
    ld.b32 %r1, [%memory+4]; add.u32 %r1, %r1, 1; st.b32 [%memory+4], %r1;
    st.release.gpu.b32 [%memory], 0;)")[1],
            210);
}

TEST(Threads, MayWaitForBlocksThatComeLater) {
  EXPECT_EQ(Machine(1, 20).run(R"(
    red.add.u32 [%memory], 1;
  spin: ld.volatile.b32 %r0, [%memory]; setp.lt.u32 %p0, %r0, 20; @%p0 bra spin;)")[0],
            20);
}

TEST(Threads, OfALongGridRunOnSeveralHostThreads) {
  if (usableCores() < 2) GTEST_SKIP() << "This test needs two cores.";
  // Its blocks end only once another thread than the caller has looked up their memory.
  struct Watched : Machine {
    using Machine::Machine;
    [[nodiscard]] std::optional<AddressRange> rangeAt(std::uint64_t address) const override {
      if (std::this_thread::get_id() != caller) {
        std::atomic_ref(const_cast<uint32_t&>(memory[0])).store(1);
      }
      return Machine::rangeAt(address);
    }
    std::thread::id caller = std::this_thread::get_id();
  };
  EXPECT_EQ(Watched(1, 1000).run(R"(
  spin: ld.volatile.b32 %r0, [%memory]; setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;)")[0],
            1);
}

constexpr const char* kSumDown = R"(
.func (.param .b32 result) sum(.param .b32 count) {
  .reg .b32 n, rest; .reg .pred last;
  ld.param.b32 n, [count]; setp.eq.u32 last, n, 0; @last bra done;
  { .param .b32 in; .param .b32 out;
    sub.u32 rest, n, 1; st.param.b32 [in], rest; call.uni (out), sum, (in);
    ld.param.b32 rest, [out]; add.u32 n, n, rest; }
done: st.param.b32 [result], n; ret;
}
.func (.param .b32 result) seven(.param .b32 unused) { st.param.b32 [result], 7; ret; }
.global .u64 functions[2] = {sum, seven};
)";

constexpr const char* kCallByParity = R"(
  and.b32 %r0, %t, 1; mov.u64 %d0, functions; mad.wide.u32 %d0, %r0, 8, %d0;
  ld.global.u64 %d1, [%d0];
  { .param .b32 in; .param .b32 out; st.param.b32 [in], %t;
    prototype: .callprototype (.param .b32 _) _ (.param .b32 _);
    call (out), %d1, (in), prototype; ld.param.b32 %r1, [out]; }
  st.b32 [%own], %r1;)";

TEST(Threads, CallIndirectlyAndRecursively) {
  EXPECT_EQ(Machine(32).run(kCallByParity, kSumDown),
            generated(32, [](uint32_t n) { return n % 2 != 0 ? 7 : n * (n + 1) / 2; }));
}

TEST(Threads, FaultWhenTheyCannotGoOn) {
  EXPECT_EQ(Machine(256).fault(kCallByParity, kSumDown).kind, FaultKind::StackOverflow);
  EXPECT_EQ(Machine(64).fault("shr.u32 %r0, %t, 5; bar.sync %r0;").kind,
            FaultKind::IllegalInstruction);
  EXPECT_EQ(Machine(2).fault("setp.eq.u32 %p0, %t, 0; @%p0 bar.sync 0; bar.warp.sync 3;").kind,
            FaultKind::IllegalInstruction);
  const Fault trap = Machine(64, 4).fault("setp.eq.u32 %p0, %i, 165; @%p0 trap;");
  EXPECT_EQ(trap.kind, FaultKind::Trap);
  EXPECT_THAT(trap.message, testing::HasSubstr("block (2, 0, 0), thread (37, 0, 0)"));
}

}  // namespace
}  // namespace cuttle::ptx
