#include "protocol/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace cuttle {
namespace {

bool sendAll(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = TEMP_FAILURE_RETRY(send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

bool receiveAll(int socket, void* into, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t received =
        TEMP_FAILURE_RETRY(recv(socket, static_cast<char*>(into) + done, size - done, MSG_WAITALL));
    if (received <= 0) return false;
    done += received;
  }
  return true;
}

}  // namespace

bool sendMessage(int socket, std::string_view message) {
  const std::size_t size = message.size();
  return sendAll(socket, {reinterpret_cast<const char*>(&size), sizeof size}) &&
         sendAll(socket, message);
}

std::optional<std::string> receiveMessage(int socket) {
  std::size_t size = 0;
  if (!receiveAll(socket, &size, sizeof size)) return std::nullopt;
  std::string message(size, '\0');
  if (!receiveAll(socket, message.data(), size)) return std::nullopt;
  return message;
}

}  // namespace cuttle
