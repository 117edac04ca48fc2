// Training where the work or the rows are spread over processes.

#ifndef GRAMIAN_FRONT_CLUSTER_H
#define GRAMIAN_FRONT_CLUSTER_H

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "gramian/model.h"

namespace gramian {

/// Fits one of `parts` about equal shares of a model's decision functions.
std::string train_part(const Dataset& data, const Options& options, std::size_t part,
                       std::size_t parts, const Context& context);

/// The model that train() gives, from the result of train_part() for every part.
Model join_parts(const Dataset& data, const Options& options, std::span<const std::string> parts,
                 const Context& context);

/// Whether this build has the sockets through which shards answer.
bool has_shard_sockets();

/// Holds some rows of numbers as a shard. The result answers the requests on a connected socket
/// until the other end is gone, and may be called again, from one thread at a time.
std::function<void(int socket)> open_shard(Rows rows, Context context);

/// Whoever keeps the shards. Each of its functions takes a shard's number, and may throw.
struct ShardKeeper {
  /// Gives a socket, which the keeper still owns. `losses` counts the shard's failures in a row. If
  /// it is above 0, the socket leads to a new shard.
  std::function<int(std::size_t shard, int losses)> connect;
  /// Asked now and then during a long wait.
  std::function<bool(std::size_t shard)> is_alive;
  /// Gives the shard's name for an error message.
  std::function<std::string(std::size_t shard)> describe;
};

/// Takes a request for each shard, of which it skips the empty ones, and gives a reply for each.
/// Calls come from any thread, but one at a time.
using Exchange = std::function<std::vector<std::string>(const std::vector<std::string>& requests)>;

/// Repeats a request for as long as the keeper replaces its shard.
Exchange exchange_on_sockets(ShardKeeper keeper);

/// A data set whose rows are held by shards, each in the data set's order.
struct ShardedDataset {
  std::vector<Index> shard_of_row;
  Exchange exchange;
  std::vector<double> targets = {};
  std::vector<double> weights = {};
};

/// As train(). The device is for the shards to choose; here, all is computed on the CPU.
Model train_sharded(ShardedDataset data, const Options& options, Context context);

}  // namespace gramian

#endif
