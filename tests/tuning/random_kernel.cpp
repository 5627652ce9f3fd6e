#include "tuning/random_kernel.h"

#include <map>
#include <vector>

namespace cuttle::test {
namespace {

// A symbol is $ and a letter. The counters k and j stay between 0 and 40.
struct Rule {
  std::vector<const char*> leaves;
  std::vector<const char*> branches = {};
};

const Rule kInteger{{"a",
                     "(int)b",
                     "(int)c",
                     "x",
                     "y",
                     "k",
                     "j",
                     "n",
                     "n",
                     "turns",
                     "(int)u",
                     "(int)(w >> 29)",
                     "tiny",
                     "small",
                     "v.y",
                     "bytes.s3",
                     "own[2]",
                     "own[k & 7]",
                     "pair.key",
                     "record.shorts[1]",
                     "(int)record.list[k & 3]",
                     "TO_INT($L)",
                     "TO_INT($L)",
                     "TO_INT($L)",
                     "(int)MINE($W)",
                     "steps[k % 5]",
                     "(int)get_global_size(0)",
                     "(int)(get_global_id(0) >> 3)",
                     "$Q"},
                    {"($I + $I)",
                     "($I - $I)",
                     "($I * $I)",
                     "($I ^ $I)",
                     "($I & $I)",
                     "($I | 3)",
                     "(-$I * 3)",
                     "OVER($I, a)",
                     "REST($I, a)",
                     "OVER($I, $I)",
                     "REST($I, record.divisor)",
                     "REST($I, width)",
                     "(int)OVER((uint)$I, b)",
                     "(int)REST((uint)$I, b)",
                     "(int)((uint)$I / 24)",
                     "($I % 12)",
                     "($I / 8)",
                     "max($I + 5, 9)",
                     "min($I + 0, $I + 1)",
                     "clamp($I - 2, -3, 70)",
                     "($I << a)",
                     "($I >> b)",
                     "(int)((uint)$I >> 5)",
                     "($I + a < $I ? $I : 7)",
                     "($G ? $I : $I)",
                     "($G)",
                     "TO_INT($F)",
                     "(int)TO_UINT($F)",
                     "TO_INT(a * 3e9f)",
                     "(int)$B",
                     "(int)($B >> 32)",
                     "mul_hi($I + 0, a)",
                     "(int)abs($I + 0)",
                     "clz($I + 0)",
                     "popcount($I + 0)",
                     "rotate($I + 0, a)",
                     "(char)$I",
                     "(uchar)($I + 200)",
                     "(short)($I * 77)",
                     "(ushort)$I",
                     "add_sat((short)$I, (short)$I)",
                     "convert_uchar_sat($I)",
                     "hadd($I + 0, $I + 0)",
                     "mul24((short)$I + 0, k)",
                     "($V).z",
                     "($N).s5",
                     "as_int(($N).lo)",
                     "BITS($F)",
                     "mixed($I, &pair, table + x)",
                     "any($V < $V)"}};

const Rule kGroupQuery{{"x", "y", "(int)get_local_id(0)", "(int)get_group_id(1)",
                        "(int)get_local_size(0)", "(int)get_num_groups(0)", "(int)get_local_id(2)",
                        "(int)get_group_id(0)", "(int)get_global_offset(0)"}};

const Rule kLong{{"c", "w", "(long)i", "(long)get_global_id(0)", "(long)b", "(long)a"},
                 {"($I * 0x123456789L)", "($B + $B)", "($B * $B)", "OVER($B, c)", "REST($B, c)",
                  "OVER($B, (long)a)", "REST(OVER((long)x, c), (long)width)",
                  "(long)REST((ulong)$B, (ulong)c)", "(long)OVER(get_global_id(1), (size_t)a)",
                  "(long)REST(get_global_id(0), (size_t)c)", "($B >> k)", "(long)($I * a)",
                  "(long)(uint)$I", "mul_hi($B, c)", "($B % 1000)", "DOUBLE_BITS($D)"}};

const Rule kReal{
    {"f", "r", "r", "g.z", "(float)a", "(float)$L", "(float)$L", "(float)$L", "(float)(b + 1)",
     "(float)(k - 1)", "pair.weight", "(-0.0f)", "as_float(0x7F800000 + turns)"},
    {"($F + $F)",
     "($F - $F)",
     "($F * $F)",
     "($F * $F + $F)",
     "fma($F, $F, $F)",
     "($F / $F)",
     "($F / (float)a)",
     "($F * (turns - 4))",
     "(a > 0 ? 1.0f : $F)",
     "(b == 1 ? NAN : $F)",
     "(-$F)",
     "fabs($F)",
     "copysign($F, (float)(a | 1))",
     "sqrt($F)",
     "NEARLY(rsqrt, (float)b)",
     "NEARLY(native_exp, $F)",
     "NEARLY(native_sin, (float)turns)",
     "NEARLY(log, $F)",
     "fmax($F, 0.25f)",
     "NEARLY_MIN($F, $F)",
     "floor($F)",
     "capped($F, turns - 3)",
     "(float)$I",
     "($F < $F ? $F : 0.1f)",
     "(float)$D",
     "($R).y",
     "(float)$H"}};

const Rule kDouble{{"d", "(double)f", "(double)(a - 6)", "(double)$L", "0.3"},
                   {"($D * $D)", "($D - $D)", "($D + $F)", "fma($D, $D, $D)", "($D / $D)", "(-$D)",
                    "fabs($D)", "($G ? $D : 1.0)", "(double)$B"}};

const Rule kHalf{{"(HALF)f", "h.y", "(HALF)(turns - 4)"},
                 {"(HALF)$F", "($H * $H)", "($H + $H)", "(-$H)", "(h * $H + $H).z"}};

const Rule kIntegers{
    {"v", "(int4)(x, y, a, n)", "as_int4(WORDS(4))"},
    {"($V + $V)", "($V * $I)", "($V).wzyx", "($V >> 3)", "min($V, $V)", "select($V, $V, $V > 0)",
     "convert_int4(($N).even)", "($R < $R)", "convert_int4_sat($R)", "($V / 7)", "(int4)($I)",
     "shuffle($V, as_uint4($V))"}};

const Rule kNarrow{
    {"bytes", "convert_uchar8(vload8(0, steps) + x)"},
    {"($N + $N)", "($N * (uchar)$I)", "($N >> 2)", "sub_sat($N, $N)", "abs_diff($N, $N)",
     "($N).s76543210", "as_uchar8(convert_short4($V) + (short)9)",
     "convert_uchar8_sat(convert_short8($N) * (short)3 - (short)$I)", "($N % (uchar)5)",
     "rhadd($N, $N)"}};

const Rule kReals{{"g", "convert_float4(vload4(0, table + x))", "convert_float4(vload4(y, table))"},
                  {"($R + $R)", "($R * $F)", "($R * (float4)(1, -1, 2, a))", "($R).yxwz", "(-$R)",
                   "convert_float4($V)", "($R > 0 ? $R : g)", "(float4)($F, $F, g.lo)"}};

const Rule kLoad{{"in[base + i]", "in[base + i]", "out[i]", "table[$X]", "table[$X]", "table[$X]",
                  "table[$X]", "(table + 2000)[-(int)i]", "(table + 45)[k - x]"}};

const Rule kIndex{{"i",
                   "i + 1",
                   "i + width",
                   "x * height + y",
                   "y",
                   "3 * x + 2",
                   "n & 1023",
                   "clamp(x - 2, 0, width - 1) + clamp(y + 1, 0, height - 1) * width",
                   "i % 12 * 8 + i / 12",
                   "min((uint)x + 3, 20u)",
                   "k * width + x",
                   "y * turns + k",
                   "x * turns + k",
                   "k",
                   "j * 41 + k",
                   "items - 1 - i",
                   "(turns - k + 40) * width + x",
                   "(uint)i + b - b",
                   "(x + 0xFFFFFFF0u) + 20",
                   "(uchar)(x + 250)",
                   "128 + (char)(x * 9 + k)",
                   "(ushort)(i - 3) >> 5",
                   "(x + width - 1) % width + (y + k) % height * width",
                   "i ^ 1",
                   "i / 2 + k",
                   "u % 1000",
                   "(size_t)y * width + (x | 1)",
                   "max(x - k, 0)",
                   "2 * i + 1",
                   "(uint)(x - 1) < (uint)width ? x - 1 : 0",
                   "i / width + i % width * height"}};

const Rule kWord{{"0", "1", "2", "3", "7", "k & 7", "j & 7", "n & 7", "(x + 1) & 7", "turns & 7"}};

const Rule kGuard{{"x > 0 && x < width - 1", "y != 0", "a > 0", "(x + y) % 3 == 0", "k != x",
                   "i < items - 3", "x < turns", "(uint)(x - 2) < b", "x >= y", "n & 1", "k < 2"},
                  {"$I < $I", "$F > $F", "($G) && ($G)", "($G) || ($G)", "!($G)"}};

const Rule kLoop{{"for (int k = 0; k < turns; k++)", "for (int k = 0; k < turns; k++)",
                  "for (int k = x % 5; k < turns; k++)", "for (int k = turns - 1; k >= 0; k--)",
                  "for (int k = 0; k < 3; k++)", "for (int k = 0; k < 8; k++)",
                  "for (int k = x; k < 40; k += get_global_size(0))",
                  "for (int k = 1; k <= turns; k *= 2)", "for (int k = n & 7; k > 0; k -= 3)",
                  "for (int k = 0, end = TO_INT(table[i]) & 7; k != end; k++)",
                  "for (uchar wraps = 250, k = 0; wraps != (turns & 7); wraps++, k++)",
                  "for (int j = y & 1; j < 2 + (a & 1); j++)", "for (int j = 0; j <= k % 4; j++)",
                  "for (int j = max(x - 2, 0); j < min(x + 2, width); j++)",
                  "_Pragma(\"unroll 3\") for (int k = 0; k < turns; k += 2)"}};

const Rule kAssignment{
    {"n += $I;\n",
     "n = n * 31 + $I;\n",
     "r += $F;\n",
     "r = $F;\n",
     "u = u * 3 + $I;\n",
     "w ^= $B;\n",
     "d += $D;\n",
     "tiny += $I;\n",
     "small = small * 5 - $I;\n",
     "v += $V;\n",
     "v.xz = ($V).wy;\n",
     "bytes ^= $N;\n",
     "g = $R;\n",
     "h = h * $H + $H;\n",
     "own[$W] += $I;\n",
     "pair.key ^= $I, pair.tags[k % 3] += 7;\n",
     "out[i] = $I;\n",
     "out[i] = FROM_FLOAT($F);\n",
     "out[i] += $L;\n",
     "out[i] += $L * $L;\n",
     "r += f * $L * $L;\n",
     "MINE($W) = $I;\n",
     "MINE($W) += $I;\n",
     "MINE($W) = BITS($F);\n",
     "((global uchar*)&MINE($W))[k & 3] = $I;\n",
     "((global short*)&MINE($W))[1] -= $I;\n",
     "SET_WORDS(4, as_uint4($V));\n",
     "atomic_add(&sums[$I & 15], $I);\n",
     "atomic_max(&sums[16 + (y & 15)], $I);\n",
     "atomic_xor(&sums[32 + k % 32], $I);\n",
     "{ Pair old = pair; old.key += $I; if ($G) pair = old; }\n",
     "{ global const T* from = $G ? table + x : in + base + i; n += TO_INT(*from); }\n",
     "{ int* which = $G ? &n : &own[3]; *which += 5; }\n"}};

const Rule kStatement{
    {"$A"},
    {"$A", "$A$A", "if ($G) $Aelse $A", "if ($G) { $P$P}\n", "if ($G) { $P} else { $P}\n", "$O $A",
     "$O $A", "$O { $P$A}\n", "$O { $O { $P} $A}\n", "$O { $Aif ($G) continue; $P}\n",
     "$O { if ($G) break; $P}\n", "switch ($I & 3) { case 0: $Pcase 1: $Pbreak; default: n++; }\n",
     "{ int k = 0; do { $P} while (++k < 5 && ($G)); }\n", "if ($G) { $ALEAVE; }\n",
     "$O { $Aif (($G) && k > 1) LEAVE; }\n",
     "for (global const T* at = table + x; at < table + x + 3 * turns; at += 3) r += *at;\n",
     "{ int many[24]; for (int k = 0; k < 24; k++) many[k] = $I; n += many[u % 24]; }\n"}};

const Rule kExchange{
    {"$P", "$P", "$P", "$P", "$P", "$P", "$P",
     "shared[lane] = $I; MEET; n += shared[(lane + 1) % lanes]; MEET;\n",
     "shared[lane] = $I;\nfor (int s = lanes / 2; s > 0; s /= 2) { MEET; if (lane < s) "
     "shared[lane] += shared[lane + s]; }\nMEET; n ^= shared[0]; MEET;\n",
     "if (lane == 0) shared[0] = $I; MEET; atomic_add(shared, $I); MEET; n += shared[0]; MEET;\n",
     "for (int k = lane; k < 64; k += lanes) shared[k] = TO_INT(table[k]); MEET; "
     "n += shared[n & 63]; MEET;\n",
     "for (int k = 0; k < turns; k += 8) { spare[lane] = $I; MEET; r += spare[lanes - 1 - lane]; "
     "$AMEET; }\n",
     "spare[lane] = $I;\nfor (int s = 1; s < lanes; s *= 2) { MEET; int before = lane >= s ? "
     "spare[lane - s] : 0; MEET; spare[lane] += before; }\nu += spare[lane]; MEET;\n",
     "tile[get_local_id(0)][row] = $I; MEET;\nfor (int k = 0; k < get_local_size(0); k++) "
     "n += tile[k][row] * tile[get_local_id(0)][0]; MEET;\n",
     "if (get_group_id(0) & 1) { spare[lane] = $I; MEET; n -= spare[lane / 2]; MEET; }\n",
     "if (get_group_id(0) == b) return;\n",
     "out[i] = $I; MEET; n += TO_INT(out[i - get_local_id(0)]); MEET;\n",
     "((local char*)spare)[lane] = $I; MEET; tiny ^= ((local char*)spare)[lanes - 1 - lane]; "
     "MEET;\n",
     "{ local int *from = shared, *to = spare; from[lane] = $I;\nfor (int k = 0; k < turns % 4; "
     "k++) { MEET; to[lane] = from[lane / 2] + $I; local int* old = from; from = to, to = old; }\n"
     "n += from[lane]; MEET; }\n"}};

const Rule kElementIndex{{"int", "int", "long", "uint", "size_t"}};

// Where an item's words lie.
const Rule kLayout{{"i * 8 + (k)", "i * 8 + (k)", "(k) * items + i", "(items - i) * 8 - 1 - (k)",
                    "(x * height + y) * 8 + (k)", "(uint)i * 8 + b + (k) - b"}};

// Only for items that need not reach a barrier.
const Rule kBorder{{"", "", "if (x >= width - 1 || y >= height) return;\n",
                    "if (x == 0 || i >= items - 2) return;\n"}};

std::string expand(const std::string& text, int depth, std::mt19937& random) {
  static const std::map<char, const Rule*> kRules{
      {'I', &kInteger},  {'Q', &kGroupQuery},   {'B', &kLong},       {'F', &kReal},
      {'D', &kDouble},   {'H', &kHalf},         {'V', &kIntegers},   {'N', &kNarrow},
      {'R', &kReals},    {'L', &kLoad},         {'X', &kIndex},      {'W', &kWord},
      {'G', &kGuard},    {'O', &kLoop},         {'A', &kAssignment}, {'P', &kStatement},
      {'E', &kExchange}, {'Y', &kElementIndex}, {'Z', &kLayout},     {'C', &kBorder}};
  constexpr int kExpressionDepth = 2;
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '$') {
      result += text[at];
      continue;
    }
    const Rule& rule = *kRules.at(text[++at]);
    const bool isLeaf = rule.branches.empty() || depth <= 0 || random() % 5 == 0;
    const auto& choices = isLeaf ? rule.leaves : rule.branches;
    const bool startsAnew = &rule == &kAssignment || &rule == &kExchange;
    const char* choice = choices[random() % choices.size()];
    result += expand(choice, startsAnew ? kExpressionDepth : depth - 1, random);
  }
  return result;
}

constexpr const char* kPrelude = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#ifdef EXACT
#pragma OPENCL FP_CONTRACT OFF
#define NEARLY(function, x) (x)
#define NEARLY_MIN(x, y) ((x) + (y))
#define HALF float
#define HALF4 float4
int BITS(float x) { return isnan(x) ? 1 : as_int(x); }
#else
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define NEARLY(function, x) function(x)
#define NEARLY_MIN fmin
#define HALF half
#define HALF4 half4
#define BITS as_int
#endif
long DOUBLE_BITS(double x) { return as_ulong(x) << 1 > 0xFFEUL << 52 ? 1 : as_long(x); }
#ifdef SPELLED_OUT
#define DIVISIONS(S, U) \
  __attribute__((overloadable)) U over(U n, U d) { return d == 0 ? -1 : n / d; } \
  __attribute__((overloadable)) U rest(U n, U d) { return d == 0 ? -1 : n % d; } \
  __attribute__((overloadable)) S over(S n, S d) { return d == 0 ? -1 : d == -1 ? -(U)n : n / d; } \
  __attribute__((overloadable)) S rest(S n, S d) { return d == 0 ? -1 : d == -1 ? 0 : n % d; }
DIVISIONS(int, uint)
DIVISIONS(long, ulong)
#define OVER(n, d) over(+(n), +(d))
#define REST(n, d) rest(+(n), +(d))
#define TO_INT(x) ((__typeof__(x))0.5f != 0 ? convert_int_sat(x) : (int)(x))
#define TO_UINT convert_uint_sat
#else
#define OVER(n, d) ((n) / (d))
#define REST(n, d) ((n) % (d))
#define TO_INT(x) ((int)(x))
#define TO_UINT(x) ((uint)(x))
#endif
#define FROM_FLOAT(x) ((T)0.5f != 0 ? (T)(x) : (T)TO_INT(x))
#define MEET barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define MINE(k) words[$Z]
#define WORDS(k) (uint4)(MINE(k), MINE(k + 1), MINE(k + 2), MINE(k + 3))
#define SET_WORDS(k, value) \
  do { uint4 t = value; MINE(k) = t.x, MINE(k + 1) = t.y, MINE(k + 2) = t.z, MINE(k + 3) = t.w; } while (0)
typedef struct { int divisor; short shorts[2]; uint list[4]; } Record;
typedef struct { char tags[3]; int key; float weight; } Pair;
constant int steps[8] = {3, -1, 4, 1, -5, 9, 2, 6};
float capped(float x, float most) { return x > most ? most : x; }
int mixed(int n, const Pair* pair, global const T* from) {
  if (n & 4) return pair->tags[(uint)n % 3];
  return n + TO_INT(from[n & 3]);
}
kernel void k(global const T* in, global T* out, global const T* table, long base,
              int width, int height, int turns, int a, uint b, long c, float f,
              global uint* words, global uint* sums, local int* spare, Record record) {
int x = get_global_id(0) - get_global_offset(0);
int y = get_global_id(1) - get_global_offset(1) + (get_global_id(2) - get_global_offset(2)) * get_global_size(1);
$Y i = y * width + x;
int items = width * height, n = x, k = 1, j = 2, own[8] = {x, y, a, 3};
uint u = y; long w = c; char tiny = x; short small = a; float r = 0.5f; double d = 1;
int4 v = (int4)(x, 1, y, a); uchar8 bytes = (uchar)x; float4 g = f; HALF4 h = (HALF)y;
Pair pair = {{1, 2, 3}, y, f};
)";

constexpr const char* kGroupPrelude = R"(#define LEAVE n++
local int shared[1024];
local short tile[40][41];
int lanes = get_local_size(0) * get_local_size(1) * get_local_size(2);
int row = get_local_id(2) * get_local_size(1) + get_local_id(1);
int lane = row * get_local_size(0) + get_local_id(0);
)";

constexpr const char* kEnding = R"(MINE(0) ^= n + u * 3 + (w ^ w >> 32) + tiny * 5 + small * 7;
MINE(1) += v.x ^ v.y * 3 ^ v.z * 5 ^ v.w * 7 ^ as_int2(bytes).x ^ as_int2(bytes).y * 9;
MINE(2) -= own[x & 7] + pair.key + pair.tags[1] + BITS(g.x) + BITS(g.w) * 3 + BITS((float)h.z);
MINE(3) ^= BITS(r) + (DOUBLE_BITS(d) >> 24);
out[i] += (T)(n & 255) + in[base + i];
}
)";

}  // namespace

RandomKernel randomKernel(std::mt19937& random) {
  const struct {
    std::string name;
    std::size_t bytes;
  } types[] = {{"float", 4}, {"float", 4}, {"int", 4}, {"uchar", 1}, {"short", 2}, {"ulong", 8}};
  const auto& [type, bytes] = types[random() % std::size(types)];
  const bool cooperates = random() % 3 == 0;

  std::string text = "typedef " + type + " T;" + kPrelude;
  text += cooperates ? kGroupPrelude : "#define LEAVE return\n$C";
  for (unsigned count = 2 + random() % 4; count > 0; --count) text += cooperates ? "$E" : "$P";
  return {expand(text + kEnding, 2, random), bytes, type == "float", cooperates};
}

}  // namespace cuttle::test
