#pragma once

// What NVIDIA's compiler accepts and Clang has no switch for.

namespace clang {
class Sema;
}

namespace cuttle {

// Hooks into the parser, before it starts. It supplies the built-in functions, so that a program
// may use their names for its own; and lets inline PTX name registers with a single percent sign.
// With `lax`, the program's declarations hide any built-in, and LaxRules apply.
void installDialect(clang::Sema& sema, bool lax);

}  // namespace cuttle
