#include "compress/compression.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "base/random.h"
#include "compress/descent.h"
#include "compress/knob.h"
#include "compress/least_squares.h"
#include "compress/student.h"
#include "compress/teacher.h"
#include "data/arrays.h"
#include "data/concatenate.h"
#include "data/duplicates.h"
#include "data/row_storage.h"
#include "evaluate/folds.h"
#include "evaluate/metrics.h"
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

/// For each centre, the first row that equals it, or -1.
std::vector<Index> rows_of_centres(const Rows& centres, const Rows& rows, const Runtime& runtime) {
  std::vector<Index> first = first_equal_rows(concatenate(rows, centres), runtime);
  first.erase(first.begin(), first.begin() + static_cast<std::ptrdiff_t>(rows.size()));
  for (Index& row : first) {
    if (std::cmp_greater_equal(row, rows.size())) row = -1;
  }
  return first;
}

Rows centres_not_among(const Rows& rows, const Predictor& machine, const Runtime& runtime) {
  const std::vector<Index> found = rows_of_centres(machine.centres(), rows, runtime);
  std::vector<Index> absent = all_indices(found.size());
  std::erase_if(absent, [&found](Index centre) { return found[centre] >= 0; });
  return machine.centres().select(absent);
}

/// Scores machines on the held-out rows.
class HeldOutScorer {
 public:
  HeldOutScorer(const CompressionJob& job, std::span<const Index> ids, const Predictor& original,
                const Context& context)
      : job_(job), context_(context), rows_(job.rows.select(ids)), original_(answers(original)) {
    per_row_ = original_.size() / ids.size();
    if (!job.truth.empty() && job.truth.size() != per_row_ * job.rows.size()) {
      throw InputError(fmt::format("there are {} targets, but {} rows of {} each need {}",
                                   job.truth.size(), job.rows.size(), per_row_,
                                   per_row_ * job.rows.size()));
    }
    weights_ = gather(job.weights, ids);
    for (const Index row : job.truth.empty() ? std::span<const Index>() : ids) {
      const auto own =
          std::span(job.truth).subspan(static_cast<std::size_t>(row) * per_row_, per_row_);
      truth_.insert(truth_.end(), own.begin(), own.end());
    }
  }

  [[nodiscard]] const Rows& rows() const { return rows_; }
  [[nodiscard]] double original_score() const { return compare(wanted(), original_); }
  [[nodiscard]] double score(const Predictor& machine) const {
    return compare(wanted(), answers(machine));
  }
  [[nodiscard]] double agreement(const Predictor& machine) const {
    return compare(original_, answers(machine));
  }
  [[nodiscard]] std::string metric() const {
    return truth_.empty() ? "agreement" : is_for_numbers() ? "r2" : "accuracy";
  }

  [[nodiscard]] ModelFigures figures(const Predictor& machine, double score) const {
    // The first prediction packs the centres, which is done only once.
    std::ignore = machine.evaluate(rows_, {}, context_);
    const auto start = std::chrono::steady_clock::now();
    std::ignore = machine.evaluate(rows_, {}, context_);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    return {machine.centres().size(), bytes_of(machine.expansion()),
            taken.count() / static_cast<double>(rows_.size()), score};
  }

 private:
  [[nodiscard]] bool is_for_numbers() const {
    return job_.machine.classes.empty() && !is_one_class(job_.machine);
  }
  [[nodiscard]] const std::vector<double>& wanted() const {
    return truth_.empty() ? original_ : truth_;
  }
  [[nodiscard]] std::vector<double> answers(const Predictor& machine) const {
    return job_.answer ? job_.answer(machine, rows_) : machine.evaluate(rows_, {}, context_).labels;
  }

  /// With several targets, this is the mean of their R².
  [[nodiscard]] double compare(const std::vector<double>& wanted,
                               const std::vector<double>& found) const {
    if (!is_for_numbers()) return accuracy({wanted, found, weights_});
    double sum = 0;
    std::vector<Index> places(rows_.size());
    for (std::size_t target = 0; target < per_row_; ++target) {
      for (std::size_t row = 0; row < places.size(); ++row)
        places[row] = static_cast<Index>(row * per_row_ + target);
      const std::vector<double> truth = gather(wanted, places);
      sum += r_squared({truth, gather(found, places), weights_},
                       moments_of(truth, weights_).deviation);
    }
    return sum / static_cast<double>(per_row_);
  }

  const CompressionJob& job_;
  const Context& context_;
  Rows rows_;
  std::vector<double> original_;  ///< The original's answers.
  std::size_t per_row_ = 1;
  std::vector<double> weights_;
  std::vector<double> truth_;
};

Expansion teach(const Lesson& lesson, Expansion student, Schooling schooling,
                std::mt19937_64& random, const Runtime& runtime) {
  if (lesson.moves_centres()) student = descend(student, lesson, schooling, random, runtime);
  if (lesson.moves_centres() && lesson.is_for_classes) return student;
  return refit_coefficients(student, lesson, random, runtime);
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
        original_scorer_(job, split_.test, job.machine, context) {}

  CompressedMachine run() && {
    const Predictor& machine = job_.machine;
    const std::size_t size = machine.centres().size();
    const std::size_t most = options_.vectors.value_or(
        std::clamp<std::size_t>(size / (options_.max_loss ? 2 : 10), 1, most_student_vectors));
    const std::optional<Predictor> stand_in = train_stand_in();
    const Predictor& teacher = stand_in ? *stand_in : machine;
    const HeldOutScorer scorer =
        stand_in ? HeldOutScorer(job_, split_.test, teacher, runtime_.context()) : original_scorer_;
    trace("teacher", teacher.centres().size());

    const std::size_t functions = machine.expansion().offsets().size();
    if (functions <= most && functions < size) {
      if (const auto linear = on_weight_vectors(machine)) return finish(*linear, teacher, scorer);
    }
    if (size <= most && (!options_.max_loss || size <= 1)) {
      warn(fmt::format("the model has only {} vectors, so it is kept as it is", size));
      return finish(machine, teacher, scorer);
    }
    auto [student, scored, factor] =
        distil(teacher, scorer, std::min({most, size - 1, most_student_vectors}));
    if (const double loss = scorer.original_score() - scorer.score(scored); !is_allowed(loss)) {
      const bool keeps = size <= options_.vectors.value_or(size);
      warn(fmt::format("even with {} vectors the {} falls by {:.3g}, which is more than {}{}",
                       student.centres().size(), scorer.metric(), loss, *options_.max_loss,
                       keeps ? "; so the model is kept as it is" : ""));
      if (keeps) return finish(machine, teacher, scorer);
    }
    if (!stand_in) return finish(scored, scored, scorer);
    // The stand-in has served to choose and to score. The result imitates the machine itself.
    const Lesson lesson =
        make_lesson(machine, job_.rows, centres_not_among(job_.rows, machine, runtime_),
                    student.centres().size(), factor, random_, runtime_);
    student = teach(lesson, student, Schooling::further, random_, runtime_);
    return finish(student_machine(student, factor, machine, scorer.rows(), runtime_), scored,
                  scorer);
  }

 private:
  struct Distilled {
    Expansion functions;
    Predictor machine;
    double factor = 1;  ///< Of the lesson.
  };

  void warn(std::string message) { warnings_.push_back({Warning::Kind::data, std::move(message)}); }

  [[nodiscard]] bool is_allowed(double loss) const {
    // A loss of exactly so many rows must not fail by rounding.
    return !options_.max_loss || loss <= *options_.max_loss + 1e-12;
  }

  /// A machine like the original that has not seen the held-out rows, if the original has.
  std::optional<Predictor> train_stand_in() {
    const Rows& centres = job_.machine.centres();
    const std::vector<Index> found = rows_of_centres(centres, job_.rows, runtime_);
    const auto shared =
        static_cast<std::size_t>(std::ranges::count_if(found, [](Index row) { return row >= 0; }));
    // New rows of a table of categories may well equal a few centres.
    has_seen_held_out_ = 2 * shared > std::min(centres.size(), job_.rows.size() / 5);
    if (!has_seen_held_out_) return {};
    // A stand-in that had far fewer rows than the original would not be like it.
    if (job_.train_alike && 2 * shared > centres.size()) {
      Predictor stand_in = job_.train_alike(split_.train);
      has_seen_held_out_ = stand_in.classes != job_.machine.classes;
      if (!has_seen_held_out_) return stand_in;
    }
    if (!job_.truth.empty()) {
      warn(
          "the model was trained on these rows, so its score before compression is too high, and "
          "the loss looks larger than it is; rows that it has not seen give true scores");
    }
    return {};
  }

  Distilled distil(const Predictor& teacher, const HeldOutScorer& scorer, std::size_t most) {
    const Lesson lesson = make_lesson(
        teacher, job_.rows.select(split_.train), centres_not_among(job_.rows, teacher, runtime_),
        options_.max_loss ? divide_up(most, 4) : most, {}, random_, runtime_);
    const auto student_of = [&](std::size_t size) {
      std::mt19937_64 random(options_.seed + size);
      const Expansion first = choose_centres(lesson, size, random, runtime_);
      trace("chosen", size);
      const Expansion functions = teach(lesson, first, Schooling::from_the_start, random, runtime_);
      // A stand-in need not give probabilities, so the original's are taken.
      return Distilled{
          functions,
          student_machine(functions, lesson.factor, job_.machine, scorer.rows(), runtime_),
          lesson.factor};
    };
    if (!options_.max_loss) return student_of(most);
    std::map<std::size_t, Distilled> tried;
    const std::size_t size = smallest_size(most, [&](std::size_t trial) {
      const Distilled& student = tried.emplace(trial, student_of(trial)).first->second;
      return is_allowed(scorer.original_score() - scorer.score(student.machine));
    });
    return tried.at(size);
  }

  CompressedMachine finish(const Predictor& result, const Predictor& scored,
                           const HeldOutScorer& scorer) {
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
  bool has_seen_held_out_ = false;
  std::vector<Warning> warnings_;
};

}  // namespace

CompressedMachine compress_machine(const CompressionJob& job, const CompressOptions& options,
                                   const Context& context) {
  check_job(job, options);
  return Compressor(job, options, context).run();
}

}  // namespace gramian
