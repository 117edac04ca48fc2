#include "os/sockets.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace gramian::os {
namespace {

template <class Step>
bool transfer(pollfd wanted, std::size_t size, const KeepsWaiting& keeps_waiting,
              const Step& step) {
  constexpr int watch_milliseconds = 200;
  for (std::size_t done = 0; done < size;) {
    if (const ssize_t count = step(done); count > 0) {
      done += static_cast<std::size_t>(count);
      continue;
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
      return false;
    }
    if (::poll(&wanted, 1, watch_milliseconds) <= 0 && !keeps_waiting()) return false;
  }
  return true;
}

}  // namespace

bool has_sockets() { return true; }

bool send_all(int socket, std::string_view bytes, bool more_follows,
              const KeepsWaiting& keeps_waiting) {
  const int flags = MSG_DONTWAIT | MSG_NOSIGNAL | (more_follows ? MSG_MORE : 0);
  return transfer({socket, POLLOUT, 0}, bytes.size(), keeps_waiting, [&](std::size_t done) {
    return ::send(socket, &bytes[done], bytes.size() - done, flags);
  });
}

bool receive_all(int socket, std::span<char> bytes, const KeepsWaiting& keeps_waiting) {
  return transfer({socket, POLLIN, 0}, bytes.size(), keeps_waiting, [&](std::size_t done) {
    return ::recv(socket, &bytes[done], bytes.size() - done, MSG_DONTWAIT);
  });
}

}  // namespace gramian::os
