#include "codegen/builtin_library.h"

void cuttle::prewarmBuiltins() {}
bool cuttle::isLibraryBuiltin(std::string_view symbol) { return symbol.starts_with("_Z"); }
