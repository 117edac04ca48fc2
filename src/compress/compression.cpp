#include "compress/compression.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/buffer.h"
#include "compress/class_check.h"
#include "compress/descent.h"
#include "compress/held_out_scorer.h"
#include "compress/least_squares.h"
#include "compress/student.h"
#include "compress/teacher.h"
#include "data/concatenate.h"
#include "data/duplicates.h"
#include "data/row_storage.h"
#include "evaluate/folds.h"
#include "gramian/error.h"
#include "kernel/kernel_node.h"

namespace gramian {
namespace {

constexpr std::size_t fewest_rows_to_compress = 10;
/// The equations for the coefficients of so many vectors take 5 GB.
constexpr std::size_t most_student_vectors = 16'384;
/// A fifth of the rows is held out, or about so many if that is fewer.
constexpr std::size_t enough_held_out_rows = 4000;
/// The search for the smallest model ends when a size that fails is within this factor of one that
/// does not.
constexpr double size_resolution = 1.25;

/// A student within both of these is as good as its teacher, for all that the scores can tell.
constexpr double negligible_loss = 0.002;
constexpr double near_agreement = 0.985;

/// A student should keep this share of the rows that its teacher puts in each class.
constexpr double least_share_of_a_class = 0.8;

bool is_mostly_zeros(const Rows& rows) {
  std::size_t nonzeros = 0;
  for (std::size_t row = 0; row < rows.size(); ++row)
    rows.storage().for_each_nonzero(row, [&nonzeros](std::size_t, double) { ++nonzeros; });
  return 4 * nonzeros < rows.size() * rows.columns();
}

void check_job(const CompressionJob& job, const CompressOptions& options) {
  if (is_precomputed(job.machine.kernel()))
    throw InputError("a model with a precomputed kernel has no vectors to compress");
  if (job.machine.classes.size() == 1)
    throw InputError("a model of one class cannot be compressed");
  if (job.rows.size() < fewest_rows_to_compress) {
    throw InputError(fmt::format("compression needs at least {} rows, but there are {}",
                                 fewest_rows_to_compress, job.rows.size()));
  }
  if (options.vectors == 0) throw InputError("a compressed model needs at least 1 vector");
  if (options.max_loss && !(*options.max_loss >= 0 && *options.max_loss < 1)) {
    throw InputError(fmt::format(
        "the largest loss is {}, but must be a share below 1, such as 0.005 for half a point",
        *options.max_loss));
  }
  if (options.vectors > most_student_vectors && options.vectors < job.machine.centres().size()) {
    throw InputError(fmt::format("a compressed model can have at most {} vectors, not {}",
                                 most_student_vectors, *options.vectors));
  }
}

Split split_for_scoring(const CompressionJob& job, std::uint64_t seed, const Runtime& runtime) {
  const std::size_t rows = job.rows.size();
  RowLinks links = job.links;
  if (links.empty()) links.originals = first_equal_rows(job.rows, runtime);
  const bool by_class = is_classifier(job.machine) && !job.truth.empty();
  const auto groups = group_rows(rows, by_class ? job.truth : std::span<const double>());
  const std::size_t folds = std::max<std::size_t>(5, rows / enough_held_out_rows);
  std::vector<Split> splits = links.splits(groups, folds, seed);
  if (!splits.empty()) return std::move(splits[0]);
  throw InputError("no rows can be held out to score the compressed model, since all are alike");
}

/// How some rows are related to a machine's centres.
struct Overlap {
  Rows other_centres;  ///< Those that equal none of the rows.
  /// Whether more centres equal a row than would by chance. The rows then trained the machine.
  bool is_training_data = false;
};

Overlap overlap_of(const Predictor& machine, const Rows& rows, const Runtime& runtime) {
  const Rows& centres = machine.centres();
  const std::vector<Index> first = first_equal_rows(concatenate(rows, centres), runtime);
  std::vector<Index> others = all_indices(centres.size());
  std::erase_if(others, [&](Index centre) {
    return std::cmp_less(first[rows.size() + centre], rows.size());
  });
  // New rows of a table of categories equal some centres too, about as often as they repeat.
  double repeats = 0;
  for (std::size_t row = 0; row < rows.size(); ++row)
    repeats += std::cmp_less(first[row], row) ? 1 : 0;
  const double chance = std::min(0.9, 3 * repeats / static_cast<double>(rows.size()));
  const auto shared = static_cast<double>(centres.size() - others.size());
  return {centres.select(others), shared > chance * static_cast<double>(centres.size())};
}

/// A stand-in with far more vectors than the original has learnt from far more rows. Its score
/// would be too high, and its errors too small.
bool can_stand_in(const Predictor& stand_in, const Predictor& original) {
  constexpr std::size_t spare_vectors = 10;  // The size of a small model varies much by chance.
  const std::size_t size = original.centres().size();
  return stand_in.classes == original.classes &&
         stand_in.centres().size() <= size + size / 4 + spare_vectors;
}

/// Tries sizes up to `most`, and returns the smallest that is good enough, or else `most`. It takes
/// a larger size to be no worse than a smaller one.
std::size_t smallest_size(std::size_t most, const std::function<bool(std::size_t)>& is_enough) {
  constexpr std::size_t stride = 4;
  std::size_t too_small = 0;
  std::size_t enough = std::max<std::size_t>(most / (stride * stride * stride), 1);
  while (!is_enough(enough)) {
    if (enough == most) return most;
    too_small = std::exchange(enough, std::min(most, enough * stride));
  }
  while (too_small + 1 < enough &&
         size_resolution * static_cast<double>(too_small) < static_cast<double>(enough)) {
    const auto middle =
        too_small == 0 ? enough / stride : static_cast<std::size_t>(std::sqrt(too_small * enough));
    const std::size_t size = std::max(middle, too_small + 1);
    (is_enough(size) ? enough : too_small) = size;
  }
  return enough;
}

class Compressor {
 public:
  Compressor(const CompressionJob& job, const CompressOptions& options, const Context& context)
      : job_(job),
        options_(options),
        runtime_(context),
        random_(options.seed),
        split_(split_for_scoring(job, options.seed, runtime_)),
        // This also checks that the rows suit the machine, before anything else is done with them.
        original_scorer_(job, split_.test, job.machine, context),
        overlap_(overlap_of(job.machine, job.rows, runtime_)),
        classes_(job, job.machine, context) {}

  CompressedMachine run() && {
    const Predictor& machine = job_.machine;
    const std::size_t size = machine.centres().size();
    const std::size_t most = options_.vectors.value_or(
        std::clamp<std::size_t>(size / (options_.max_loss ? 2 : 10), 1, most_student_vectors));
    if (is_classifier(machine) && classes_.has_one_answer()) {
      warn(
          "the model gives all these rows the same label, so the compressed model may never give "
          "another; are they scaled as its training rows were?");
    }
    const std::optional<Predictor> stand_in = train_stand_in();
    const Predictor& teacher = stand_in ? *stand_in : machine;
    const HeldOutScorer scorer =
        stand_in ? HeldOutScorer(job_, split_.test, teacher, runtime_.context()) : original_scorer_;

    if (const std::size_t functions = machine.expansion().offsets().size();
        functions < size && functions <= options_.vectors.value_or(size)) {
      if (const auto linear = on_weight_vectors(machine)) return finish(*linear, teacher, scorer);
    }
    if (size <= most && (!options_.max_loss || size <= 1)) {
      warn(fmt::format("the model has only {} vectors, so it is kept as it is", size));
      return finish(machine, teacher, scorer);
    }
    const Student student =
        best_student(teacher, scorer, std::min({most, size - 1, most_student_vectors}));
    if (const double loss = scorer.original_score() - scorer.score(student.machine);
        !is_allowed(loss)) {
      const bool keeps = size <= options_.vectors.value_or(size);
      warn(fmt::format("even with {} vectors the {} falls by {:.3g}, which is more than {}{}",
                       student.functions.centres().size(), scorer.metric(), loss,
                       *options_.max_loss, keeps ? "; so the model is kept as it is" : ""));
      if (keeps) return finish(machine, teacher, scorer);
    }
    if (!stand_in) return finish(student.machine, student.machine, scorer);
    // The stand-in has served to choose and to score. The result imitates the machine itself.
    const Lesson lesson =
        make_lesson(machine, job_.rows, overlap_.other_centres, student.functions.centres().size(),
                    student.has_moved, random_, runtime_);
    const Student last = taught(student.functions, lesson, Schooling::further, random_);
    return finish(last.machine, student.machine, scorer);
  }

 private:
  struct Student {
    Expansion functions;  ///< On the scale of a lesson.
    Predictor machine;
    bool has_moved = false;
  };

  void warn(std::string message) { warnings_.push_back({Warning::Kind::data, std::move(message)}); }

  [[nodiscard]] bool is_allowed(double loss) const {
    // A loss of exactly so many rows must not fail by rounding.
    return !options_.max_loss || loss <= *options_.max_loss + 1e-12;
  }

  /// Whoever allows a large loss allows it for each class too.
  [[nodiscard]] bool keeps_enough(KeptClass weakest) const {
    return weakest.share() >=
           std::min(least_share_of_a_class, 1 - 2 * options_.max_loss.value_or(0));
  }

  /// A machine like the original that has not seen the held-out rows, if the original has.
  std::optional<Predictor> train_stand_in() {
    if (!overlap_.is_training_data) return {};
    // A stand-in that had far fewer rows than the original would not be like it.
    if (job_.train_alike && 2 * overlap_.other_centres.size() < job_.machine.centres().size()) {
      try {
        Predictor stand_in = job_.train_alike(split_.train);
        if (can_stand_in(stand_in, job_.machine)) return stand_in;
      } catch (const InputError&) {
        // Fewer rows may have no model, as under a nu that they make infeasible.
      }
    }
    has_seen_held_out_ = true;
    if (!job_.truth.empty()) {
      warn(
          "the model was trained on some of these rows, so its score before compression is too "
          "high, and the loss looks larger than it is; rows that it has not seen give true scores");
    }
    return {};
  }

  Student taught(Expansion functions, const Lesson& lesson, Schooling schooling,
                 std::mt19937_64& random) const {
    if (lesson.moves_centres()) functions = descend(functions, lesson, schooling, random, runtime_);
    if (!lesson.moves_centres() || !lesson.is_for_classes)
      functions = refit_coefficients(functions, lesson, runtime_);
    // A stand-in need not give probabilities, so the original is always the one to calibrate by.
    Predictor machine =
        student_machine(functions, lesson.factor, job_.machine, original_scorer_.rows(), runtime_);
    return {std::move(functions), std::move(machine), lesson.moves_centres()};
  }

  /// A centre that moves becomes dense, and so slower. Among sparse rows the centres therefore stay
  /// where they are, if that loses next to nothing.
  Student best_student(const Predictor& teacher, const HeldOutScorer& scorer, std::size_t most) {
    const bool can_move = can_move_centres(teacher.kernel(), job_.rows);
    if (can_move && !options_.max_loss && is_mostly_zeros(scorer.rows())) {
      Student unmoved = distil(teacher, scorer, most, false);
      if (scorer.original_score() - scorer.score(unmoved.machine) <= negligible_loss &&
          scorer.agreement(unmoved.machine) >= near_agreement &&
          keeps_enough(classes_.weakest(unmoved.machine)))
        return unmoved;
    }
    return distil(teacher, scorer, most, can_move);
  }

  Student distil(const Predictor& teacher, const HeldOutScorer& scorer, std::size_t most,
                 bool moves) {
    // A search mostly ends far below its largest size, so its lesson is made for a smaller one.
    const Lesson lesson =
        make_lesson(teacher, job_.rows.select(split_.train),
                    overlap_of(teacher, job_.rows, runtime_).other_centres,
                    options_.max_loss ? divide_up(most, 4) : most, moves, random_, runtime_);
    const auto student_of = [&](std::size_t size) {
      std::mt19937_64 random(options_.seed + size);
      const Expansion first = choose_centres(lesson, size, random, runtime_);
      return taught(first, lesson, Schooling::from_the_start, random);
    };
    if (!options_.max_loss) return student_of(most);
    std::map<std::size_t, Student> tried;
    const std::size_t size = smallest_size(most, [&](std::size_t trial) {
      const Student& student = tried.emplace(trial, student_of(trial)).first->second;
      return is_allowed(scorer.original_score() - scorer.score(student.machine)) &&
             keeps_enough(classes_.weakest(student.machine));
    });
    return tried.at(size);
  }

  CompressedMachine finish(const Predictor& result, const Predictor& scored,
                           const HeldOutScorer& scorer) {
    if (const KeptClass weakest = classes_.weakest(result); !keeps_enough(weakest)) {
      warn(
          fmt::format("of {} rows to which the original gives one label, the compressed model "
                      "gives it to only {}; more vectors would keep more of them",
                      weakest.rows, weakest.kept));
    }
    Compression compression = {scorer.figures(job_.machine, scorer.original_score()),
                               scorer.figures(result, scorer.score(scored)), scorer.metric(),
                               scorer.agreement(scored), split_.test.size()};
    CompressedModelData data = {result, std::move(compression), std::move(warnings_)};
    return {std::move(data), split_.test, scored, has_seen_held_out_};
  }

  const CompressionJob& job_;
  const CompressOptions& options_;
  const Runtime runtime_;
  std::mt19937_64 random_;
  const Split split_;
  const HeldOutScorer original_scorer_;
  const Overlap overlap_;
  const ClassCheck classes_;
  bool has_seen_held_out_ = false;
  std::vector<Warning> warnings_;
};

}  // namespace

std::vector<double> CompressionJob::answers_of(const Predictor& any, const Rows& some,
                                               const Context& context) const {
  return answer ? answer(any, some) : labels_of(any, some, context);
}

CompressedMachine compress_machine(const CompressionJob& job, const CompressOptions& options,
                                   const Context& context) {
  check_job(job, options);
  return Compressor(job, options, context).run();
}

}  // namespace gramian
