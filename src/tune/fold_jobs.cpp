#include "tune/fold_jobs.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "base/time_estimate.h"
#include "gram/cpu/measure_store.h"
#include "gramian/error.h"
#include "kernel/kernel_node.h"
#include "learn/could_be_approximate.h"

namespace gramian {
namespace {

/// Equal for equal kernels. The text alone would not tell two functions of one name apart.
std::string identity_of(const Kernel& kernel) {
  std::string identity = kernel.str();
  rewrite(kernel, [&identity](const KernelNode& node) {
    if (node.function) identity += fmt::format(" {}", fmt::ptr(node.function.get()));
  });
  return identity;
}

/// The options that must match for one fit to start from another.
auto path_settings(const Options& options) {
  return std::tuple(options.nu, options.epsilon, options.tolerance, options.class_weights,
                    options.probability, options.shrinking, options.max_iterations, options.seed);
}

/// The candidates that differ in C alone, on one split.
struct Path {
  std::size_t split;
  std::vector<std::size_t> candidates;
};

/// The paths that share a Gram, which lives from the start of the first to the end of the last.
struct Batch {
  Options options;
  std::vector<Path> paths;

  std::mutex mutex;
  Dataset own_data;  ///< For a kernel with weights to learn, in which test rows must have no say.
  std::optional<TrainingSet> set;
  std::string error;
  std::atomic<std::size_t> finished = 0;
};

class FoldJobs {
 public:
  FoldJobs(const Learner& learner, const Dataset& data, std::span<const Candidate> candidates,
           const SplitSource& splits, Rigour rigour, const FoldReceiver& receive,
           const Runtime& runtime)
      : learner_(learner),
        data_(data),
        candidates_(candidates),
        splits_(splits),
        rigour_(rigour),
        receive_(receive),
        runtime_(runtime) {
    gather_paths();
    share_memory();
  }

  void run() {
    runtime_.add_problems(candidates_.size() * splits_.count);
    const TimedFit timed(runtime_.time_estimate(), could_all_be_approximate());
    WorkMeter meter(runtime_.time_estimate());
    for (std::size_t first = 0; first < batches_.size();) {
      const std::size_t end = side_by_side_ ? batches_.size() : first + 1;
      std::vector<std::pair<Batch*, const Path*>> jobs;
      for (; first < end; ++first) {
        for (const Path& path : batches_[first].paths) jobs.emplace_back(&batches_[first], &path);
      }
      runtime_.for_each_job(jobs.size(), width(*jobs[0].first, jobs.size()), [&](std::size_t job) {
        follow(*jobs[job].first, *jobs[job].second, meter);
      });
    }
  }

 private:
  [[nodiscard]] const Options& options_of(std::size_t candidate, std::size_t split) const {
    const Candidate& chosen = candidates_[candidate];
    return chosen.by_split.empty() ? chosen.options : chosen.by_split[split];
  }

  [[nodiscard]] bool could_all_be_approximate() const {
    // Counting the classes takes a pass over the rows, which only a watched run needs.
    if (runtime_.time_estimate() == nullptr || batches_.empty()) return false;
    const std::size_t classes = classes_to_learn(data_, batches_.front().options).size();
    return learner_.traits().approximates && std::ranges::all_of(batches_, [&](const Batch& batch) {
             return !batch.options.approximate.is_wanted() &&
                    could_be_approximate(data_.rows, batch.options.kernel, classes);
           });
  }

  void gather_paths() {
    std::map<std::string, std::size_t> batch_numbers;
    std::map<std::tuple<std::size_t, std::size_t, decltype(path_settings({}))>, std::size_t> places;
    for (std::size_t candidate = 0; candidate < candidates_.size(); ++candidate) {
      std::string kernel;
      for (std::size_t split = 0; split < splits_.count; ++split) {
        const Options& options = options_of(candidate, split);
        if (split == 0 || !candidates_[candidate].by_split.empty()) {
          kernel = identity_of(options.kernel);
        }
        std::string key = fmt::format("{} {}", kernel, static_cast<int>(options.class_order));
        const bool learns = contains(options.kernel, KernelOp::learned);
        if (learns) {
          key += fmt::format(" {}", split);
          for (const auto& [label, weight] : options.class_weights) {
            key += fmt::format(" {}:{}", label, weight);
          }
        }
        const auto [number, is_new] = batch_numbers.try_emplace(key, batches_.size());
        if (is_new) batches_.emplace_back().options = options;
        Batch& batch = batches_[number->second];
        if (batch.options.class_weights != options.class_weights) batch.options.class_weights = {};
        const auto [place, is_first] =
            places.try_emplace({number->second, split, path_settings(options)}, batch.paths.size());
        if (is_first) batch.paths.push_back({split, {}});
        batch.paths[place->second].candidates.push_back(candidate);
      }
    }
  }

  /// Kernels run side by side, which leaves no thread idle between them, only if each can still
  /// cache its whole matrix.
  void share_memory() {
    if (batches_.size() < 2) return;
    const std::size_t matrix = MeasureStore::matrix_bytes(data_.rows.size());
    const std::size_t whole = runtime_.memory_budget() / 4 * 3;
    const std::size_t stored = batches_.size() > 2 && matrix <= whole / 2 ? whole / 2 : 0;
    if (stored > 0) allowance_.measures = &measures_.emplace(stored);
    const std::size_t at_once = std::min(batches_.size(), runtime_.threads());
    side_by_side_ = matrix <= (whole - stored) / at_once;
    allowance_.budget_share =
        (stored > 0 ? 0.5 : 1) / static_cast<double>(side_by_side_ ? at_once : 1);
  }

  /// How many jobs may run at once, judged by the first.
  std::size_t width(Batch& batch, std::size_t jobs) {
    prepare(batch);
    if (!batch.set) return 1;
    return learner_.folds_at_once(*batch.set, batch.options, jobs * candidates_.size(), runtime_);
  }

  void prepare(Batch& batch) {
    const std::lock_guard lock(batch.mutex);
    if (batch.set || !batch.error.empty()) return;
    const bool learns = contains(batch.options.kernel, KernelOp::learned);
    if (learns) {
      batch.own_data = {data_.rows, data_.targets, std::vector<double>(data_.rows.size())};
      for (const Index row : splits_.make(batch.paths[0].split).train) {
        batch.own_data.weights[row] = data_.weights.empty() ? 1 : data_.weights[row];
      }
    }
    GramAllowance allowance = allowance_;
    allowance.fits = 0;
    for (const Path& path : batch.paths) allowance.fits += path.candidates.size();
    try {
      batch.set.emplace(learns ? batch.own_data : data_, batch.options, runtime_, allowance);
    } catch (const InputError& error) {
      batch.error = error.what();
    }
  }

  void follow(Batch& batch, const Path& path, WorkMeter& meter) {
    prepare(batch);
    std::vector<std::size_t> order = path.candidates;
    std::ranges::stable_sort(order, {}, [&](std::size_t k) { return options_of(k, path.split).c; });
    SplitFitter fitter;
    if (batch.set) {
      const Options first = options_of(order[0], path.split);
      Split split = splits_.make(path.split);
      // A learner's own fitter shares the exact Gram matrix, which an approximate fit never forms.
      fitter = first.approximate.is_wanted()
                   ? learner_.Learner::split_fitter(*batch.set, std::move(split), first, rigour_,
                                                    runtime_)
                   : learner_.split_fitter(*batch.set, std::move(split), first, rigour_, runtime_);
    }
    for (const std::size_t candidate : order) {
      runtime_.check_stop();
      const WorkPart part(meter, 1 / static_cast<double>(candidates_.size() * splits_.count));
      const auto began = std::chrono::steady_clock::now();
      HeldOut fit = {.error = batch.error};
      try {
        if (fitter) fit = fitter(options_of(candidate, path.split));
      } catch (const InputError& error) {
        fit.error = error.what();
      }
      fit.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
      {
        const std::lock_guard lock(receive_mutex_);
        receive_(candidate, path.split, std::move(fit));
      }
      runtime_.finish_problem();
    }
    fitter = {};
    if (++batch.finished < batch.paths.size()) return;
    batch.set.reset();
    batch.own_data = {};
  }

  const Learner& learner_;
  const Dataset& data_;
  std::span<const Candidate> candidates_;
  const SplitSource& splits_;
  Rigour rigour_;
  const FoldReceiver& receive_;
  const Runtime& runtime_;
  std::optional<MeasureStore> measures_;
  std::deque<Batch> batches_;
  GramAllowance allowance_;
  bool side_by_side_ = false;
  std::mutex receive_mutex_;
};

}  // namespace

void run_fold_jobs(const Learner& learner, const Dataset& data,
                   std::span<const Candidate> candidates, const SplitSource& splits, Rigour rigour,
                   const FoldReceiver& receive, const Runtime& runtime) {
  FoldJobs(learner, data, candidates, splits, rigour, receive, runtime).run();
}

}  // namespace gramian
