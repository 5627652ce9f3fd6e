#pragma once

#include <string_view>

#include "protocol/messages.h"

namespace cuttle {

enum class BuildStep : std::uint8_t { Build, Compile, Link };

// Throws the step's error code for invalid options.
BuildOptions parseOptions(std::string_view text, BuildStep step);

}  // namespace cuttle
