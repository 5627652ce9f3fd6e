#include <fstream>

#include "dialect/dialect_fixture.h"

namespace cuttle::test {
namespace {

struct SourceCase {
  const char* name;
  const char* before;  // Program scope.
  const char* body;    // Of k(global int* o).
  std::vector<int> expected;
  const char* options = "";
  std::size_t items = 1;
};

class Dialect : public DialectTest, public ::testing::WithParamInterface<SourceCase> {};

TEST_P(Dialect, Runs) {
  const SourceCase& c = GetParam();
  const std::string text = std::string(c.before) + "\nkernel void k(global int* o) {\n" + c.body;
  expectOutput(build(text + "\n}", c.options), c.expected, c.items);
}

std::string nameOfCase(const ::testing::TestParamInfo<SourceCase>& info) { return info.param.name; }

const std::vector<SourceCase> kInlinePtx{
    {"Keywords",
     "",
     R"(
       int a, b, c;
       asm("mov.b32 %0, 1;" : "=r"(a));
       __asm volatile("mov.b32 %0, %1;" : "=r"(b) : "n"(2));
       __asm__ __volatile__("add.s32 %[sum], %[x], 1;" : [sum] "=r"(c) : [x] "r"(b));
       o[0] = a, o[1] = b, o[2] = c;)",
     {1, 2, 3}},
    {"RegistersWithOneOrTwoPercents",
     "",
     R"(
       int one, two;
       asm("mov.u32 %0, %laneid;" : "=r"(one));
       asm("mov.u32 %0, %%laneid;" : "=r"(two));
       asm volatile("{ .reg .b32 %mine; mov.u32 %%mine, %laneid; }");
       o[one] = 10 * one + two;)",
     {0, 11, 22},
     "",
     3},
    {"BracesAndPredicates",
     "",
     R"(
       asm("{\n\t.reg .pred %p;\n\t" "setp.eq.s32 %p, %1, 0; selp.s32 %0, 8, 9, %p; }"
           : "=r"(o[0]) : "r"(o[1]));)",
     {8}},
    {"EveryRegisterClass",
     "",
     R"(
       short h = 1; long l = 2; float f = 3; double d = 4;
       asm("add.s16 %0, %0, %0; add.s64 %1, %1, %1; add.f32 %2, %2, %2; add.f64 %3, %3, %3;"
           : "+h"(h), "+l"(l), "+f"(f), "+d"(d));
       o[0] = h, o[1] = l, o[2] = f, o[3] = d;)",
     {2, 4, 6, 8}},
    {"Pointers",
     "",
     R"(
       local int shared[2];
       asm volatile("st.shared.s32 [%0], 6;" :: "l"(&shared[1]) : "memory");
       asm volatile("st.global.s32 [%0], %1;" :: "l"(o + 1), "r"(shared[1]) : "memory");)",
     {0, 6}},
    {"ConstantPointer",
     "constant int table[] = {3, 4};",
     R"(asm("ld.const.s32 %0, [%1];" : "=r"(*o) : "l"(table + *o + 1));)",
     {4}},
    {"OperandsUnlikeTheirRegisters",
     "",
     R"(
       bool yes = *o == 0; uint2 pair = (uint2)(*o, 5); ulong high; float sum;
       asm("add.u32 %0, %1, 2;" : "=r"(o[0]) : "r"(yes));
       asm("shr.u64 %0, %1, 32;" : "=l"(high) : "l"(pair));
       asm("add.f32 %0, %1, %1;" : "=f"(sum) : "f"(3.0));
       o[1] = high, o[2] = sum;)",
     {3, 5, 6}},
    {"NarrowOperands",
     R"(#define COPY(to, from) asm("mov.b32 %0, %1;" : "=r"(to) : "r"(from)))",
     R"(
       int word = *o + 0x1234FFFD; long wide; short both = word;
       COPY(o[0], (uchar)word); COPY(o[1], (ushort)word);
       COPY(o[2], (char)word); COPY(o[3], (short)word);
       asm("shr.s64 %0, %1, 32;" : "=l"(wide) : "l"(-word));
       asm("shr.u32 %0, %0, 20;" : "+r"(both));
       asm("add.s32 %0, %0, 1;" : "=r"(o[6]) : "0"((char)word));
       o[4] = wide, o[5] = both;)",
     {0xFD, 0xFFFD, -3, -3, -1, 0xFFF, -2}},
    {"NarrowOperandsOfTemplates",
     R"(
       template <class T> int widen(T x) {
         int y;
         asm("mov.b32 %0, %1;" : "=r"(y) : "r"(x));
         return y;
       })",
     "o[0] = widen<char>(o[2] - 1), o[1] = widen<uchar>(o[2] - 1);",
     {-1, 255},
     "-cl-std=CLC++2021"},
    {"OutputsUnlikeTheirRegisters",
     "",
     R"(
       uint2 pair = (uint2)(*o, 5); double wide;
       asm("shr.u64 %0, %0, 32; mov.f32 %1, 3.0;" : "+l"(pair), "=f"(wide));
       o[0] = pair.x, o[1] = wide;
       asm("mov.b64 %0, 0x700000000;" : "=l"(pair));
       o[2] = pair.y;)",
     {5, 3, 7}},
    {"TextInPieces",
     R"(#define READ(to, name) asm("mov.u32 %" "0, %" #name "; // 100% sure" : "=r"(to)))",
     R"(
       READ(o[0], ntid.x);
       asm("{ .reg .b32 %r7;" "mov.u32 %r7, %" "%ntid.y; add.u32 %0, %r7, 1; }" : "=r"(o[1]));)",
     {1, 2}},
    {"OperandWithAModifier", "", R"(asm("add.s32 %0, %r1, 2;" : "=r"(*o) : "r"(*o + 40));)", {42}},
    {"BorrowAcrossStatements",
     "",
     R"(
       asm("sub.cc.u32 %0, %1, 1;" : "=r"(o[0]) : "r"(o[2]));
       asm("subc.u32 %0, 10, 0;" : "=r"(o[1]));)",
     {-1, 9}},
};

const std::vector<SourceCase> kOldC{
    {"ImplicitInt", "twice(int x) { return 2 * x; }", "const four = 4; *o = twice(four);", {8}},
    {"CallBeforeDeclaration",
     R"(
       int first(global int* p) { later(p, 2); return later(p + 1, 3) + 1; }
       int later(global int* p, int x) { return *p = x; }
       int unused() { return amd_bitalign(1, 2, 3); })",
     "o[2] = first(o);",
     {2, 3, 4}},
    {"ArgumentsOfLaterFunctions",
     R"(
       void first(global int* p, local int* s) {
         p[0] = twice(get_global_id(0) + 1), p[1] = high(*p - 3), p[2] = whole(2.5f), set(s);
       }
       int twice(int x) { return 2 * x; }
       int high(long x) { return x >> 32; }
       int whole(int x) { return x; }
       int set(int* p) { return *p = 5; })",
     "local int s; first(o, &s), o[3] = s;",
     {2, -1, 2, 5}},
    {"ResultsOfLaterFunctions",
     R"(
       typedef struct { int x, y; } Pair;
       void first(global int* p) {
         const int seven[] = {7};
         set(p);
         p[1] = 4 * halved(3), p[2] = spread(6).w, p[3] = pair(seven).y;
       }
       void set(global int* p) { *p = 5; }
       static inline float halved(float x) { return x / 2; }
       uint4 spread(uchar x) { return x; }
       Pair pair(const int y[]) { return (Pair){0, *y}; })",
     "first(o);",
     {5, 6, 6, 7}},
    {"LaterOverloads",
     R"(
       int first() { return 10 * kind(2.5f) + kind(2); }
       int __attribute__((overloadable)) kind(int x) { return 1; }
       int __attribute__((overloadable)) kind(float x) { return 2; })",
     "*o = first();",
     {21}},
    {"PointerConversions",
     "",
     R"(
       global short* halves = o;
       long address = o + 1;
       global int* again = address;
       halves[1] = 1, *again = 2;)",
     {65536, 2}},
    {"ReturnWithoutValue", "int set(global int* p) { *p = 3; return; }", "set(o);", {3}},
    {"PlainInline",
     "inline int half_of(int x) { return x / 2; }",
     "*o = half_of(*o + 8);",
     {4},
     "-cl-opt-disable"},
    {"StaticInVersion11", "static int one() { return 1; }", "*o = one();", {1}, "-cl-std=CL1.1"},
    {"Int128", "", "*o = (unsigned __int128)(ulong)(*o - 1) * 4 >> 64;", {3}},
    {"BitFields",
     "struct Bits { uint low : 3, high : 5; };",
     "struct Bits b = {*o + 9, 2}; *o = b.low + b.high;",
     {3}},
    {"VariadicMacros", "#define LIST(...) {__VA_ARGS__}", "int a[] = LIST(4, 5); *o = a[1];", {5}},
    {"LongDouble", "", "long double x = *o + 1.5L; o[0] = x * 4, o[1] = sizeof x;", {6, 8}},
    {"NarrowValuesReinterpreted", "", "short s = *o - 2; *o = as_int(s);", {-2}},
    {"LiteralReinterpreted", "", "*o = as_long((int2){2, 0});", {2}, "-Werror"},
    {"LiteralReinterpretedUnderLaxRules", "int lax;", "*o = as_int((short2){2, 0});", {2}},
    {"ClangsMathBuiltins",
     "",
     "*o = round(__builtin_powf(*o + 2, 3) + __builtin_exp(*o) + __builtin_cosf(*o));",
     {10}},
    {"WarningsOfLaterCompilers",
     "int same(x) int x; { return x; }",
     "float unit = (*o + 0x1p31f) / INT_MAX; *o = same(unit);",
     {1},
     "-Werror"},
    {"MutualRecursion",
     R"(
       int odd(int n);
       int even(int n) { return n == 0 ? 1 : 2 * odd(n - 1) + n; }
       int odd(int n) { return n == 0 ? 0 : even(n - 1) + n; })",
     "*o = even(*o + 4);",
     {22}},
    {"TypePunning",
     "",
     R"(
       global float* f = (global float*)o + o[1];
       o[0] = 5, *f = 0.5f, o[1] = o[0];)",
     {0x3F000000, 0x3F000000}},
    {"UnrollPragmas",
     "#pragma OPENCL EXTENSION cl_nv_pragma_unroll : enable",
     R"(
       #pragma unroll
       for (int i = 0; i < 3; ++i) o[0] += i;
       #pragma unroll 1
       for (int i = 0; i < 4; ++i) o[1] += i;)",
     {3, 6},
     "-Werror"},
};

const std::vector<SourceCase> kAddressSpaces{
    {"PlainPointersHoldAnyAddress",
     R"(
       constant int seven = 7;
       void copy(int* to, const int* from) { *to = *from; })",
     R"(
       local int shared;
       int own;
       copy((int*)&shared, (const int*)&seven), copy(&own, &shared), copy(o, &own);)",
     {7}},
    {"AtomicsOnPlainPointers",
     "void add(volatile int* p) { atomic_add(p, 2); }",
     R"(
       local int shared;
       shared = 0, barrier(CLK_LOCAL_MEM_FENCE);
       add(o), add(&shared), atomic_inc(o + 1), atom_max((uint*)o + 2, 7), atomic_inc((long*)o + 2);
       barrier(CLK_LOCAL_MEM_FENCE), o[3] = shared;)",
     {8, 4, 7, 8, 4},
     "",
     4},
    {"AtomicsBesideTheProgramsOwn",
     "void atomic_add(volatile global float* p, float x) { *p += x; }",
     "atomic_add((global long*)o, 0x200000001), atomic_add((int*)o + 2, 3);",
     {1, 2, 3}},
    {"AtomicsOnGenericPointers",
     "void add(int* p) { atomic_add(p, 2), atomic_cmpxchg(p + 1, 0, 5); }",
     "add(o), atomic_inc(o + 2);",
     {8, 5, 4},
     "-cl-std=CL2.0",
     4},
    {"GlobalCastToConstant",
     "int next(constant int* p) { return *p + 1; }",
     "o[1] = next((constant int*)o);",
     {0, 1}},
    {"StringInPlainPointer", "", R"(const char* text = "ab"; *o = text[*o + 1];)", {'b'}},
    {"TableWithoutSpace",
     "const int table[] = {3, 4}; static const float scale = 2;",
     "*o = scale * table[*o + 1];",
     {8}},
    {"StaticTableInFunction",
     "int at(int i) { static const int t[] = {5, 6}; return t[i]; }",
     "*o = at(*o + 1);",
     {6}},
    {"ArraysInAFunction",
     R"(
       int swapped(size_t id) {
         constant int values[] = {4, 9};
         local int s[2];
         s[id] = values[id];
         barrier(CLK_LOCAL_MEM_FENCE);
         return s[1 - id];
       })",
     "o[get_local_id(0)] = swapped(get_local_id(0));",
     {9, 4},
     "",
     2},
    {"SamplerWithoutConst",
     R"(
       sampler_t nearest = CLK_FILTER_NEAREST;
       kernel void other(image2d_t image, global float4* p) {
         *p = read_imagef(image, nearest, (int2)0);
       })",
     "*o = 1;",
     {1}},
    {"LocalArrayInBlock",
     "",
     R"(
       if (o[9] == 0) {
         local int s[2];
         s[get_local_id(0)] = get_local_id(0) + 1;
         barrier(CLK_LOCAL_MEM_FENCE);
         o[get_local_id(0)] = s[1 - get_local_id(0)];
       })",
     {2, 1},
     "",
     2},
};

const std::vector<SourceCase> kNames{
    {"OfLibm",
     "float sqrtf(float x) { return x + 1; } void memset(global int* p) { *p = 2; }",
     "o[0] = sqrtf(o[0] + 8), memset(o + 1);",
     {9, 2}},
    {"OfPtx",
     R"(
       constant int WARP_SZ[] = {1, 2};
       __attribute__((noinline)) int mov(int pred) { return WARP_SZ[pred]; }
       __attribute__((noinline)) int größe(int x) { return x + 1; })",
     "*o = größe(mov(*o + 1));",
     {3}},
    {"OfNewerBuiltins",
     R"(
       uint ctz(uint x) { return 1; }
       int get_sub_group_size() { return 2; }
       float work_group_reduce_add(float x) { return 3; }
       constant int bit_reverse = 4;)",
     R"(
       o[0] = ctz(8), o[1] = get_sub_group_size(), o[2] = work_group_reduce_add(1);
       o[3] = bit_reverse;)",
     {1, 2, 3, 4},
     "-cl-std=CL3.0 -Werror"},
    {"OfNewerTypesAndKeywords",
     R"(
       const int needsLaxRules = 1;
       typedef short atomic_int;
       typedef struct { int pipe, generic; } queue_t;)",
     "queue_t q = {1, 2}; o[0] = q.pipe + q.generic, o[1] = sizeof(atomic_int);",
     {3, 2}},
    {"OfHalfPrecision",
     R"(
       typedef struct { ushort x, y; } half2;
       constant int HALF_MAX = 5;
       int as_half(half2 pair) { return pair.y; })",
     "half2 pair = {1, 2}; o[0] = as_half(pair), o[1] = HALF_MAX, o[2] = HALF_DIG;",
     {2, 5, 3}},
    {"OfMacrosInOptions",
     "#define M_PI_H 3",
     "o[0] = M_PI_H + HALF_MAX, o[1] = sizeof(half4);",
     {7, 16},
     "-Werror -DHALF_MAX=4 -Dhalf4=float4"},
    {"OfANewerBuiltinsOverload",
     "static int __attribute__((overloadable)) sub_group_reduce_add(int x) { return x + 1; }",
     "*o = sub_group_reduce_add(5);",
     {6}},
    {"OfOlderBuiltins",
     "uint popcount(uint x) { return 9; } constant int step = 2;",
     "o[0] = popcount(1u), o[1] = step;",
     {9, 2}},
    {"BesideABuiltin",
     "int max(int a, int b, int c) { return max(max(a, b), c); }",
     "o[0] = max(1, 5, 2), o[1] = 2 * max(1.5f, 0.0f);",
     {5, 3}},
    {"BesideBuiltinsUnderLaxRules",
     R"(
       int needsLaxRules;
       int max(int a, int b);
       int max(int a, int b) { return 9; }
       static float4 mix(float4 a, float4 mix) { return a + mix; }
       float clz(uint x) { return 7; }
       int atomic_load(int* p) { return *p; })",
     R"(
       o[0] = max(1, 2), o[1] = 2 * max(1.5f, 0.5f), o[2] = mix(0.0f, 10.0f, 0.5f);
       o[3] = mix(1, 2).x, o[4] = clz(1u), o[5] = clz(1ul), o[6] = atomic_load(o);)",
     {9, 3, 5, 3, 7, 63, 9}},
    {"InAnAmbiguousCall",
     "int max(int a, int b) { return 9; }\n#define MAX(a, b) max(a, b)",
     "o[0] = max(1u, 2), o[1] = MAX(1, 2ul), o[2] = 2 * MAX(1.5f, 0.5f);",
     {9, 9, 3}},
    {"InAPrototypeOfABuiltin",
     "float early(float x) { return fabs(x); } float sqrt(float), fabs(float);",
     "size_t get_local_size(uint); o[0] = sqrt(early(*o - 9) * fabs(-1.0f)), o[1] = "
     "get_local_size(0);",
     {3, 1}},
    {"InAPrototypeUnderLaxRules",
     "int needsLaxRules; float sqrt(float x);",
     "*o = sqrt(*o + 9.0f) + sqrt((float2)4).y;",
     {5}},
    {"OverloadingABuiltin",
     R"(
       typedef struct { int n; } Box;
       int __attribute__((overloadable)) ctz(Box b) { return ctz(b.n); })",
     "o[0] = ctz((Box){8}), o[1] = ctz(4);",
     {3, 2},
     "-cl-std=CL3.0"},
    {"OfTheVendorsMacros",
     R"(
       #if !defined(cl_nv_compiler_options) || defined(__CUDA_ARCH__) || defined(__SPIR__)
       #error
       #endif)",
     "*o = __NV_CL_C_VERSION;",
     {120}},
};

const std::vector<SourceCase> kVersions{
    {"Version2",
     "global int total = 5; void add(int* p) { *p += total; }",
     "add(o), atomic_fetch_add((global atomic_int*)o, 1);",
     {6},
     "-cl-std=CL2.0"},
    {"Version3WithoutAsking",
     "",
     "work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group); *o = 1;",
     {1}},
    {"WideAtomicsByTheirNewerName",
     "",
     "atomic_add((global ulong*)o, 0x300000002UL), atomic_inc(o);",
     {3, 3}},
    {"SubGroupsInVersion12",
     "#pragma OPENCL EXTENSION cl_khr_subgroups : enable",
     "*o = sub_group_reduce_add(2);",
     {8},
     "-Werror",
     4},
    {"CppTemplates",
     R"(
       template <int N> struct Power { int operator()(int x) const { return x << N; } };)",
     "auto add = [&](auto x) { *o += x; }; add(Power<2>()(3)), add(::sqrt(4.0f));",
     {14},
     "-cl-std=CLC++2021"},
    {"CppConstructors",
     R"(
       struct Counter { int n; Counter(int start) : n(start * 2) {} };
       Counter counter(21);)",
     "*o = counter.n;",
     {42},
     "-cl-std=CLC++2021"},
};

const std::vector<SourceCase> kEditors{
    {"JoinedFilesWithMarks",
     "\xEF\xBB\xBF#define A 1\r\n\xEF\xBB\xBF#define B \\\r\n 2\r\n",
     "*o = A + B;",
     {3},
     "-Werror"},
    {"MarkInAString", "", "*o = sizeof \"\xEF\xBB\xBF\";", {4}},
    {"MarkAfterLoneQuotes",
     "/* 5\" */\xEF\xBB\xBF constant char quote = '\"';\xEF\xBB\xBF // it's\n\xEF\xBB\xBF",
     "*o = sizeof \"\\\"\xEF\xBB\xBF\";",
     {5}},
    {"NoBreakSpaceOfLatin1",
     "constant int voil\xC3\xA0 = 2;",
     "o[0]\xA0=\xA0voil\xC3\xA0, o[1] = (uchar)\"\xA0\"[0];",
     {2, 0xA0}},
    {"CtrlZBeforeMoreText", "#define A 1\r\n\x1A\r\n", "*o = A;", {1}, "-Werror"},
    {"Latin1AndNoBreakSpaces", "// d\xE9j\xE0 vu", "*o\xC2\xA0= sizeof \"\xE9\";", {2}, "-Werror"},
};

INSTANTIATE_TEST_SUITE_P(InlinePtx, Dialect, ::testing::ValuesIn(kInlinePtx), nameOfCase);
INSTANTIATE_TEST_SUITE_P(OldC, Dialect, ::testing::ValuesIn(kOldC), nameOfCase);
INSTANTIATE_TEST_SUITE_P(AddressSpaces, Dialect, ::testing::ValuesIn(kAddressSpaces), nameOfCase);
INSTANTIATE_TEST_SUITE_P(Names, Dialect, ::testing::ValuesIn(kNames), nameOfCase);
INSTANTIATE_TEST_SUITE_P(Versions, Dialect, ::testing::ValuesIn(kVersions), nameOfCase);
INSTANTIATE_TEST_SUITE_P(Editors, Dialect, ::testing::ValuesIn(kEditors), nameOfCase);

TEST_F(DialectTest, IncludesUtf16AndIgnoresPadding) {
  std::ofstream header(scratchDirectory() / "wide.h", std::ios::binary);
  header << "\xFF\xFE";
  for (const char c : std::string("#define N 6\r\n")) header << c << '\0';
  header.close();
  expectOutput(build("#include \"wide.h\"\nkernel void k(global int* o) { *o = N; }\x1A",
                     "-Werror -I \"" + scratchDirectory().string() + '"'),
               {6});
}

TEST_F(DialectTest, IncludesByPathsWithBackslashes) {
  std::filesystem::create_directory(scratchDirectory() / "sub");
  std::ofstream(scratchDirectory() / "sub/near.h") << "#include \"next.h\"\n";
  std::ofstream(scratchDirectory() / "sub/next.h") << "#define N 6\n";
  expectOutput(build(R"(
    #include "sub\near.h"
    # include <sub\\next.h>
    kernel void k(global int* o) { *o = N; })",
                     "-I \"" + scratchDirectory().string() + '"'),
               {6});
}

TEST_F(DialectTest, TheSourceMayBeUtf16) {
  std::string wide = "\xFF\xFE";
  for (const char c : std::string_view("kernel void k(global int* o) { *o = 6; }"))
    wide += {c, '\0'};
  expectOutput(build(wide), {6});
}

TEST_F(DialectTest, LanesOfAWarpShareDataAcrossAFence) {
  expectOutput(build(R"(
    kernel void k(global int* o) {
      local int sums[32];
      const int lane = get_local_id(0);
      sums[lane] = lane;
      for (int stride = 16; stride > 0; stride /= 2) {
        mem_fence(CLK_LOCAL_MEM_FENCE);
        if (lane < stride) sums[lane] += sums[lane + stride];
      }
      if (lane == 0) *o = sums[0];
    })"),
               {496}, 32);
}

TEST_F(DialectTest, LanesOfAWarpTakeTurnsAtVolatileMemory) {
  expectOutput(build(R"(
    kernel void k(global int* o) {
      volatile local int count, sums[32], last;
      const int lane = get_local_id(0);
      count = 0;
      sums[lane] = 1;
      for (int turn = 0; turn < 32; ++turn) if (lane == turn) count += 1;
      for (int turn = 1; turn < 8; ++turn) if (lane == turn) sums[lane] += sums[lane - 1];
      if (lane == 31) last = 7;
      if (lane == 0) vstore3((int3)(count, sums[7], last), 0, o);
    })"),
               {32, 8, 7}, 32);
}

TEST_F(DialectTest, KernelTakesASize) {
  const auto out = zeros<cl_ulong>(1);
  run(kernel(build("kernel void k(global size_t* o, size_t n) { *o = n; }"), "k"), Range({1}), out,
      cl_ulong{1} << 40);
  EXPECT_EQ(read(out)[0], cl_ulong{1} << 40);
}

TEST_F(DialectTest, LaterKernelCanBeCalledAndLaunched) {
  const Program program = build(R"(
    kernel void first(global int* o) { k(o + 1); }
    kernel void k(global int* o) { *o = 5; })");
  expectOutput(program, {5});
  const auto out = zeros<int>(2);
  run(kernel(program, "first"), Range({1}), out);
  EXPECT_THAT(read(out), ::testing::ElementsAre(0, 5));
}

TEST_F(DialectTest, UndeclaredFunctionMustBeDefinedAsCalled) {
  for (const char* rest :
       {"", "int later(int x, int y) { return x; }", "constant int later = 1;"}) {
    const Program program =
        source(std::string("kernel void k(global int* o) { *o = later(1); }") + rest);
    EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
    EXPECT_THAT(buildLog(program), ::testing::ContainsRegex("error: .*'later'"));
  }
}

TEST_F(DialectTest, UndeclaredFunctionMustBeLinkedAsCalled) {
  const Program caller = source("kernel void k(global int* o) { *o = other(1); }");
  const Program callee = source("int other(long x) { return x; }");
  const std::array<cl_program, 2> parts{caller, callee};
  for (cl_program part : parts) {
    ASSERT_EQ(clCompileProgram(part, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr),
              CL_SUCCESS);
  }
  cl_int code = CL_SUCCESS;
  const Program linked(
      clLinkProgram(context, 0, nullptr, "", parts.size(), parts.data(), nullptr, nullptr, &code));
  EXPECT_EQ(code, CL_LINK_PROGRAM_FAILURE);
  EXPECT_THAT(buildLog(linked), ::testing::HasSubstr("calls 'other' with other types"));
}

TEST_F(DialectTest, ChosenVersionIsKept) {
  const Program program = source("#if __OPENCL_C_VERSION__ < 200\n#error\n#endif");
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-cl-std=CL1.2", nullptr, nullptr),
            CL_BUILD_PROGRAM_FAILURE);
}

TEST_F(DialectTest, BadInlinePtxFailsTheBuild) {
  const Program program = source(R"(kernel void k() { asm volatile("no.such.thing 42;"); })");
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(buildLog(program), ::testing::HasSubstr("no.such.thing 42;"));
}

}  // namespace
}  // namespace cuttle::test
