#include "solver/certificate.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/row_storage.h"
#include "solver/policy.h"

namespace gramian {
namespace {

/// The rounding error to expect in a gradient that is computed from the data in double, for a row
/// with K(x, x) = 1.
double unit_noise(const Variables& variables, const Gram& gram) {
  // An entry is rounded in proportion to sqrt(K(x,x) K(z,z)), and independent errors add as the
  // root of their squares.
  const std::span<const double> diagonal = gram.diagonal();
  double squares = 0;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const double beta = variables.beta[i];
    if (beta != 0) squares += beta * std::abs(diagonal[variables.rows[i]]) * beta;
  }
  return std::numeric_limits<double>::epsilon() * std::sqrt(squares) * gram.traits().double_error;
}

/// Infinity times zero makes a bound NaN. That would fail every comparison and so clear its
/// variable, so it is taken as infinite instead.
double or_unbounded(double error) { return std::isnan(error) ? unbounded : error; }

}  // namespace

double rounding_noise(const Variables& variables, const Extremes& extremes, const Gram& gram) {
  // A free variable is a candidate, unless the gap is exactly zero.
  const double margin = std::numeric_limits<double>::min();
  const double level = std::max(std::abs(extremes.middle(0)), std::abs(extremes.middle(1)));
  const double rounded = std::numeric_limits<double>::epsilon() * level;
  const std::span<const double> diagonal = gram.diagonal();
  double longest = 0;
  for (const Index i : variables.candidates(extremes, margin + rounded)) {
    longest = std::max(longest, std::abs(diagonal[variables.rows[i]]));
  }
  return or_unbounded(unit_noise(variables, gram) * std::sqrt(longest) + rounded);
}

bool is_unbounded(const Variables& variables, const Gram& gram) {
  const std::span<const double> diagonal = gram.diagonal();
  double mass = 0;
  double longest = 0;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (variables.beta[i] == 0 || !std::isinf(variables.upper[i] - variables.lower[i])) continue;
    mass += std::abs(variables.beta[i]);
    longest = std::max(longest, std::abs(diagonal[variables.rows[i]]));
  }
  return mass * (longest > 0 ? longest : 1) > policy::divergent_mass;
}

void add_drift(std::span<const Index> rows, Movement movement, const Rounding& rounding,
               const Gram& gram, std::span<double> drift, const Runtime& runtime) {
  if (movement.total_step_length == 0) return;
  const GramTraits& traits = gram.traits();
  const double on_entries = traits.entries_repeat ? movement.net : movement.total_step_length;
  const double on_sums = movement.total_step_length * rounding.after(traits.accumulate_roundings) +
                         movement.in_double * rounding_of<double>.unit;
  runtime.for_ranges(rows.size(), 4096, [&](std::size_t begin, std::size_t end) {
    std::vector<EntryBound> bounds(end - begin);
    gram.bound_entries(gram.own_rows(rows.subspan(begin, end - begin)), rounding, bounds);
    for (std::size_t k = begin; k < end; ++k) {
      const EntryBound& entry = bounds[k - begin];
      drift[k] += or_unbounded(on_entries * entry.error + on_sums * entry.magnitude);
    }
  });
}

Certificate::Certificate(const DualProblem& problem, WarmStart& start, const Gram& gram,
                         const SolverSettings& settings, const Runtime& runtime)
    : problem_(problem),
      gram_(gram),
      runtime_(runtime),
      tolerance_(settings.tolerance),
      share_of_bound_(settings.rigour == Rigour::proved ? 1 : policy::share_of_bound_without_proof),
      drift_(std::move(start.drift)),
      recorded_beta_(start.gradient.empty() ? std::vector<double>(problem.size()) : start.beta),
      exact_(problem, gram, settings.tolerance, runtime),
      is_exact_(problem.size()) {
  drift_.resize(problem.size(), start.gradient.empty() ? 0 : unbounded);
}

void Certificate::record(const Variables& variables, const WorkCounter& counter,
                         const Rounding& rounding) {
  const double additions = counter.additions - recorded_counter_.additions;
  if (additions == 0) return;
  Movement movement = {mass_of(variables.moves_since(recorded_beta_).coefficients),
                       counter.total_step_length - recorded_counter_.total_step_length};
  // Each addition in double rounds a sum whose coefficients have at most this mass.
  movement.in_double = additions * (mass_of(recorded_beta_) + movement.total_step_length);
  // A coefficient that underflows is off by less than the smallest number.
  movement.total_step_length += additions * rounding.smallest / rounding.unit;
  add_drift(variables.rows, movement, rounding, gram_, drift_, runtime_);
  const double linear_term_share = additions * rounding_of<double>.unit;
  for (std::size_t i = 0; i < drift_.size(); ++i) {
    drift_[i] += linear_term_share * std::abs(problem_.linear[i]);
  }
  recorded_beta_ = variables.beta;
  recorded_counter_ = counter;
  is_exact_.assign(is_exact_.size(), false);
}

GapBound Certificate::bound(const Variables& variables) const {
  const Extremes seen = variables.extremes();
  GapBound result = {seen, seen.gap(), rounding_noise(variables, seen, gram_)};
  for (std::size_t group = 0; group < 2; ++group) {
    double top = seen.top[group] + result.noise;
    double bottom = seen.bottom[group] - result.noise;
    const auto [begin, end] = variables.group_range(group);
    for (std::size_t i = begin; i < end; ++i) {
      const double high = variables.gradient[i] + error_of(i);
      const double low = variables.gradient[i] - error_of(i);
      // The & avoids a branch on either half, which the processor could not predict.
      if ((high > top) & variables.can_rise(i)) top = high;
      if ((low < bottom) & variables.can_fall(i)) bottom = low;
    }
    result.extremes.top[group] = top;
    result.extremes.bottom[group] = bottom;
    // With one side empty, the offset is taken from the other, and so has that side's error.
    const double offset = seen.middle(group);
    result.proved = std::max(result.proved, std::max(top, offset) - std::min(bottom, offset));
  }
  return result;
}

GapBound Certificate::prove(Variables& variables) {
  for (bool first = true;; first = false) {
    const Extremes extremes = variables.extremes();
    // If the gap is already above the tolerance, it need not be known exactly.
    const double room = tolerance_ - extremes.gap();
    const double slack = room > 0 ? room / 2 : extremes.gap() * policy::failed_gap_precision;
    std::vector<Index> members = uncertain_variables(variables, extremes, slack, false);
    if (members.empty()) return bound(variables);
    // Each call passes over all support vectors, so the first takes more variables to spare later
    // calls.
    if (first) members = uncertain_variables(variables, extremes, slack, true);
    recompute(variables, members);
  }
}

std::vector<Index> Certificate::uncertain_variables(const Variables& variables,
                                                    const Extremes& extremes, double slack,
                                                    bool look_ahead) const {
  std::vector<Index> found;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const double reach =
        look_ahead ? policy::look_ahead(error_of(i), tolerance_) : error_of(i) - slack;
    const std::size_t group = variables.group(i);
    const double gradient = variables.gradient[i];
    const bool matters = (variables.can_rise(i) & (gradient + reach > extremes.top[group])) |
                         (variables.can_fall(i) & (gradient - reach < extremes.bottom[group]));
    if (matters && !is_exact_[i]) found.push_back(static_cast<Index>(i));
  }
  return found;
}

void Certificate::start_afresh(Variables& variables) {
  exact_.forget();
  recompute(variables, all_indices(variables.size()));
}

void Certificate::recompute(Variables& variables, std::span<const Index> members) {
  const std::vector<double> exact = exact_.at(variables, members);
  const double noise = unit_noise(variables, gram_);
  for (std::size_t k = 0; k < members.size(); ++k) {
    const Index i = members[k];
    const double correction = std::abs(exact[k] - variables.gradient[i]);
    largest_correction_ = std::max(largest_correction_, correction);
    variables.gradient[i] = exact[k];
    drift_[i] = or_unbounded(noise * std::sqrt(std::abs(gram_.diagonal()[variables.rows[i]])) +
                             exact_.neglected());
    is_exact_[i] = true;
  }
}

double Certificate::objective(Variables& variables) {
  const auto from_gradients = [&] {
    double sum = 0;
    for (std::size_t i = 0; i < variables.size(); ++i) {
      sum += variables.beta[i] * (problem_.linear[i] + variables.gradient[i]) / 2;
    }
    return sum;
  };
  // The objective is only reported, so its error is estimated from the corrections made so far.
  std::vector<Index> drifted;
  double squares = 0;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (variables.beta[i] == 0 || is_exact_[i]) continue;
    drifted.push_back(static_cast<Index>(i));
    squares += std::pow(variables.beta[i] * std::min(drift_[i], largest_correction_), 2);
  }
  if (std::sqrt(squares) > policy::objective_precision * std::abs(from_gradients()))
    recompute(variables, drifted);
  return from_gradients();
}

}  // namespace gramian
