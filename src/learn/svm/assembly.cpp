#include "learn/svm/assembly.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "data/row_storage.h"
#include "gramian/error.h"

namespace gramian {

SvmAssembler::SvmAssembler(const CheckedData& set, const SvmLayout& layout, const Kernel& kernel,
                           const Options& options)
    : set_(set),
      layout_(layout),
      options_(options),
      model_{.formulation = options.formulation,
             .kernel = kernel,
             .classes = layout.classes,
             .tolerance = options.tolerance},
      coefficients_(classifier() ? layout.groups.size() - 1 : 1, layout.groups,
                    set.data.rows.size()) {
  const std::size_t functions = layout.pairs.size();
  model_.rho.resize(functions);
  model_.reports.resize(functions);
  if (!options.probability) return;
  if (options.formulation != Formulation::one_class) model_.probability_a.resize(functions);
  if (classifier()) model_.probability_b.resize(functions);
}

void SvmAssembler::add(std::size_t function, const FittedFunction& fitted) {
  const ClassPair pair = layout_.pairs[function];
  const std::span<const Index> support = fitted.support;
  const std::span<const double> values = fitted.coefficients;
  if (classifier()) {
    const Index first_class = set_.class_of[layout_.groups[pair.first][0]];
    const auto in_first = static_cast<std::size_t>(std::ranges::count_if(
        support, [&](Index row) { return set_.class_of[row] == first_class; }));
    coefficients_.add(pair.second - 1, support.first(in_first), values.first(in_first));
    coefficients_.add(pair.first, support.subspan(in_first), values.subspan(in_first));
  } else {
    coefficients_.add(0, support, values);
    model_.density_marks = fitted.density_marks;
    // If the fit needed a tighter tolerance, prediction needs it too.
    if (fitted.outcome.tolerance > 0) model_.tolerance = fitted.outcome.tolerance;
  }
  model_.rho[function] = fitted.rho;
  model_.reports[function] = fitted.report;
  if (!model_.probability_a.empty()) model_.probability_a[function] = fitted.sigmoid.a;
  if (!model_.probability_b.empty()) model_.probability_b[function] = fitted.sigmoid.b;
  note_faults(function, fitted);
}

void SvmAssembler::note_faults(std::size_t function, const FittedFunction& fitted) {
  const bool no_margin = fitted.outcome.reason == StopReason::no_margin;
  if (fitted.report.converged && !no_margin && !fitted.calibrated_in_sample) return;
  const std::lock_guard lock(faults_mutex_);
  if (no_margin) without_margin_.push_back(function);
  calibrated_in_sample_ = calibrated_in_sample_ || fitted.calibrated_in_sample;
  if (fitted.report.converged) return;
  const double gap = fitted.report.kkt_gap;
  if (!worst_ || gap > worst_->gap || (gap == worst_->gap && function < worst_->function)) {
    worst_ = {function, gap, fitted.outcome};
  }
}

ModelData SvmAssembler::finish() {
  std::vector<std::size_t> counts;
  model_.coefficients = coefficients_.finish(model_.support_indices, counts);
  if (classifier()) model_.support_counts = std::move(counts);
  add_warnings();
  return std::move(model_);
}

void SvmAssembler::add_warnings() {
  const auto warn = [this](Warning::Kind kind, std::string message) {
    model_.warnings.push_back({kind, std::move(message)});
  };
  if (model_.classes.size() == 1) {
    warn(Warning::Kind::data,
         fmt::format("the training data has only one class, so the model always predicts {}",
                     name_of_class(0)));
  }
  if (const auto message = pairs_without_margin()) warn(Warning::Kind::data, *message);
  if (worst_) warn(Warning::Kind::convergence, describe(*worst_));
  if (!options_.probability) return;
  if (options_.formulation == Formulation::one_class && model_.density_marks.empty()) {
    model_.warnings.push_back(no_density_marks_warning());
  }
  if (calibrated_in_sample_) {
    warn(Warning::Kind::probability,
         "there are too few rows to cross-validate, so the probabilities were fitted to the "
         "training rows and may be too confident");
  }
  if (classifier() && std::ranges::count(model_.probability_a, 0.0) > 0) {
    warn(Warning::Kind::probability,
         "in cross-validation the decision values did not tell two classes apart, so their "
         "probabilities follow the class sizes alone");
  }
}

std::string SvmAssembler::name_of_class(std::size_t place) const {
  const auto found = options_.class_names.find(model_.classes[place]);
  return found == options_.class_names.end() ? fmt::format("{}", model_.classes[place])
                                             : fmt::format("'{}'", found->second);
}

/// Throws InputError if no pair has a margin.
std::optional<std::string> SvmAssembler::pairs_without_margin() {
  constexpr std::size_t most_named = 10;
  const std::size_t count = without_margin_.size();
  if (count == 0) return std::nullopt;
  std::ranges::sort(without_margin_);
  std::string names;
  for (std::size_t k = 0; k < std::min(count, most_named); ++k) {
    const ClassPair pair = layout_.pairs[without_margin_[k]];
    names += fmt::format("{}{} and {}", k > 0 ? "; " : "", name_of_class(pair.first),
                         name_of_class(pair.second));
  }
  if (count > most_named) names += fmt::format("; and {} more pairs", count - most_named);
  const std::string fault = fmt::format(
      "with nu = {} the margin is zero, or too thin for double precision,", options_.nu);
  constexpr std::string_view cure =
      "the classes overlap too much under this kernel; raise nu, scale the features, or use "
      "C-SVC";
  if (count == layout_.pairs.size()) {
    throw InputError(fmt::format("{} so there is no classifier: {}", fault, cure));
  }
  return fmt::format(
      "{} between the classes {}. Such a pair always votes for its heavier class, since {}", fault,
      names, cure);
}

std::string SvmAssembler::describe(const Shortfall& shortfall) const {
  const std::string gap = fmt::format("with a KKT gap of {:.3g}, for a tolerance of {:.3g}",
                                      shortfall.gap, shortfall.outcome.tolerance);
  if (shortfall.outcome.reason == StopReason::step_limit) {
    return fmt::format(
        "the solver reached its limit of {} iterations {}; raise the limit, or "
        "scale the features",
        options_.max_iterations, gap);
  }
  if (shortfall.outcome.reason == StopReason::rounding) {
    return fmt::format(
        "the solver stopped {}, because rounding error in double precision is itself about "
        "{:.1g}; scale and centre the features, lower C, or raise the tolerance",
        gap, shortfall.outcome.noise);
  }
  return fmt::format("the solver could make no more progress {}; scale the features, or lower C",
                     gap);
}

SvmLayout::SvmLayout(const CheckedData& set, std::span<const Index> rows)
    : groups(set.by_class(rows)) {
  for (std::size_t c = 0; c < set.classes.size(); ++c) {
    if (!groups[c].empty()) classes.push_back(set.classes[c]);
  }
  std::erase_if(groups, [](const auto& group) { return group.empty(); });
  pairs = set.classes.empty() ? std::vector<ClassPair>{{0, 0}} : class_pairs(groups.size());
}

std::vector<Index> SvmLayout::largest_first() const {
  std::vector<Index> order = all_indices(pairs.size());
  std::stable_sort(order.begin(), order.end(),
                   [this](Index a, Index b) { return rows_of(a) > rows_of(b); });
  return order;
}

ModelData assemble_svm(const CheckedData& set, const SvmLayout& layout, const Kernel& kernel,
                       const Options& options, std::span<const FittedFunction> functions) {
  SvmAssembler assembler(set, layout, kernel, options);
  for (std::size_t f = 0; f < functions.size(); ++f) assembler.add(f, functions[f]);
  return assembler.finish();
}

Model complete_svm(ModelData model, const CheckedData& set, Rows support_vectors) {
  model.support_vectors = std::move(support_vectors);
  model.warnings.insert(model.warnings.begin(), set.warnings.begin(), set.warnings.end());
  return Model(std::move(model));
}

}  // namespace gramian
