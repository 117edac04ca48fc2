#include "gramian/front/partitioned.h"

#include <numeric>
#include <utility>

#include "learn/approximate/approximate.h"
#include "learn/ridge/ridge_solver.h"
#include "store/job_sections.h"

namespace gramian {
namespace {

// A job and its answer have the same kind, in the section "job".
constexpr std::string_view summary_job = "summarise";
constexpr std::string_view collect_job = "collect";
constexpr std::string_view pass_job = "pass";
constexpr std::string_view cells_job = "fit cells";

Sections of_kind(std::string_view kind) { return {{"job", std::string(kind)}}; }
const std::string& kind_of(const Sections& message) { return section<std::string>(message, "job"); }
Sections opened(std::string_view message) {
  return decode_sections(message, "a message between workers");
}

/// Rows that a PartitionKeeper has.
class PartitionedRows final : public RowSource {
 public:
  explicit PartitionedRows(const PartitionKeeper& keeper) : keeper_(keeper) {}

  RowSummary summarise(const ApproximateProblem& problem) override {
    return get_summary(ask(job_of(summary_job, problem)));
  }

  Dataset collect(const ApproximateProblem& problem, const CellSelection& selection) override {
    Sections job = job_of(collect_job, problem);
    put_cell_job({selection}, job);
    return get_dataset(ask(job), "data");
  }

  LossSums pass(const ApproximateProblem& problem, const LossPass& pass) override {
    Sections job = job_of(pass_job, problem);
    put_pass(pass, job);
    return get_loss_sums(ask(job));
  }

  CellFits fit_cells(const ApproximateProblem& problem, const CellJob& cells) override {
    Sections job = job_of(cells_job, problem);
    put_cell_job(cells, job);
    const std::size_t count = cells.selection.cells.size();
    std::vector<CellFits> groups;
    for (std::string& group : keeper_.fit_cells(encode_sections(job), count)) {
      groups.push_back(get_cell_fits(opened(std::exchange(group, {})), problem.options.kernel));
    }
    if (groups.empty()) throw Error("no cells were fitted");
    CellFits all;
    for (std::size_t cell = 0; cell < count; ++cell) {
      all.functions.push_back(groups[cell % groups.size()].functions.at(cell / groups.size()));
    }
    for (CellFits& group : groups) all.add({{}, group.iterations, std::move(group.warnings)});
    return all;
  }

 private:
  static Sections job_of(std::string_view kind, const ApproximateProblem& problem) {
    Sections job = of_kind(kind);
    put_problem(problem, job);
    return job;
  }

  [[nodiscard]] Sections ask(const Sections& job) const {
    return opened(keeper_.ask(encode_sections(job)));
  }

  const PartitionKeeper& keeper_;
};

AnyModel train_on_partitions(const PartitionKeeper& keeper, const ApproximateProblem& problem,
                             const Context& context) {
  if (!problem.options.approximate.is_wanted())
    throw InputError("a fit on partitions must be approximate");
  check_storable(problem.options.kernel);
  PartitionedRows source(keeper);
  return train_approximate(problem, source, Runtime(context));
}

}  // namespace

Model train_partitioned(const PartitionKeeper& keeper, const Options& options,
                        const Context& context) {
  return std::get<Model>(train_on_partitions(keeper, ApproximateProblem::of(options), context));
}

LogisticModel train_partitioned(const PartitionKeeper& keeper, const LogisticOptions& options,
                                const Context& context) {
  return std::get<LogisticModel>(
      train_on_partitions(keeper, ApproximateProblem::of(options), context));
}

RidgeModel train_partitioned(const PartitionKeeper& keeper, const RidgeOptions& options,
                             std::size_t targets, const Context& context) {
  check_ridge_options(options, targets);
  return std::get<RidgeModel>(
      train_on_partitions(keeper, ApproximateProblem::of(options, targets), context));
}

std::string answer_job(std::string_view job, const Partition& partition, const Context& context) {
  const Sections asked = opened(job);
  const ApproximateProblem problem = get_problem(asked);
  const DataPart part(problem, partition.data, partition.first_row);
  const Runtime runtime(context);
  Sections answer = of_kind(kind_of(asked));
  if (kind_of(asked) == summary_job) {
    put_summary(part.summarise(), answer);
  } else if (kind_of(asked) == collect_job) {
    put_dataset(rows_within_cells(part, get_cell_job(asked).selection, runtime), "data", answer);
  } else {
    put_loss_sums(sum_losses(part, get_pass(asked), runtime), answer);
  }
  return encode_sections(answer);
}

std::string merge_answers(std::span<const std::string> answers) {
  std::string kind;
  RowSummary summary;
  std::vector<Dataset> collected;
  std::vector<LossSums> sums;
  for (const std::string& bytes : answers) {
    const Sections answer = opened(bytes);
    kind = kind_of(answer);
    if (kind == summary_job) summary.add(get_summary(answer));
    if (kind == collect_job) collected.push_back(get_dataset(answer, "data"));
    if (kind == pass_job) sums.push_back(get_loss_sums(answer));
  }
  Sections merged = of_kind(kind);
  if (kind == summary_job) put_summary(summary, merged);
  if (kind == collect_job) put_dataset(join_datasets(collected), "data", merged);
  if (kind == pass_job) put_loss_sums(join_sums(sums), merged);
  return encode_sections(merged);
}

std::vector<std::string> split_for_cells(std::string_view job, const Partition& partition,
                                         std::size_t groups, const Context& context) {
  const Sections asked = opened(job);
  const ApproximateProblem problem = get_problem(asked);
  const CellSelection selection = get_cell_job(asked).selection;
  const DataPart part(problem, partition.data, partition.first_row);
  const auto by_cell = training_rows_by_cell(part, selection, Runtime(context));
  std::vector<std::string> pieces;
  for (std::size_t group = 0; group < groups; ++group) {
    // Neighbouring cells tend to be alike in their cost, so the groups take them in turns.
    std::vector<Index> ids, ends;
    for (std::size_t cell = group; cell < by_cell.size(); cell += groups) {
      ids.insert(ids.end(), by_cell[cell].begin(), by_cell[cell].end());
      ends.push_back(static_cast<Index>(ids.size()));
    }
    Sections piece = {{"ends", std::move(ends)}};
    put_dataset(part.copy(ids, selection.filter), "data", piece);
    pieces.push_back(encode_sections(piece));
  }
  return pieces;
}

std::string fit_cell_group(std::string_view job, std::span<const std::string> pieces,
                           const Context& context) {
  const Sections asked = opened(job);
  const ApproximateProblem problem = get_problem(asked);
  // The weights of the pieces include those of the classes already.
  ApproximateProblem weighted = problem;
  weighted.options.class_weights.clear();
  std::vector<Dataset> parts;
  std::vector<std::vector<Index>> ends;
  for (const std::string& bytes : pieces) {
    const Sections piece = opened(bytes);
    parts.push_back(get_dataset(piece, "data"));
    ends.push_back(section<std::vector<Index>>(piece, "ends"));
  }
  const auto rows_of = [&](std::size_t cell) {
    std::vector<Dataset> own;
    for (std::size_t p = 0; p < parts.size(); ++p) {
      const Index first = cell == 0 ? 0 : ends[p].at(cell - 1);
      std::vector<Index> ids(ends[p].at(cell) - first);
      std::iota(ids.begin(), ids.end(), first);
      own.push_back(DataPart(weighted, parts[p]).copy(ids, {}));
    }
    return join_datasets(own);
  };
  Sections answer = of_kind(cells_job);
  put_cell_fits(
      fit_each_cell(problem, get_cell_job(asked), ends.at(0).size(), rows_of, Runtime(context)),
      answer);
  return encode_sections(answer);
}

}  // namespace gramian
