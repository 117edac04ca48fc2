#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "gramian/error.h"
#include "gramian/table.h"
#include "report/markup.h"
#include "report/model_chart.h"
#include "report/score_charts.h"

namespace gramian {
namespace {

using namespace report;

constexpr std::string_view style = R"(
body { margin: 0; background: #f5f7fa; color: #1f2933;
  font: 15px/1.5 Helvetica, Arial, sans-serif; }
main { max-width: 1004px; margin: 0 auto; padding: 32px 20px 48px; }
h1 { margin: 0; font-size: 28px; overflow-wrap: anywhere; }
h2 { margin: 32px 0 10px; font-size: 18px; }
p { margin: 4px 0 12px; color: #616e7c; overflow-wrap: anywhere; }
.row { display: flex; flex-wrap: wrap; gap: 20px; margin-bottom: 20px; }
figure, .card, .sheet { margin: 0; background: #fff; border: 1px solid #e1e5ea; border-radius: 8px;
  overflow: hidden; break-inside: avoid; }
figure { max-width: 100%; }
figure.wide { flex: 1 1 100%; }
figure > svg { display: block; max-width: 100%; height: auto; }
figure.wide > svg { width: 100%; }
.cards { gap: 12px; }
.card { flex: 1 1 110px; padding: 12px 14px; color: #616e7c; font-size: 13px; }
.card b { display: block; color: #1f2933; font-size: 22px; font-weight: 600; }
.card:first-child { border-color: #0072b2; }
.card:first-child b { color: #0072b2; }
.card.baseline { background: none; }
.sheet { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14px; }
th, td { padding: 7px 16px; text-align: left; vertical-align: top; overflow-wrap: anywhere; }
th, td:first-child { overflow-wrap: break-word; }
th { color: #616e7c; font-weight: 600; }
tr + tr { border-top: 1px solid #eef1f4; }
ul { margin: 0; padding: 12px 16px 12px 36px; background: #fff8e6; border: 1px solid #f0d58c;
  border-radius: 8px; overflow-wrap: anywhere; }
)";

using Cells = std::vector<std::string>;

std::string table_of(const Cells& headings, const std::vector<Cells>& rows) {
  std::string html = "<div class=\"sheet\"><table>\n";
  const auto add_row = [&html](const Cells& cells, std::string_view tag) {
    html += "<tr>";
    for (const std::string& cell : cells) html += fmt::format("<{0}>{1}</{0}>", tag, escape(cell));
    html += "</tr>\n";
  };
  if (!headings.empty()) add_row(headings, "th");
  for (const Cells& cells : rows) add_row(cells, "td");
  return html + "</table></div>\n";
}

std::string figure(const std::string& svg, bool is_wide = true) {
  return fmt::format("<figure{}>\n{}</figure>\n", is_wide ? " class=\"wide\"" : "", svg);
}

std::string figure_row(const std::string& figures) {
  return fmt::format("<div class=\"row\">\n{}</div>\n", figures);
}

/// Errors are in the target's units, and may be of any size.
std::string score_text(double score, std::string_view name = "") {
  if (name == "RMSE" || name == "MAE" || !(std::abs(score) < 10)) return number_text(score, 4);
  return fmt::format("{}{:.3f}", score < 0 ? "−" : "", std::abs(score));
}

std::string score_name(const std::string& name) { return name == "R2" ? "R²" : name; }

std::string main_score_name(const TableModelData& model) {
  return model.task == TableTask::regression ? "R²" : "accuracy";
}

std::string scores_section(const TableFit& fit) {
  if (!fit.held_out) return "<p>No rows were held out, so there are no scores.</p>\n";
  std::string cards;
  const auto add_card = [&cards](std::string_view kind, double score, const std::string& name) {
    cards += fmt::format("<div class=\"{}\"><b>{}</b>{}</div>\n", kind, score_text(score, name),
                         escape(name));
  };
  for (const auto& [name, score] : fit.held_out->scores) add_card("card", score, score_name(name));
  for (const auto& [name, score] : fit.baselines) {
    add_card("card baseline", score,
             fmt::format("{} of a {} baseline", main_score_name(fit.model.data()), name));
  }
  return fmt::format(
      "<h2>Scores</h2>\n<p>On {} held-out rows, which took no part in the preprocessing or the "
      "tuning.</p>\n<div class=\"row cards\">\n{}</div>\n",
      count_text(fit.held_out->truth.size()), cards);
}

std::string choice_section(const MachineChoice& choice) {
  std::string html = fmt::format("<h2>Choice of machine</h2>\n<p>The {} was chosen: {}.</p>\n",
                                 escape(choice.winner), escape(choice.reason));
  if (choice.scores.empty()) return html;
  std::vector<Cells> rows;
  rows.reserve(choice.scores.size());
  for (const auto& [name, score] : choice.scores)
    rows.push_back({name, score_text(score, choice.metric)});
  return html + table_of({"machine", score_name(choice.metric) + " in validation"}, rows);
}

std::string warnings_section(const TableFit& fit) {
  std::string items;
  for (const Warning& warning : fit.warnings)
    items += fmt::format("<li>{}</li>\n", escape(warning.message));
  return items.empty() ? "" : fmt::format("<h2>Warnings</h2>\n<ul>\n{}</ul>\n", items);
}

std::string errors_section(const TableFit& fit, std::uint64_t seed) {
  if (!fit.held_out) return "";
  const TableModelData& model = fit.model.data();
  const Evaluation& held_out = *fit.held_out;
  if (model.task == TableTask::regression) {
    return figure_row(figure(residual_chart(held_out, model.target, seed)));
  }
  std::string figures = figure(confusion_chart(held_out.confusion, model.classes), false);
  // An anomaly's probabilities only rank the rows.
  if (model.task == TableTask::classification) {
    figures += figure(calibration_chart(held_out, model.classes), false);
  }
  return figure_row(figures);
}

std::string kernels_section(const TableFit& fit) {
  std::map<std::size_t, const Trial*> best_by_kernel;
  for (const Trial& trial : fit.tuning.trials) {
    if (std::isnan(trial.score)) continue;
    const Trial*& best = best_by_kernel[trial.kernel];
    if (best == nullptr ||
        std::pair(trial.rows, trial.score) > std::pair(best->rows, best->score)) {
      best = &trial;
    }
  }
  if (best_by_kernel.size() < 2) return "";
  std::vector<Cells> rows;
  rows.reserve(best_by_kernel.size());
  for (const auto& [kernel, trial] : best_by_kernel) {
    rows.push_back({shorten(short_text(trial->options.kernel), 300), score_text(trial->score),
                    count_text(trial->rows)});
  }
  return "<h2>Kernels compared</h2>\n" +
         table_of(
             {"kernel", fmt::format("best cross-validated {}", score_name(fit.choice.search_score)),
              "rows"},
             rows);
}

std::string model_section(const TableModelData& model) {
  std::vector<Cells> rows = {{"machine", machine_text(model)},
                             {"kernel", shorten(short_text(model.machine.kernel()), 600)}};
  for (const auto& [name, value] : model.parameters) rows.push_back({name, number_text(value, 4)});
  rows.push_back({model.machine.kind() == MachineKind::svm ? "support vectors" : "centres",
                  count_text(model.machine.centres().size())});
  if (const auto& threshold = model.threshold) {
    rows.push_back({"threshold", fmt::format("{} for {}", threshold->probability,
                                             model.classes[threshold->positive])});
  }
  rows.push_back({"features", count_text(model.encoder.feature_count())});
  for (const auto& [name, value] : model.facts) {
    const bool is_elsewhere =
        name.starts_with("held-out") || name.ends_with("baseline") || name == "chosen";
    if (!is_elsewhere) rows.push_back({name, value});
  }
  return "<h2>Model</h2>\n" + table_of({}, rows);
}

std::string inferred_section(const FitPlan& plan, const TableModelData& model) {
  std::string html = fmt::format("<h2>What was inferred</h2>\n<p>The task is {}: {}.</p>\n",
                                 name_of(plan.task), escape(plan.task_reason));
  std::vector<Cells> rows;
  if (!model.target.empty()) rows.push_back({model.target, "target", "", ""});
  for (const ColumnSummary& column : plan.columns) {
    rows.push_back({column.name, std::string(name_of(column.type)),
                    column.missing == 0 ? "" : count_text(column.missing), column.reason});
  }
  return plan.columns.empty() ? html : html + table_of({"column", "type", "missing", "note"}, rows);
}

}  // namespace

std::string write_report(const Table& table, const TableFit& fit, const Context& context) {
  const TableModelData& model = fit.model.data();
  const FitPlan& plan = fit.plan;
  check_lengths(table);
  if (std::cmp_greater_equal(plan.rows.back(), table.size()))
    throw InputError(table.source + " is not the table that was fitted");
  const std::uint64_t seed = plan.request.seed;
  const std::string title =
      escape(model.task == TableTask::anomaly ? "Finding anomalies" : "Predicting " + model.target);
  std::string figures =
      figure_row(figure(model_chart(model, table.select(plan.rows), seed, context).svg));
  if (fit.tuning.trials.size() > 1) {
    figures += figure_row(figure(
        tuning_chart(fit.tuning, score_name(fit.choice.search_score),
                     fit.choice.winner == name_of(plan.request.machine.value_or(MachineKind::svm))
                         ? "Tuning"
                         : "Tuning of the SVM, which lost")));
  }
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n</head>\n<body>\n<main>\n<h1>{0}</h1>\n"
      "<p>Fitted by gramian on {2} rows of {3}.</p>\n{4}</main>\n</body>\n</html>\n",
      title, style, count_text(plan.rows.size()),
      escape(table.source.substr(table.source.rfind('/') + 1)),
      scores_section(fit) + figures + errors_section(fit, seed) + warnings_section(fit) +
          inferred_section(plan, model) + choice_section(fit.choice) + model_section(model) +
          kernels_section(fit));
}

}  // namespace gramian
