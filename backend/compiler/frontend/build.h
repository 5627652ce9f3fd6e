#pragma once

// The front end's two jobs. Errors in the program go to the log.

#include "protocol/messages.h"

namespace cuttle {

Built compile(const Source& source, const BuildOptions& options, const Target& target,
              const std::string& directory);
Built link(std::vector<Module> inputs, const BuildOptions& options, const Target& target);

}  // namespace cuttle
