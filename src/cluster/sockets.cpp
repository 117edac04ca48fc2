#include "cluster/sockets.h"

#include <fmt/format.h>

#include <exception>
#include <span>
#include <utility>

#include "cluster/shard.h"
#include "os/sockets.h"

namespace gramian {
namespace {

using Kind = MessageHeader::Kind;

/// Sending or receiving returns false if the other end is gone.
struct Connection {
  int socket = -1;
  os::KeepsWaiting keeps_waiting = [] { return true; };

  [[nodiscard]] bool send(std::string_view body, Kind kind) const {
    const MessageHeader header = {body.size(), kind};
    const std::string_view start(reinterpret_cast<const char*>(&header), sizeof(header));
    return os::send_all(socket, start, !body.empty(), keeps_waiting) &&
           os::send_all(socket, body, false, keeps_waiting);
  }

  [[nodiscard]] bool receive(std::string& body, Kind& kind) const {
    MessageHeader header;
    const std::span start(reinterpret_cast<char*>(&header), sizeof(header));
    if (!os::receive_all(socket, start, keeps_waiting)) return false;
    kind = header.kind;
    body.resize(header.size);
    return os::receive_all(socket, body, keeps_waiting);
  }
};

class SocketExchange {
 public:
  explicit SocketExchange(ShardKeeper keeper) : keeper_(std::move(keeper)) {}

  std::vector<std::string> operator()(const std::vector<std::string>& requests) {
    // A failure may leave replies unread. They must not be taken for replies to later requests.
    if (failure_) std::rethrow_exception(failure_);
    try {
      return exchange(requests);
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

 private:
  std::vector<std::string> exchange(const std::vector<std::string>& requests) {
    while (sockets_.size() < requests.size())
      sockets_.push_back(keeper_.connect(sockets_.size(), 0));
    std::vector<bool> sent(requests.size());
    for (std::size_t shard = 0; shard < requests.size(); ++shard) {
      sent[shard] = !requests[shard].empty() && to(shard).send(requests[shard], Kind::content);
    }
    std::vector<std::string> replies(requests.size());
    for (std::size_t shard = 0; shard < requests.size(); ++shard) {
      if (requests[shard].empty()) continue;
      Kind kind = Kind::content;
      for (int losses = 1; !(sent[shard] && to(shard).receive(replies[shard], kind)); ++losses) {
        sockets_[shard] = keeper_.connect(shard, losses);
        sent[shard] = to(shard).send(requests[shard], Kind::content);
      }
      if (kind == Kind::content) continue;
      const std::string message = fmt::format("{}: {}", keeper_.describe(shard), replies[shard]);
      if (kind == Kind::bad_input) throw InputError(message);
      throw Error(message);
    }
    return replies;
  }

  [[nodiscard]] Connection to(std::size_t shard) const {
    return {sockets_[shard], [this, shard] { return keeper_.is_alive(shard); }};
  }

  ShardKeeper keeper_;
  std::vector<int> sockets_;
  std::exception_ptr failure_;
};

}  // namespace

bool has_shard_sockets() { return os::has_sockets(); }

std::function<void(int)> open_shard(Rows rows, Context context) {
  const auto shard = std::make_shared<Shard>(std::move(rows), std::move(context));
  return [shard](int socket) { serve(*shard, socket); };
}

void serve(Shard& shard, int socket) {
  const Connection client = {socket};
  std::string request;
  for (Kind kind = Kind::content; client.receive(request, kind);) {
    try {
      if (!client.send(shard.answer(request), Kind::content)) return;
    } catch (const std::exception& error) {
      const bool is_input = dynamic_cast<const InputError*>(&error) != nullptr;
      if (!client.send(error.what(), is_input ? Kind::bad_input : Kind::failure)) return;
    }
  }
}

Exchange exchange_on_sockets(ShardKeeper keeper) { return SocketExchange(std::move(keeper)); }

}  // namespace gramian
