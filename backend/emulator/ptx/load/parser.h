#pragma once

#include <string_view>

#include "program.h"

namespace cuttle::ptx {

void parse(std::string_view text, Program& program);  // Throws ParseError.

// Works out what each kernel needs, from all the functions that it can reach.
void link(Program& program);

}  // namespace cuttle::ptx
