#pragma once

// Whole messages over a stream socket.

#include <optional>
#include <string>
#include <string_view>

namespace cuttle {

// False if the other end has gone.
bool sendMessage(int socket, std::string_view message);
// Empty if the other end has gone.
std::optional<std::string> receiveMessage(int socket);

}  // namespace cuttle
