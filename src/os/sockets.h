// Bytes on connected sockets.
#ifndef GRAMIAN_OS_SOCKETS_H
#define GRAMIAN_OS_SOCKETS_H

#include <functional>
#include <span>
#include <string_view>

namespace gramian::os {

/// Whether this build has sockets. If not, the functions below throw Failure.
bool has_sockets();

/// It is called now and then during a long wait, which ends if it returns false.
using KeepsWaiting = std::function<bool()>;

/// Returns false if the other end is gone. `more_follows` lets the system join small messages.
[[nodiscard]] bool send_all(int socket, std::string_view bytes, bool more_follows,
                            const KeepsWaiting& keeps_waiting);

/// Fills `bytes`, or returns false if the other end is gone.
[[nodiscard]] bool receive_all(int socket, std::span<char> bytes,
                               const KeepsWaiting& keeps_waiting);

}  // namespace gramian::os

#endif
