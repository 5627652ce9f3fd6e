#include "tuning/random_kernel.h"

#include <initializer_list>

namespace cuttle::test {
namespace {

// Expands a grammar whose symbols are $ and a letter.
class KernelGrammar {
 public:
  KernelGrammar(std::mt19937& random, bool cooperates) : random_(random), cooperates_(cooperates) {}

  std::string expand(const std::string& text, int depth) {
    std::string result;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] == '$') {
        result += expand(production(text[++at], depth), depth - 1);
      } else {
        result += text[at];
      }
    }
    return result;
  }

 private:
  const char* pick(std::initializer_list<const char*> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  const char* production(char symbol, int depth) {
    const bool leaf = depth <= 0 || random_() % 5 == 0;
    switch (symbol) {
      case 'I': return leaf ? integerLeaf() : integer();
      case 'F': return leaf ? realLeaf() : real();
      case 'L': return load();
      case 'K': return loadInLoop();
      case 'G': return guard();
      case 'P': return depth <= 0 ? "n += $I;\n" : privateStatement();
      default: return cooperates_ && random_() % 2 == 0 ? exchange() : privateStatement();
    }
  }

  const char* integerLeaf() {
    return pick({"a", "(int)b", "(int)c", "x", "y", "n", "n", "turns", "(int)$L", "(int)$L",
                 "(int)get_local_id(0)", "(int)get_group_id(1)", "(int)get_local_size(0)",
                 "(int)get_global_size(0)", "(int)get_num_groups(0)",
                 "(int)(get_global_id(0) >> 3)"});
  }

  const char* integer() {
    return pick({"($I + $I)",
                 "($I - $I)",
                 "($I * $I)",
                 "($I ^ $I)",
                 "($I / a)",
                 "($I % a)",
                 "(int)((uint)$I / b)",
                 "(int)((uint)$I % b)",
                 "(int)((uint)$I / 24)",
                 "max($I + 5, 9)",
                 "(int)(($I * 0x123456789L) / c)",
                 "(int)((ulong)$I % (ulong)c)",
                 "($I << a)",
                 "($I >> b)",
                 "min($I, $I)",
                 "($I + a < $I ? $I : 7)",
                 "(int)$F",
                 "(int)(uint)$F",
                 "(int)(a * 3e9f)",
                 "(int)((long)($I * a) >> 32)",
                 "mul_hi($I, a)",
                 "(int)abs($I)",
                 "clz($I)"});
  }

  const char* realLeaf() { return pick({"f", "r", "r", "(float)a", "(float)$L", "(float)$L"}); }

  const char* real() {
    return pick({"($F + $F)", "($F - $F)", "($F * $F)", "($F * $F + $F)", "($F / $F)",
                 "($F / (float)a)", "sqrt($F)", "rsqrt((float)b)", "native_exp($F)",
                 "native_sin((float)turns)", "fmax($F, $F)", "(float)$I", "($F < $F ? $F : 0.1f)",
                 "(float)((double)$F * 0.3)"});
  }

  const char* load() {
    return pick({"in[base + i]", "in[base + i]", "out[i]", "table[i]", "table[i + 1]",
                 "table[i + width]", "table[x * height + y]", "table[y]", "table[3 * x + 2]",
                 "table[n & 1023]",
                 "table[clamp(x - 2, 0, width - 1) + clamp(y + 1, 0, height - 1) * width]",
                 "table[i % 12 * 8 + i / 12]", "table[min((uint)x + 3, 20u)]"});
  }

  const char* loadInLoop() {
    return pick({"table[k * width + x]", "table[y * turns + k]", "table[x * turns + k]", "table[k]",
                 "in[base + i]"});
  }

  const char* guard() {
    return pick({"x > 0 && x < width - 1", "y != 0", "$I < $I", "a > 0", "(x + y) % 3 == 0"});
  }

  const char* exchange() {
    return pick(
        {"mine[lane] = $I; MEET; n += mine[(lane + 1) % lanes]; MEET;\n",
         "mine[lane] = $I;\nfor (int s = lanes / 2; s > 0; s /= 2) { MEET; if (lane < s) "
         "mine[lane] += mine[lane + s]; }\nMEET; n ^= mine[0]; MEET;\n",
         "if (lane == 0) mine[0] = $I; MEET; atomic_add(mine, $I); MEET; n += mine[0]; MEET;\n",
         "for (int k = lane; k < 64; k += lanes) mine[k] = table[k] * 9; MEET; n += mine[n & 63]; "
         "MEET;\n",
         "for (int k = 0; k < turns; k += 8) { mine[lane] = $K * 9; MEET; r += mine[lanes - 1 - "
         "lane]; MEET; }\n"});
  }

  const char* privateStatement() {
    return pick({"n += $I;\n", "r += $F;\n", "out[i] = $I;\n", "out[i] += $F;\n",
                 "if ($G) out[i] = $I; else n ^= $I;\n", "if ($G) r = $F;\n",
                 "if ($G) { $P$P} else { $P}\n",
                 "for (int j = y & 1; j < 2 + (a & 1); j++) { $Pif ($G) continue; $P}\n",
                 "switch ($I & 3) { case 0: $Pcase 1: $Pbreak; default: n++; }\n",
                 "{ int own[4] = {x, y, n, a}; own[n & 3] += $I; n = own[x & 3]; }\n",
                 "for (int k = 0; k < turns; k++) out[i] += $K * $K;\n",
                 "for (int k = 0; k < turns; k++) r += f * $K * $K;\n",
                 "for (int k = x % 5; k < turns; k++) n = n * 31 + (int)$K;\n",
                 "for (int k = 0; k < turns; k++) { if ($K > $K) break; n += k; }\n"});
  }

  std::mt19937& random_;
  bool cooperates_;
};

}  // namespace

RandomKernel randomKernel(std::mt19937& random) {
  const struct {
    std::string name;
    std::size_t bytes;
  } types[] = {{"float", 4}, {"float", 4}, {"int", 4}, {"uchar", 1}, {"short", 2}, {"ulong", 8}};
  const auto& [type, bytes] = types[random() % std::size(types)];
  const bool cooperates = random() % 3 == 0;

  std::string text =
      "typedef " + type + (random() % 2 == 0 ? " T; typedef int" : " T; typedef long");
  text += R"( Index;
kernel void k(global const T* in, global T* out, global const T* table, long base,
              int width, int height, int turns, int a, uint b, long c, float f) {
int x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
Index i = y * width + x;
int n = x;
float r = 0.5f;
)";
  if (cooperates) {
    text += "#define MEET barrier(CLK_LOCAL_MEM_FENCE)\n";
    text += "local int mine[1024];\nint lanes = get_local_size(0) * get_local_size(1);\n";
    text += "int lane = get_local_id(1) * get_local_size(0) + get_local_id(0);\n";
  } else if (random() % 2 == 0) {
    text += "if (x >= width - 1 || y >= height) return;\n";
  }
  text += "$S$S$S$Sout[i] += (T)(n & 255) + (T)r + in[base + i];\n}\n";
  return {KernelGrammar(random, cooperates).expand(text, 3), bytes, type == "float", cooperates};
}

}  // namespace cuttle::test
