#ifndef GRAMIAN_TABLE_FIT_LEARNED_MODEL_H
#define GRAMIAN_TABLE_FIT_LEARNED_MODEL_H

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "evaluate/row_links.h"
#include "table/fit/table_model.h"

namespace gramian {

/// Why the learned kernel does not suit these columns, or nothing if it does.
std::optional<std::string> learned_kernel_obstacle(const Encoder& encoder);

struct LearnedRequest {
  std::size_t classes = 0;  ///< 0 for regression.
  std::uint64_t seed = 0;
  /// Learning the kernel stops early at this time. The fit that follows is not cut short.
  std::optional<std::chrono::steady_clock::time_point> deadline = {};
  Approximation approximation = {};
  /// The rising places of the rows that the kernel is learnt from. The machine learns from all.
  std::vector<Index> kernel_rows = {};
  RowLinks links = {};  ///< Of those rows.
};

struct LearnedModel {
  Encoder encoder;  ///< With the warps that were learnt.
  Predictor machine;
  NamedValues<double> parameters;
  TargetScale target;
};

/// Learns a kernel, and with it fits ridge regression to numbers or logistic regression to classes.
/// `encoder` must have been fitted to these rows of the table, and the rows of `data` are not used.
/// Its targets are in their own units, or are places among the classes.
LearnedModel fit_learned_model(const Table& table, const std::vector<Index>& rows, Encoder encoder,
                               Dataset data, const LearnedRequest& request, const Context& context);

}  // namespace gramian

#endif
