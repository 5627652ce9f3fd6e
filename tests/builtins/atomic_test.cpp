#include <algorithm>
#include <format>
#include <numeric>

#include "builtins/builtin_test.h"

namespace cuttle::test {
namespace {

constexpr std::size_t kContenders = 96;

class AtomicTest : public BuiltinTest {
 protected:
  // Each of 96 work-items runs the statements on x, a pointer to cells in that address space.
  template <typename T>
  std::vector<T> contend(const std::string& space, const std::string& cell,
                         const std::vector<T>& start, const std::string& statements) const {
    const auto cells = buffer(start);
    run(modernKernel(std::format(R"(
          typedef {0} T;
          kernel void k(global T* cells, int zero) {{
            local T copies[{1}];
            const int id = get_local_id(0);
            if (id < {1}) copies[id] = cells[id];
            barrier(CLK_LOCAL_MEM_FENCE);
            volatile {2} {3}* x = (volatile {2} {3}*){4};
            {5}
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            if (id < {1}) cells[id] = {4}[id];
          }})",
                                 typeName<T>(), start.size(), space, cell,
                                 space == "local" ? "copies" : "cells", statements)),
        Range({kContenders}, {kContenders}), cells, 0);
    return read(cells);
  }
};

TEST_F(AtomicTest, LegacyFunctionsLoseNoUpdate) {
  forTypes<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>([&]<typename T>(T) {
    for (const char* space : {"global", "local"}) {
      const auto cells = contend<T>(space, "T", {0, 0, 0, 0, 9, 9, 255, 0, 0, 0, 0}, R"(
        atom_add(x, (T)id); atom_sub(x + 1, (T)2); atom_inc(x + 2); atom_dec(x + 3);
        atom_min(x + 4, (T)(id - 5)); atom_max(x + 5, (T)(id - 5));
        atom_and(x + 6, (T)~(id & 6)); atom_or(x + 7, (T)id); atom_xor(x + 8, (T)(id + 1));
        atom_xchg(x + 9, (T)7);
        for (T seen = 0, old; (old = atom_cmpxchg(x + 10, seen, seen + 3)) != seen;) seen = old;)");
      constexpr bool kIsSigned = std::is_signed_v<T>;
      EXPECT_EQ(cells, (std::vector<T>{4560, T(-192), 96, T(-96), T(kIsSigned ? -5 : 0),
                                       T(kIsSigned ? 90 : -1), 249, 127, 96, 7, 288}))
          << space;
    }
  });
}

// The last of each is known only when the kernel runs.
constexpr std::array kOrdersAndScopes{
    "memory_order_relaxed, memory_scope_work_group", "memory_order_acq_rel, memory_scope_device",
    "memory_order_seq_cst, memory_scope_all_devices",
    "(memory_order)(memory_order_release + zero), (memory_scope)(memory_scope_device + zero)"};

TEST_F(AtomicTest, EveryOrderAndScopeLosesNoUpdate) {
  forTypes<std::int32_t, std::uint64_t>([&]<typename T>(T) {
    for (const char* how : kOrdersAndScopes) {
      const auto cells = contend<T>("", "atomic_" + typeName<T>(), {0, 500, 9, 9, 0, 0, 0},
                                    std::format(R"(
        atomic_fetch_add_explicit(x, (T)id, {0}); atomic_fetch_sub_explicit(x + 1, (T)2, {0});
        atomic_fetch_min_explicit(x + 2, (T)(id + 2), {0}); atomic_fetch_max_explicit(x + 3, (T)id, {0});
        atomic_fetch_or_explicit(x + 4, (T)id, {0}); atomic_exchange_explicit(x + 5, (T)7, {0});
        T seen = atomic_load(x + 6);
        while (!atomic_compare_exchange_weak(x + 6, &seen, seen + 3));)",
                                                how));
      EXPECT_EQ(cells, (std::vector<T>{4560, 308, 2, 95, 127, 7, 288})) << how;
    }
  });
}

TEST_F(AtomicTest, FloatingPointLosesNoUpdate) {
  forTypes<Half, float, double>([&]<typename T>(T) {
    for (const auto& [space, how] : {std::pair{"local", kOrdersAndScopes[0]},
                                     {"global", kOrdersAndScopes[1]},
                                     {"", kOrdersAndScopes[2]}}) {
      const auto cells = contend<T>(space, "atomic_" + typeName<T>(), {0, 0, 0, 0, 0, 0},
                                    std::format(R"(
        atomic_fetch_add_explicit(x, (T)0.5, {0}); atomic_fetch_sub_explicit(x + 1, (T)2, {0});
        atomic_fetch_min_explicit(x + 2, (T)(5 - id), {0}); atomic_fetch_max_explicit(x + 3, (T)(id - 5), {0});
        atomic_exchange_explicit(x + 4, (T)7, {0}); atomic_store(x + 5, (T)3);)",
                                                how));
      EXPECT_EQ(std::vector<double>(cells.begin(), cells.end()),
                (std::vector<double>{48, -192, -90, 90, 7, 3}))
          << how;
    }
  });
}

TEST_F(AtomicTest, ExchangesOfHalvesLoseNoValue) {
  // One object for all, one for each warp, several in a warp; and with some lanes left out.
  for (const char* object : {"0", "id / 32", "id % 3"}) {
    for (const char* condition : {"true", "id % 5 == 2", "id == 41"}) {
      for (const char* space : {"local", "global", ""}) {
        std::vector<Half> start(kContenders);
        std::iota(start.begin(), start.end(), Half{1});
        auto cells = contend<Half>(space, "atomic_half", start,
                                   std::format(R"(
          barrier(CLK_LOCAL_MEM_FENCE);
          if (id >= 3) {{
            T own = id + 1;
            for (int turn = 0; turn < 3; ++turn) if ({}) own = atomic_exchange(x + {}, own);
            atomic_store(x + id, own);
          }})",
                                               condition, object));
        EXPECT_NE(cells, start);
        std::ranges::sort(cells);
        EXPECT_EQ(cells, start) << space << " " << object << " " << condition;
      }
    }
  }
}

TEST_F(AtomicTest, PartialWarpsExchangeHalvesWithoutLoss) {
  const auto kernel = modernKernel(R"(
    kernel void k(global atomic_half* x) {
      const int own = get_global_id(0) + 1;
      atomic_store(x + own, atomic_exchange(x, atomic_exchange(x, (half)own)));
    })");
  for (const std::size_t group : {1, 16, 40}) {
    const auto cells = buffer(std::vector<Half>(101));
    run(kernel, Range({100}, {group}), cells);
    std::vector<Half> values = read(cells);
    std::ranges::sort(values);
    std::vector<Half> expected(values.size());
    std::iota(expected.begin(), expected.end(), Half{0});
    EXPECT_EQ(values, expected) << group;
  }
}

TEST_F(AtomicTest, AHalfServesAsALock) {
  for (const char* space : {"local", "global"}) {
    const auto cells = contend<Half>(space, "atomic_half", {0, 0, 0}, R"(
      while (atomic_exchange(x, (T)1) != 0) {}
      atomic_store(x + 1, atomic_load(x + 1) + (T)1);
      atomic_store(x, (T)0);
      atomic_fetch_max(x + 2, (T)sub_group_reduce_add(id % 32));)");
    EXPECT_EQ(cells, (std::vector<Half>{0, 96, 496})) << space;
  }
}

TEST_F(AtomicTest, AHalfMayEndItsMemory) {
  for (const char* space : {"local", "global", ""}) {
    const auto cells = contend<Half>(space, "atomic_half", {1, 2, 3}, R"(
      atomic_fetch_max(x + 2, (T)id);
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      if (id == 0) atomic_store(x, atomic_exchange(x + 2, (T)7));)");
    EXPECT_EQ(cells, (std::vector<Half>{95, 2, 7})) << space;
  }
}

TEST_F(AtomicTest, FloatsKeepDenormalsAndPassOverNans) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  const auto cells =
      contend<float>("global", "atomic_float", {0, 0x1p-140F, kNan, -kNan, kNan, -kNan, 5}, R"(
        atomic_fetch_add(x, 0x1p-149f); atomic_fetch_add(x + 1, 0.0f);
        atomic_fetch_max(x + 2, (T)id); atomic_fetch_min(x + 3, (T)id);
        atomic_fetch_max(x + 4, -1.0f - id); atomic_fetch_min(x + 5, -1.0f - id);
        atomic_fetch_max(x + 6, NAN);)");
  EXPECT_EQ(cells, (std::vector<float>{96 * 0x1p-149F, 0x1p-140F, 95, 0, -1, -96, 5}));
}

TEST_F(AtomicTest, AFlagGuardsPlainMemory) {
  const auto cells = contend<int>("global", "atomic_flag", {0, 0}, R"(
    for (bool done = false; !done;) {
      if (!atomic_flag_test_and_set_explicit(x, memory_order_acquire)) {
        cells[1] += id;
        atomic_flag_clear_explicit(x, memory_order_release);
        done = true;
      }
    })");
  EXPECT_EQ(cells, (std::vector{0, 4560}));
}

}  // namespace
}  // namespace cuttle::test
