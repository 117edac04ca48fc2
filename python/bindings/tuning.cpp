
#include <span>

#include "arrays.h"
#include "call.h"
#include "gramian/front/search.h"

namespace gramian::python {
namespace {

using SplitArrays = std::vector<std::pair<InputArray<Index>, InputArray<Index>>>;

std::vector<Split> to_splits(const SplitArrays& arrays) {
  std::vector<Split> splits;
  splits.reserve(arrays.size());
  for (const auto& [train, test] : arrays) splits.push_back({to_vector(train), to_vector(test)});
  return splits;
}

Dataset to_dataset(const Rows& rows, const InputArray<double>& targets,
                   const InputArray<double>& weights) {
  return {rows, to_vector(targets), to_vector(weights)};
}

/// Takes one set of options for all splits, or one for each.
Candidate to_candidate(std::vector<Options> options) {
  Candidate candidate = {.options = options.at(0)};
  if (options.size() > 1) candidate.by_split = std::move(options);
  return candidate;
}

void fit_held_out(const Dataset& data, const std::vector<std::vector<Options>>& options,
                  const SplitArrays& arrays, const nb::callable& receive, const Call& call) {
  std::vector<Candidate> candidates;
  candidates.reserve(options.size());
  for (const std::vector<Options>& each : options) candidates.push_back(to_candidate(each));
  const std::vector<Split> splits = to_splits(arrays);
  const auto pass_on = [&receive](std::size_t candidate, std::size_t split, HeldOut result) {
    const nb::gil_scoped_acquire held;
    receive(candidate, split, std::move(result));
  };
  run_work(call, long_work, [&](const Context& context) {
    fit_candidates(data, candidates, splits, pass_on, context);
  });
}

std::vector<Scores> evaluate_in_python(const nb::callable& evaluate,
                                       std::span<const Candidate> candidates,
                                       std::span<const Split> splits) {
  const nb::gil_scoped_acquire held;
  nb::list arrays;
  for (const Split& split : splits) {
    arrays.append(nb::make_tuple(to_array(split.train), to_array(split.test)));
  }
  const nb::object table = evaluate(std::vector(candidates.begin(), candidates.end()), arrays);
  std::vector<Scores> scores;
  for (const nb::handle row : table) {
    scores.push_back({.by_split = nb::cast<std::vector<double>>(row)});
  }
  return scores;
}

void search_with(const Dataset& data, const Options& options, const SearchSpace& space,
                 const SplitArrays& splits, const nb::callable& evaluate, Call call) {
  const SearchPlan plan = {.splits = to_splits(splits),
                           .score_batch = [&evaluate](std::span<const Candidate> candidates,
                                                      std::span<const Split> used) {
                             return evaluate_in_python(evaluate, candidates, used);
                           }};
  // The time goes into `evaluate`, which has to stay on this thread to see Ctrl-C.
  call.interruptible = false;
  call.on_progress = nb::none();
  run_work(call, 0, [&](const Context& context) { search(data, options, space, plan, context); });
}

Rows select_rows(const Rows& rows, const InputArray<Index>& positions) {
  return rows.select(to_vector(positions));
}

}  // namespace

void bind_tuning(nb::module_& module) {
  nb::class_<Dataset>(module, "Dataset").def(nb::new_(&to_dataset));
  nb::class_<SearchSpace>(module, "SearchSpace")
      .def(nb::init<>())
      .def_rw("kernels", &SearchSpace::kernels)
      .def_rw("gamma", &SearchSpace::gamma)
      .def_rw("c", &SearchSpace::c)
      .def_rw("epsilon", &SearchSpace::epsilon)
      .def_rw("nu", &SearchSpace::nu)
      .def_rw("folds", &SearchSpace::folds);
  nb::class_<Candidate>(module, "Candidate")
      .def_ro("options", &Candidate::options)
      .def_ro("kernel", &Candidate::kernel)
      .def_ro("gamma", &Candidate::gamma);
  nb::class_<HeldOut>(module, "HeldOut")
      .def_ro("error", &HeldOut::error)
      .def_ro("seconds", &HeldOut::seconds)
      .def("warnings", [](const HeldOut& result) { return result.warnings; })
      .def("classes", [](const HeldOut& result) { return to_array(result.classes); })
      .def("predictions", [](const HeldOut& result) { return to_array(result.predictions); })
      .def("decision_values",
           [](const HeldOut& result) { return to_array(result.decision_values); });
  module.def("fit_candidates", fit_held_out);
  module.def("rank_scores", [](const std::vector<double>& means, const std::vector<double>& rows) {
    return to_array(rank_scores(means, rows));
  });
  module.def("search", search_with);
  module.def("select_rows", select_rows, WithoutGil());
}

}  // namespace gramian::python
