#ifndef GRAMIAN_COMPRESS_COMPRESSION_H
#define GRAMIAN_COMPRESS_COMPRESSION_H

#include <functional>
#include <span>
#include <vector>

#include "evaluate/row_links.h"
#include "gramian/compress.h"
#include "model/predictor.h"

namespace gramian {

/// The content of a CompressedModel.
struct CompressedModelData {
  Predictor machine;
  Compression compression = {};
  std::vector<Warning> warnings = {};
};

/// A machine to compress, and the rows to do it on.
struct CompressionJob {
  Predictor machine;  ///< Its classes must rise.
  Rows rows = {};
  std::vector<double> truth = {};    ///< The right answers, in the terms of `answer`. May be empty.
  std::vector<double> weights = {};  ///< How much each row counts in the scores. May be empty.
  RowLinks links = {};
  /// The answers that are scored. By default they are the machine's labels.
  std::function<std::vector<double>(const Predictor&, const Rows&)> answer = {};
  /// Trains a machine as `machine` was trained, on some of the rows. May be empty.
  std::function<Predictor(std::span<const Index>)> train_alike = {};

  /// Calls `answer`, or gives its default.
  [[nodiscard]] std::vector<double> answers_of(const Predictor& any, const Rows& some,
                                               const Context& context) const;
};

struct CompressedMachine {
  CompressedModelData result;
  std::vector<Index> held_out;
  /// The machine whose score is `after`. It is the result, unless a stand-in was trained. Then it
  /// is the stand-in's imitation, from which the result went on to learn from all rows.
  Predictor scored;
  /// Whether the held-out rows trained the machine that `scored` imitates. Its errors on them are
  /// then too small, and there is a warning if they were scored against the truth.
  bool has_seen_held_out = false;
};

/// Does the work of compress() in compress.h, and does not read CompressOptions::training.
///
/// The result has the original's classes. It is a ridge model, with a sigmoid if it gives the
/// probabilities of two classes. It is a logistic model if the original is one, or gives the
/// probabilities of more classes. A one-class machine stays one. A machine that is small enough
/// already, or that is linear and has few functions, keeps its kind.
CompressedMachine compress_machine(const CompressionJob& job, const CompressOptions& options,
                                   const Context& context);

}  // namespace gramian

#endif
