#include <algorithm>
#include <utility>

#include "analysis/kernel_sample.h"
#include "analysis/mercer_check.h"
#include "base/bytes.h"
#include "base/time_estimate.h"
#include "cluster/sharded_gram.h"
#include "data/row_storage.h"
#include "gramian/front/cluster.h"
#include "kernel/kernel_node.h"
#include "learn/could_be_approximate.h"
#include "learn/svm/trainer.h"

namespace gramian {
namespace {

/// Gives each function in turn to the part with the least work so far.
std::vector<Index> functions_of(const SvmLayout& layout, std::size_t part, std::size_t parts) {
  std::vector<std::size_t> work(parts);
  std::vector<Index> chosen;
  for (const Index function : layout.largest_first()) {
    const auto least = std::min_element(work.begin(), work.end());
    *least += layout.rows_of(function) * (layout.rows_of(function) / 64 + 1);
    if (&*least == &work.at(part)) chosen.push_back(function);
  }
  return chosen;
}

void append_function(std::string& out, const FittedFunction& function) {
  append_array(out, function.support);
  append_array(out, function.coefficients);
  append_value(out, function.rho);
  append_value(out, function.report);
  append_value(out, function.outcome);
  append_value(out, function.sigmoid);
  append_value(out, function.calibrated_in_sample);
  append_array(out, function.density_marks);
}

FittedFunction read_function(ByteReader& in) {
  return {in.array<std::vector<Index>>(),
          in.array<std::vector<double>>(),
          in.value<double>(),
          in.value<FitReport>(),
          in.value<Outcome>(),
          in.value<Sigmoid>(),
          in.value<bool>(),
          in.array<std::vector<double>>()};
}

/// Draws more rows than prepare_kernel() looks at, including some of every class.
std::vector<Index> sample_for_kernel(const CheckedData& set) {
  constexpr std::size_t size = 4096;
  std::vector<Index> sample;
  for (std::vector<Index>& group : set.by_class(set.counted_rows)) {
    const std::size_t count = divide_up(size * group.size(), set.counted_rows.size());
    const std::vector<Index> drawn = sample_of(std::move(group), count, 0);
    sample.insert(sample.end(), drawn.begin(), drawn.end());
  }
  std::sort(sample.begin(), sample.end());
  return sample;
}

}  // namespace

std::string train_part(const Dataset& data, const Options& options, std::size_t part,
                       std::size_t parts, const Context& context) {
  const Runtime runtime(context);
  const TrainingSet set(data, options, runtime);
  const SvmLayout layout(set, set.counted_rows);
  const std::vector<Index> chosen = functions_of(layout, part, parts);
  const std::vector<FittedFunction> fitted = fit_functions(set, layout, chosen, options, runtime);
  std::string out;
  for (const Index function : chosen) append_function(out, fitted[function]);
  return out;
}

Model join_parts(const Dataset& data, const Options& options, std::span<const std::string> parts,
                 const Context& context) {
  Context on_cpu = context;
  on_cpu.device = Device::cpu;
  CheckedData set(data, options);
  const Kernel kernel =
      set.prepared_kernel(options, data.rows, all_indices(data.rows.size()), Runtime(on_cpu));
  const SvmLayout layout(set, set.counted_rows);
  std::vector<FittedFunction> fitted(layout.pairs.size());
  for (std::size_t part = 0; part < parts.size(); ++part) {
    ByteReader in(parts[part]);
    for (const Index function : functions_of(layout, part, parts.size())) {
      fitted[function] = read_function(in);
    }
  }
  ModelData model = assemble_svm(set, layout, kernel, options, fitted);
  Rows vectors = rows_to_keep(kernel, data.rows, model.support_indices);
  return complete_svm(std::move(model), set, std::move(vectors));
}

Model train_sharded(ShardedDataset data, const Options& options, Context context) {
  if (is_precomputed(options.kernel) || contains(options.kernel, KernelOp::function)) {
    throw InputError("rows that are spread over workers need a built-in kernel on numbers");
  }
  context.device = Device::cpu;
  const Runtime runtime(std::move(context));
  ShardedRows sharded(std::move(data.shard_of_row), std::move(data.exchange));
  // Checking the targets and weights needs only the shape of the rows, so these rows are empty.
  const Rows shape =
      Rows::sparse(std::vector<std::int64_t>(sharded.size() + 1), {}, {}, sharded.columns());
  const Dataset dataset = {shape, std::move(data.targets), std::move(data.weights)};
  CheckedData checked(dataset, options);
  // The shards check their rows first, since an error in the sample would name the wrong row.
  std::unique_ptr<Gram> gram =
      make_sharded_gram(with_unit_weights(options.kernel), sharded, runtime);
  Kernel kernel = options.kernel;
  const bool has_learned_weights = contains(kernel, KernelOp::learned);
  // The sample serves only to learn weights and to check Mercer's condition.
  if (has_learned_weights || !is_proved(kernel)) {
    const std::vector<Index> sample = sample_for_kernel(checked);
    kernel = checked.prepared_kernel(options, sharded.select(sample), sample, runtime);
  }
  if (has_learned_weights) gram = make_sharded_gram(kernel, sharded, runtime);

  const TrainingSet set(std::move(checked), std::move(kernel), std::move(gram));
  const TimedFit timed(runtime.time_estimate(),
                       could_be_approximate(shape, options.kernel, set.classes.size()));
  ModelData model = fit_svm(set, set.counted_rows, options, {}, runtime);
  Rows vectors = sharded.select(model.support_indices);
  return complete_svm(std::move(model), set, std::move(vectors));
}

}  // namespace gramian
