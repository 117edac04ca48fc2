#include "learn/training_set.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <utility>

#include "data/row_storage.h"
#include "gram/block_gram.h"
#include "gram/cached_gram.h"
#include "gram/make_gram.h"
#include "gram/mirrored_gram.h"
#include "gramian/error.h"
#include "kernel/kernel_node.h"
#include "learn/prepare_kernel.h"
#include "model/model_shape.h"
#include "solver/linear/linear_start.h"
#include "solver/solver.h"
#include "solver/variables.h"

namespace gramian {
namespace {

/// Work space of this size is allowed whatever the budget, and spares small calls from finding it.
constexpr std::size_t free_allowance = std::size_t{32} << 20;

/// Labels with fractions are taken for a regression target sooner.
constexpr std::size_t max_fractional_classes = 100;

void check_data(const Dataset& data, const Options& options) {
  const std::size_t rows = data.rows.size();
  if (rows == 0) throw InputError("there are no rows to train on");
  const bool has_targets = options.formulation != Formulation::one_class;
  if (has_targets && data.targets.size() != rows) {
    throw InputError(fmt::format("there are {} rows but {} targets", rows, data.targets.size()));
  }
  if (!data.weights.empty() && data.weights.size() != rows) {
    throw InputError(fmt::format("there are {} rows but {} weights", rows, data.weights.size()));
  }
  for (std::size_t row = 0; row < rows; ++row) {
    if (has_targets && !std::isfinite(data.targets[row])) {
      throw InputError(fmt::format("the target of row {} is not finite", row));
    }
    if (!data.weights.empty()) check_row_weight(data.weights[row], static_cast<std::int64_t>(row));
  }
  if (is_precomputed(options.kernel) && data.rows.columns() != rows) {
    throw InputError(fmt::format("a precomputed kernel matrix must be square, but is {} by {}",
                                 rows, data.rows.columns()));
  }
}

/// Throws if the matrix is far from symmetric, and returns whether it is so to double's rounding.
/// It goes in square pieces, so that reading down the columns stays in the cache.
bool check_symmetry(const RowStorage& matrix, const Runtime& runtime) {
  // The scan settles a dense matrix. The slower pass below is needed only to name its fault.
  const Symmetry found = matrix.current_scan().symmetry;
  if (found != Symmetry::unproved) return found == Symmetry::exact;
  constexpr std::size_t piece = 64;
  std::atomic<bool> symmetric = true;
  runtime.for_each_job(
      divide_up(matrix.size, piece), matrix.size > 512 ? runtime.threads() : 1,
      [&](std::size_t band) {
        const std::size_t end = std::min(matrix.size, (band + 1) * piece);
        std::vector<double> lengths(end);
        for (std::size_t i = 0; i < end; ++i) lengths[i] = std::sqrt(std::abs(matrix.at(i, i)));
        for (std::size_t first = 0; first < end; first += piece) {
          for (std::size_t i = band * piece; i < end; ++i) {
            for (std::size_t j = first; j < std::min(i, first + piece); ++j) {
              const double below = matrix.at(i, j);
              const double above = matrix.at(j, i);
              const double size = std::abs(below) + lengths[i] * lengths[j];
              if (std::abs(below - above) <= exact_symmetry_share * size) continue;
              if (symmetric) symmetric = false;
              if (std::abs(below - above) <= rough_symmetry_share * size) continue;
              throw InputError(
                  fmt::format("the precomputed kernel matrix is not symmetric: counting from 0, "
                              "row {} has {} in column {}, but row {} has {} in column {}",
                              i, below, j, j, above, i));
            }
          }
        }
      });
  return symmetric;
}

void check_overflow(const Gram& gram, std::span<const Index> rows) {
  for (const Index row : rows) {
    // The solver forms squares and sums of these.
    if (std::abs(gram.diagonal()[row]) < 1e150) continue;
    throw InputError(
        fmt::format("kernel overflow: the kernel value of row {} with itself is {:g}, past the "
                    "limit of 1e150; scale the features, or lower gamma or the degree",
                    row, gram.diagonal()[row]));
  }
}

void find_classes(CheckedData& set, const Options& options) {
  const std::vector<double>& labels = set.data.targets;
  for (const auto& [label, weight] : options.class_weights) {
    if (std::find(labels.begin(), labels.end(), label) != labels.end()) continue;
    set.warnings.push_back(unknown_class_warning(label));
  }
  std::erase_if(set.counted_rows,
                [&](Index row) { return class_weight_of(labels[row], options) == 0; });
  std::map<double, Index> numbers;
  bool fractional = false;
  for (const Index row : set.counted_rows) {
    if (numbers.try_emplace(labels[row], 0).second) set.classes.push_back(labels[row] + 0.0);
    fractional = fractional || labels[row] != std::floor(labels[row]);
    const std::size_t limit = fractional ? max_fractional_classes : max_classes;
    if (numbers.size() <= limit) continue;
    throw InputError(fmt::format(
        "there are more than {} distinct labels{}, the limit for a classifier; for a numeric "
        "target, use regression",
        limit, fractional ? " with fractions among them" : ""));
  }
  if (options.class_order == ClassOrder::sorted) {
    std::sort(set.classes.begin(), set.classes.end());
  } else if (set.classes == std::vector<double>{-1, 1}) {
    set.classes = {1, -1};
  }
  for (const double label : set.classes) {
    numbers[label] = static_cast<Index>(set.class_weights.size());
    set.class_weights.push_back(class_weight_of(label, options));
  }
  set.class_of.resize(labels.size());
  for (const Index row : set.counted_rows) set.class_of[row] = numbers[labels[row]];
}

/// Dozens of fits repay whole rows, even in double, of which each needs few entries. A small matrix
/// is read quickly and has no tiles to skip, so there that holds for fairly cheap entries too.
bool repays_keeping_all(const Gram& gram, std::size_t fits) {
  const double least_cost = gram.size() <= 4096 ? 40 : least_cost_to_cache;
  return fits >= 20 && !gram.is_tiny() && gram.traits().can_cache_rows() &&
         gram.traits().entry_cost > least_cost;
}

/// A user's function is fastest on a few large blocks. So its matrix is computed ahead if the
/// solver would ask for most of it anyway: if it is small, or if several problems share it.
bool repays_computing_ahead(const Gram& gram, bool several_problems) {
  return gram.traits().calls_function && gram.traits().can_cache_rows() &&
         gram.size() <= (several_problems ? 8192 : 2048);
}

}  // namespace

void check_row_weight(double weight, std::int64_t row) {
  if (weight >= 0 && std::isfinite(weight)) return;
  throw InputError(fmt::format(
      "the weight of row {} is {}; weights must be finite and not negative", row, weight));
}

Warning unknown_class_warning(double label) {
  return {Warning::Kind::data,
          fmt::format("class label {} specified in weight is not found", label)};
}

double largest_feasible_nu(double first_weight, double second_weight) {
  return 2 * std::min(first_weight, second_weight) / (first_weight + second_weight);
}

double largest_feasible_nu(std::span<const double> class_weights) {
  const auto [lightest, heaviest] = std::ranges::minmax(class_weights);
  return largest_feasible_nu(lightest, heaviest);
}

void check_feasible_nu(double nu, std::span<const double> class_weights) {
  const double largest = largest_feasible_nu(class_weights);
  if (nu <= largest * (1 + 1e-12)) return;
  throw InputError(fmt::format(
      "specified nu is infeasible: nu is {}, but the sizes of the smallest and the largest class "
      "allow at most {}",
      nu, largest));
}

double class_weight_of(double label, const Options& options) {
  const auto found = options.class_weights.find(label);
  return found == options.class_weights.end() ? 1 : found->second;
}

CheckedData::CheckedData(const Dataset& dataset, const Options& options) : data(dataset) {
  validate(options);
  check_data(data, options);
  for (Index row = 0; static_cast<std::size_t>(row) < data.rows.size(); ++row) {
    if (row_weight(row) > 0) counted_rows.push_back(row);
  }
  if (is_classifier(options.formulation)) find_classes(*this, options);
  if (counted_rows.empty()) throw InputError("every row has a weight of zero");
}

Kernel CheckedData::prepared_kernel(const Options& options, const Rows& rows,
                                    std::span<const Index> ids, const Runtime& runtime) {
  Dataset weighted = {rows};
  if (data.targets.size() == data.rows.size()) weighted.targets = gather(data.targets, ids);
  std::vector<double> weights(data.rows.size());
  for (const Index row : counted_rows) weights[row] = weight(row);
  weighted.weights = gather(weights, ids);
  return prepare_kernel(options.kernel, weighted, targets_of(options.formulation), warnings,
                        runtime);
}

TrainingSet::TrainingSet(CheckedData checked, Kernel prepared, std::unique_ptr<Gram> bound)
    : CheckedData(std::move(checked)), kernel(std::move(prepared)), gram(std::move(bound)) {
  check_overflow(*gram, counted_rows);
}

TrainingSet::TrainingSet(const Dataset& dataset, const Options& options, const Runtime& runtime,
                         GramAllowance allowance)
    : CheckedData(dataset, options), kernel(options.kernel) {
  const bool is_rough = is_precomputed(kernel) && !check_symmetry(data.rows.storage(), runtime);
  kernel = prepared_kernel(options, data.rows, all_indices(data.rows.size()), runtime);
  gram = make_gram(kernel, data.rows, RowRole::training, runtime, allowance.measures);
  // The solver reads a support vector's values along its row, and prediction down its column. Where
  // those differ, the solver gets the transpose, so that the gap it proves is that of the model.
  if (is_rough) gram = with_mirrored_matrix(std::move(gram));
  check_overflow(*gram, counted_rows);
  const bool reused = repays_keeping_all(*gram, allowance.fits);
  if (!gram->traits().repays_caching() && !reused) return;
  // The remaining quarter is for the solvers' work space.
  const double bytes = 0.75 * allowance.budget_share * static_cast<double>(runtime.memory_budget());
  const auto rows = static_cast<double>(padded_width(data.rows.size()));
  const bool several = classes.size() > 2 || options.probability || allowance.fits > 1;
  if (repays_computing_ahead(*gram, several) && rows * rows * sizeof(double) <= bytes) {
    gram = with_stored_doubles(std::move(gram), runtime);
    return;
  }
  const bool keeps_all = reused && 1.5 * rows * rows * (sizeof(float) + sizeof(double)) <= bytes;
  if (!gram->traits().repays_caching() && !keeps_all) return;
  const CacheUse use = allowance.fits == 1 ? CacheUse::one_fit : CacheUse::several_fits;
  gram = with_row_cache(std::move(gram), by_class(counted_rows), static_cast<std::size_t>(bytes),
                        keeps_all ? CacheUse::keeps_all : use);
}

std::vector<std::vector<Index>> CheckedData::by_class(std::span<const Index> rows) const {
  std::vector<std::vector<Index>> groups(std::max<std::size_t>(classes.size(), 1));
  for (const Index row : rows) groups[classes.empty() ? 0 : class_of[row]].push_back(row);
  return groups;
}

void check_training_rows(const Dataset& data, const Kernel& kernel, const Runtime& runtime) {
  check_data(data, {.formulation = Formulation::one_class, .kernel = kernel});
  if (is_precomputed(kernel)) check_symmetry(data.rows.storage(), runtime);
}

std::unique_ptr<Gram> make_training_gram(const Kernel& kernel, const Rows& rows,
                                         const Runtime& runtime) {
  std::unique_ptr<Gram> gram = make_gram(kernel, rows, RowRole::training, runtime);
  check_overflow(*gram, all_indices(rows.size()));
  return gram;
}

std::size_t parallel_problems(std::size_t variables, const Gram& gram, const Runtime& runtime) {
  if (gram.is_tiny()) return 1;
  const std::size_t start = gram.traits().sums_are_cheap ? linear_start_memory(variables, gram) : 0;
  const std::size_t each = solver_memory(variables, gram) + start + 1;
  if (each * runtime.threads() <= free_allowance) return runtime.threads();
  return std::max<std::size_t>(1, (free_allowance + runtime.memory_budget() / 4) / each);
}

}  // namespace gramian
