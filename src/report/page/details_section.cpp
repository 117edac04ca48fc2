// What an expert may want to look up: all the scores, the columns, the machine and its tuning.

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <utility>

#include "report/chart.h"
#include "report/markup.h"
#include "report/model_text.h"
#include "report/page/html.h"
#include "report/page/phrases.h"
#include "report/page/sections.h"
#include "report/page/tuning_chart.h"

namespace gramian::report {
namespace {

constexpr std::size_t most_open_columns = 15;

std::string all_scores(const Findings& findings) {
  const Evidence& evidence = findings.evidence;
  if (!evidence.scored) return "";
  std::vector<html::Row> rows;
  for (const auto& [name, score] : evidence.scored->scores)
    rows.push_back({{score_name(name), score_text(score, name)}});
  const std::string_view first = findings.model.task == TableTask::regression ? "R²" : "accuracy";
  for (const auto& [name, score] : evidence.baselines)
    rows.push_back({{fmt::format("{} of a {} model", first, name), score_text(score)}});
  return html::subheading("All scores") + html::table({}, rows, "pairs");
}

std::string inferred_columns(const Findings& findings) {
  const std::optional<FitRecord>& fit = findings.evidence.fit;
  std::string page = html::subheading("What was inferred");
  if (fit) {
    page += html::paragraph(fmt::format("The task is {}: {}.", name_of(fit->plan.task),
                                        findings.respell(fit->plan.task_reason)));
  }
  std::vector<html::Row> rows;
  if (!findings.model.target.empty()) rows.push_back({{findings.target_name(), "target", "", ""}});
  const std::vector<ColumnSummary> columns =
      fit ? fit->plan.columns : findings.evidence.model.columns();
  if (columns.empty()) return fit ? page : "";
  for (const ColumnSummary& column : columns) {
    rows.push_back(
        {{findings.column_name(column.name), std::string(name_of(column.type)),
          column.missing == 0 ? "" : count_text(column.missing), findings.respell(column.reason)}});
  }
  const std::string table = html::table({"column", "type", "missing", "note"}, rows, "columns");
  if (rows.size() <= most_open_columns) return page + table;
  return page + html::folded(fmt::format("The {} columns", count_text(rows.size())), table);
}

std::string model_facts(const Findings& findings) {
  const TableModelData& model = findings.model;
  std::vector<html::Row> rows = {{{"machine", machine_text(model)}},
                                 {{"kernel", shorten(short_text(model.machine.kernel()), 600)}}};
  if (const auto method = findings.evidence.model.approximation();
      method != ApproximateMethod::none)
    rows.push_back({{"approximate", std::string(name_of(method))}});
  for (const auto& [name, value] : model.parameters)
    rows.push_back({{name, number_text(value, 4)}});
  rows.push_back({{model.machine.kind() == MachineKind::svm ? "support vectors" : "centres",
                   count_text(model.machine.centres().size())}});
  if (const auto& threshold = model.threshold) {
    rows.push_back({{"threshold", fmt::format("{} for {}", threshold->probability,
                                              model.classes[threshold->positive])}});
  }
  rows.push_back({{"features", count_text(model.encoder.feature_count())}});
  for (const auto& [name, value] : model.facts) {
    const bool is_elsewhere =
        name.starts_with("held-out") || name.ends_with("baseline") || name == "chosen";
    if (findings.evidence.fit && is_elsewhere) continue;
    rows.push_back({{name, name.ends_with(" column") ? findings.column_name(value)
                                                     : findings.respell(value)}});
  }
  return html::subheading("The model") + html::table({}, rows, "pairs");
}

std::string machine_choice(const Findings& findings, const MachineChoice& choice) {
  const bool is_learned = choice.winner != name_of(findings.model.machine.kind());
  const std::string machine = is_learned ? choice.winner : machine_text(findings.model);
  const bool takes_article = !machine.ends_with("ridge") && !machine.ends_with("regression");
  std::string page =
      html::subheading("Choice of machine") +
      html::paragraph(fmt::format(
          "The fit used {}{}, because {}.", takes_article ? "the " : "", machine,
          choice.reason == "as given" ? "that was asked for" : findings.respell(choice.reason)));
  if (choice.scores.empty()) return page;
  std::vector<html::Row> rows;
  rows.reserve(choice.scores.size());
  for (const auto& [name, score] : choice.scores)
    rows.push_back({{name, score_text(score, choice.metric)}});
  return page +
         html::table({"machine", score_name(choice.metric) + " in validation"}, rows, "pairs");
}

std::string kernels_compared(const FitRecord& fit) {
  std::map<std::size_t, const Trial*> best_by_kernel;
  for (const Trial& trial : fit.tuning.trials) {
    if (std::isnan(trial.score)) continue;
    const Trial*& best = best_by_kernel[trial.kernel];
    if (best == nullptr || std::pair(trial.rows, trial.score) > std::pair(best->rows, best->score))
      best = &trial;
  }
  if (best_by_kernel.size() < 2) return "";
  std::vector<html::Row> rows;
  rows.reserve(best_by_kernel.size());
  for (const auto& [kernel, trial] : best_by_kernel) {
    rows.push_back({{shorten(short_text(trial->options.kernel), 300), score_text(trial->score),
                     count_text(trial->rows)}});
  }
  return html::subheading("Kernels compared") +
         html::table(
             {"kernel", "best cross-validated " + score_name(fit.choice.search_score), "rows"},
             rows, "numbers");
}

std::string tuning_figure(const FitRecord& fit) {
  if (fit.tuning.trials.size() < 2) return "";
  const bool has_won =
      fit.choice.winner == name_of(fit.plan.request.machine.value_or(MachineKind::svm));
  const auto chart = [&](double width) {
    return tuning_chart(fit.tuning, score_name(fit.choice.search_score),
                        has_won ? "Tuning" : "Tuning of the SVM, which lost", width);
  };
  return html::subheading("The search for parameters") +
         html::figures(
             html::figure("", html::by_width(chart(narrow_width), chart(wide_width)), "", "whole"));
}

}  // namespace

std::string details_section(const Findings& findings) {
  std::string page = all_scores(findings) + inferred_columns(findings) + model_facts(findings);
  if (const std::optional<FitRecord>& fit = findings.evidence.fit)
    page += machine_choice(findings, fit->choice) + kernels_compared(*fit) + tuning_figure(*fit);
  return html::section("Details", page);
}

}  // namespace gramian::report
