// Support vector machines for rows that arrive later: warm starts, and streams of chunks.

#ifndef GRAMIAN_INCREMENTAL_H
#define GRAMIAN_INCREMENTAL_H

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "gramian/context.h"
#include "gramian/data.h"
#include "gramian/model.h"
#include "gramian/options.h"

namespace gramian {

/// As train(), with the same proof, but the solver starts from the solution of `earlier`.
///
/// The rows and the options may have changed in any way. The earlier support vectors are found
/// among the rows by their values, or by their positions if the kernel is precomputed. Whatever
/// does not suit the new problem is ignored.
Model train_from(const Model& earlier, const Dataset& data, const Options& options,
                 const Context& context = {});

/// The rows that stand for all that a stream has brought so far.
struct KeptRows {
  /// Each row has a target and a weight. The weight includes that of the rows merged into it.
  /// The model's support vectors come first. Their values are left out of `data.rows`, since the
  /// model holds them.
  Dataset data = {};
  std::vector<std::int64_t> positions = {};  ///< Of each row in the stream, from 0.
  std::int64_t rows_seen = 0;
  bool is_complete = true;  ///< Whether every row that counts is still here.
  /// About how many support vectors each kept one stands for. It is 1 until some are merged.
  double dilution = 1;
};

/// A model that is learnt from chunks, with what it needs in order to learn from the next.
struct SvmStream {
  /// Its support indices are positions in the stream. They are absent once those outgrow an Index.
  Model model;
  KeptRows kept;
  /// Whether the model is that of train() on every row of the stream. If not, its reports and their
  /// gaps are those of the kept rows only.
  bool is_exact = true;
};

/// Learns from the first chunk, which fixes the kernel. The kernel must not be precomputed.
///
/// A classifier needs all the `classes` that the stream will bring, and its model has them in
/// rising order. A class that has not arrived yet loses every vote against one that has.
///
/// The model and the kept rows together take no more than the context's memory budget. While all
/// rows fit in it, the model is that of train() on them. After that, neighbouring rows are merged.
SvmStream start_stream(const Dataset& chunk, std::vector<double> classes, const Options& options,
                       const Context& context = {});

/// Learns from one more chunk. The options' kernel is ignored, and their formulation must be that
/// of the stream. The other options apply to the earlier rows too.
SvmStream continue_stream(const SvmStream& stream, const Dataset& chunk, const Options& options,
                          const Context& context = {});

/// A stream that goes on from a model of train(), and has only its support vectors. The other
/// arguments describe that training: its number of rows, its Dataset's values, and its options.
SvmStream stream_after_training(const Model& model, std::size_t rows,
                                std::span<const double> targets, std::span<const double> weights,
                                const Options& options);

}  // namespace gramian

#endif
