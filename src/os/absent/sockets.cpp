#include "os/sockets.h"

#include <cerrno>

#include "os/files.h"

namespace gramian::os {

bool has_sockets() { return false; }

bool send_all(int /*socket*/, std::string_view /*bytes*/, bool /*more_follows*/,
              const KeepsWaiting& /*keeps_waiting*/) {
  fail(ENOSYS);
}

bool receive_all(int /*socket*/, std::span<char> /*bytes*/, const KeepsWaiting& /*keeps_waiting*/) {
  fail(ENOSYS);
}

}  // namespace gramian::os
