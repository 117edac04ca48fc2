#include "store/job_sections.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <utility>

#include "base/huge_pages.h"
#include "store/cell_sections.h"

namespace gramian {
namespace {

using Doubles = std::vector<double>;
using Longs = std::vector<std::int64_t>;

template <class Enum>
std::int64_t code_of(Enum value) {
  return static_cast<std::int64_t>(value);
}

void put_filter(const RowFilter& filter, Sections& sections) {
  Doubles ends;
  for (const auto& [from, to] : filter.windows) ends.insert(ends.end(), {from, to});
  sections["filter.windows"] = std::move(ends);
  sections["filter.is_inverted"] = Longs{code_of(filter.is_inverted)};
}

RowFilter get_filter(const Sections& sections) {
  RowFilter filter;
  const auto& ends = section<Doubles>(sections, "filter.windows");
  for (std::size_t k = 0; k + 1 < ends.size(); k += 2)
    filter.windows.push_back({ends[k], ends[k + 1]});
  filter.is_inverted = sized_section<Longs>(sections, "filter.is_inverted", 1)[0] != 0;
  return filter;
}

void put_dense(const EigenMatrix& matrix, const std::string& prefix, Sections& sections) {
  sections[prefix + ".shape"] = Longs{matrix.rows(), matrix.cols()};
  sections[prefix + ".values"] = Doubles(matrix.data(), matrix.data() + matrix.size());
}

EigenMatrix get_dense(const Sections& sections, const std::string& prefix) {
  const auto& shape = sized_section<Longs>(sections, prefix + ".shape", 2);
  const auto& values = sized_section<Doubles>(sections, prefix + ".values", shape[0] * shape[1]);
  return EigenMatrix::Map(values.data(), shape[0], shape[1]);
}

/// The entries are divided by `scale`.
template <class T>
std::vector<T> packed_triangle(const EigenMatrix& matrix, double scale) {
  std::vector<T> values;
  reserve_in_huge_pages(values, matrix.rows() * (matrix.rows() + 1) / 2);
  for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
    for (Eigen::Index row = column; row < matrix.rows(); ++row) {
      values.push_back(static_cast<T>(matrix(row, column) / scale));
    }
  }
  return values;
}

template <class T>
void add_packed_triangle(const Sections& sections, EigenMatrix& sum) {
  const Eigen::Index side = sum.rows();
  const double scale = sized_section<Doubles>(sections, "triangle.scale", 1)[0];
  const T* next = sized_section<std::vector<T>>(sections, "triangle", side * (side + 1) / 2).data();
  for (Eigen::Index column = 0; column < side; ++column) {
    for (Eigen::Index row = column; row < side; ++row) {
      sum(row, column) += scale * static_cast<double>(*next++);
    }
  }
}

}  // namespace

void put_problem(const ApproximateProblem& problem, Sections& sections) {
  const Options& options = problem.options;
  sections["kernel"] = options.kernel.str();
  sections["problem.codes"] =
      Longs{code_of(problem.machine), code_of(options.formulation), code_of(options.shrinking),
            options.max_iterations, std::bit_cast<std::int64_t>(options.seed)};
  sections["problem.costs"] = Doubles{options.c, options.nu, options.epsilon, options.tolerance};
  Doubles class_weights;
  for (const auto& [label, weight] : options.class_weights) {
    class_weights.insert(class_weights.end(), {label, weight});
  }
  sections["problem.class_weights"] = std::move(class_weights);
  sections["problem.alpha"] = problem.alpha;
  sections["problem.classes"] = problem.classes;
  sections["problem.target_scales"] = problem.target_scales;
  for (std::size_t c = 0; c < problem.classes.size(); ++c) {
    const auto name = options.class_names.find(problem.classes[c]);
    if (name != options.class_names.end())
      sections[fmt::format("problem.names.{}", c)] = name->second;
  }
}

ApproximateProblem get_problem(const Sections& sections) {
  const auto& codes = sized_section<Longs>(sections, "problem.codes", 5);
  const auto& costs = sized_section<Doubles>(sections, "problem.costs", 4);
  ApproximateProblem problem = {static_cast<MachineKind>(codes[0])};
  Options& options = problem.options;
  options.kernel = Kernel::parse(section<std::string>(sections, "kernel"));
  options.formulation = static_cast<Formulation>(codes[1]);
  options.shrinking = codes[2] != 0;
  options.max_iterations = codes[3];
  options.seed = std::bit_cast<std::uint64_t>(codes[4]);
  options.c = costs[0];
  options.nu = costs[1];
  options.epsilon = costs[2];
  options.tolerance = costs[3];
  const auto& weights = section<Doubles>(sections, "problem.class_weights");
  for (std::size_t k = 0; k + 1 < weights.size(); k += 2)
    options.class_weights[weights[k]] = weights[k + 1];
  problem.alpha = section<Doubles>(sections, "problem.alpha");
  problem.classes = section<Doubles>(sections, "problem.classes");
  problem.target_scales = section<Doubles>(sections, "problem.target_scales");
  for (std::size_t c = 0; c < problem.classes.size(); ++c) {
    const std::string name = fmt::format("problem.names.{}", c);
    if (sections.contains(name))
      options.class_names[problem.classes[c]] = section<std::string>(sections, name);
  }
  return problem;
}

void put_dataset(const Dataset& data, const std::string& prefix, Sections& sections) {
  put_rows(data.rows, prefix + ".rows", sections);
  sections[prefix + ".targets"] = data.targets;
  sections[prefix + ".weights"] = data.weights;
}

Dataset get_dataset(const Sections& sections, const std::string& prefix) {
  Dataset data = {get_rows(sections, prefix + ".rows")};
  data.targets = section<Doubles>(sections, prefix + ".targets");
  data.weights = section<Doubles>(sections, prefix + ".weights");
  return data;
}

void put_summary(const RowSummary& summary, Sections& sections) {
  Doubles groups;
  for (const auto& [label, group] : summary.groups) {
    groups.insert(groups.end(), {label, static_cast<double>(group.rows), group.weight});
  }
  sections["summary.groups"] = std::move(groups);
  sections["summary.target_sums"] = summary.target_sums;
  sections["summary.target_squares"] = summary.target_squares;
  sections["summary.weightless_labels"] =
      Doubles(summary.weightless_labels.begin(), summary.weightless_labels.end());
}

RowSummary get_summary(const Sections& sections) {
  RowSummary summary;
  const auto& groups = section<Doubles>(sections, "summary.groups");
  for (std::size_t k = 0; k + 2 < groups.size(); k += 3) {
    summary.groups[groups[k]] = {static_cast<std::int64_t>(groups[k + 1]), groups[k + 2]};
  }
  summary.target_sums = section<Doubles>(sections, "summary.target_sums");
  summary.target_squares = section<Doubles>(sections, "summary.target_squares");
  const auto& weightless = section<Doubles>(sections, "summary.weightless_labels");
  summary.weightless_labels.insert(weightless.begin(), weightless.end());
  return summary;
}

void put_cell_job(const CellJob& job, Sections& sections) {
  const CellSelection& selection = job.selection;
  put_filter(selection.filter, sections);
  put_cell_tree(selection.layout.tree, "layout", sections);
  sections["layout.upper_ends"] = selection.layout.upper_ends;
  sections["layout.lower_ends"] = selection.layout.lower_ends;
  sections["cells"] = selection.cells;
  if (job.guide) put_expansion(*job.guide, "guide", sections);
}

CellJob get_cell_job(const Sections& sections) {
  CellJob job;
  CellLayout& layout = job.selection.layout;
  job.selection.filter = get_filter(sections);
  layout.tree = get_cell_tree(sections, "layout");
  layout.upper_ends = sized_section<Doubles>(sections, "layout.upper_ends", layout.tree.splits());
  layout.lower_ends = sized_section<Doubles>(sections, "layout.lower_ends", layout.tree.splits());
  job.selection.cells = section<std::vector<Index>>(sections, "cells");
  if (sections.contains("guide.offsets")) job.guide = get_expansion(sections, "guide");
  return job;
}

void put_cell_fits(const CellFits& fits, Sections& sections) {
  put_expansions(fits.functions, "fits", sections);
  sections["fits.iterations"] = Longs{fits.iterations};
  Longs kinds;
  for (const Warning& warning : fits.warnings) {
    sections[fmt::format("fits.warnings.{}", kinds.size())] = warning.message;
    kinds.push_back(code_of(warning.kind));
  }
  sections["fits.warning_kinds"] = std::move(kinds);
}

CellFits get_cell_fits(const Sections& sections, const Kernel& kernel) {
  CellFits fits = {get_expansions(sections, "fits", kernel)};
  fits.iterations = sized_section<Longs>(sections, "fits.iterations", 1)[0];
  for (const std::int64_t kind : section<Longs>(sections, "fits.warning_kinds")) {
    const std::string name = fmt::format("fits.warnings.{}", fits.warnings.size());
    fits.warnings.push_back(
        {static_cast<Warning::Kind>(kind), section<std::string>(sections, name)});
  }
  return fits;
}

void put_pass(const LossPass& pass, Sections& sections) {
  put_filter(pass.filter, sections);
  put_rows(pass.landmarks, "pass.landmarks", sections);
  put_dense(pass.coefficients, "pass.coefficients", sections);
  sections["pass.width"] = Doubles{pass.width};
  sections["pass.in_double"] = Longs{code_of(pass.in_double)};
  sections["pass.curvature_per_draw"] = pass.curvature_per_draw;
}

LossPass get_pass(const Sections& sections) {
  LossPass pass = {get_filter(sections)};
  pass.landmarks = get_rows(sections, "pass.landmarks");
  pass.coefficients = get_dense(sections, "pass.coefficients");
  pass.width = sized_section<Doubles>(sections, "pass.width", 1)[0];
  pass.in_double = sized_section<Longs>(sections, "pass.in_double", 1)[0] != 0;
  pass.curvature_per_draw = section<Doubles>(sections, "pass.curvature_per_draw");
  return pass;
}

void put_loss_sums(const LossSums& sums, Sections& sections) {
  sections["sums"] = Doubles{sums.weight, sums.loss, sums.root_distance};
  put_dense(sums.gradient, "sums.gradient", sections);
  sections["sums.curvature"] = sums.curvature;
  sections["sums.uncertain_curvature"] = sums.uncertain_curvature;
  for (std::size_t h = 0; h < sums.drawn.size(); ++h) {
    put_dataset(sums.drawn[h], fmt::format("sums.drawn.{}", h), sections);
  }
}

LossSums get_loss_sums(const Sections& sections) {
  const auto& totals = sized_section<Doubles>(sections, "sums", 3);
  LossSums sums = {totals[0], totals[1], totals[2]};
  sums.gradient = get_dense(sections, "sums.gradient");
  sums.curvature = section<Doubles>(sections, "sums.curvature");
  sums.uncertain_curvature = section<Doubles>(sections, "sums.uncertain_curvature");
  for (std::size_t h = 0; h < sums.curvature.size(); ++h) {
    sums.drawn.push_back(get_dataset(sections, fmt::format("sums.drawn.{}", h)));
  }
  return sums;
}

void put_triangle(const EigenMatrix& matrix, bool in_double, Sections& sections) {
  // A power of two brings the entries into the range of float, and rounds nothing.
  const double largest = matrix.diagonal().cwiseAbs().maxCoeff();
  const double scale = std::isnormal(largest) ? std::ldexp(1.0, std::ilogb(largest)) : 1;
  sections["triangle.scale"] = Doubles{scale};
  sections["triangle"] = in_double ? Section(packed_triangle<double>(matrix, scale))
                                   : Section(packed_triangle<float>(matrix, scale));
}

void add_triangle(const Sections& sections, EigenMatrix& sum) {
  if (std::holds_alternative<Doubles>(sections.at("triangle"))) {
    add_packed_triangle<double>(sections, sum);
  } else {
    add_packed_triangle<float>(sections, sum);
  }
}

void put_landmarks(const Landmarks& landmarks, bool in_double, Sections& sections) {
  put_rows(landmarks.rows, "landmarks", sections);
  put_triangle(landmarks.lower, in_double, sections);
  sections["landmarks.mean_self_value"] = Doubles{landmarks.mean_self_value};
}

Landmarks get_landmarks(const Sections& sections) {
  Landmarks landmarks = {get_rows(sections, "landmarks")};
  landmarks.lower = zero_square(landmarks.size());
  add_triangle(sections, landmarks.lower);
  landmarks.mean_self_value = sized_section<Doubles>(sections, "landmarks.mean_self_value", 1)[0];
  return landmarks;
}

}  // namespace gramian
