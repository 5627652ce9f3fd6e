#pragma once

#include <string>
#include <string_view>

namespace cuttle {

// Has a compiler process answer a request (protocol/messages.h), and returns the encoded result.
// Throws the process's error, or CL_BUILD_PROGRAM_FAILURE if it dies or cannot be started.
std::string askCompiler(std::string_view request);

}  // namespace cuttle
