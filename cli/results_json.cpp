#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "gramian/front/compression_figures.h"
#include "results.h"

namespace gramian::cli {
namespace {

using Json = nlohmann::ordered_json;

/// A file's name need not be UTF-8.
std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string document(const Json& value) { return dump(value, 2) + '\n'; }

std::string key_of(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](char c) { return c == ' ' || c == '-'; }, '_');
  return name;
}

/// JSON has no infinity, which a hard margin's C is. NaN is written as null.
Json number(double value) {
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  return value;
}

Json numbers_by_name(const NamedValues<double>& entries) {
  Json object = Json::object();
  for (const auto& [name, value] : entries) object[key_of(name)] = number(value);
  return object;
}

Json json_of(const std::vector<Warning>& warnings) {
  Json messages = Json::array();
  for (const Warning& warning : warnings) messages.push_back(warning.message);
  return messages;
}

Json json_of(const Source& source) {
  return {{"name", source.name}, {"format", source.format}, {"rows", source.rows}};
}

Json json_of(const std::vector<ColumnSummary>& columns) {
  Json list = Json::array();
  for (const ColumnSummary& column : columns) {
    list.push_back({{"name", column.name},
                    {"type", name_of(column.type)},
                    {"missing", column.missing},
                    {"reason", column.reason}});
  }
  return list;
}

Json json_of(const CalibrationSummary& calibration) {
  Json measured;
  if (calibration.measured_coverage) {
    measured = {{"level", calibration.measured_level},
                {"coverage", *calibration.measured_coverage},
                {"rows", calibration.measured_rows}};
  }
  Json object = {{"rows", calibration.rows},
                 {"effective_rows", calibration.effective_rows},
                 {"highest_level", calibration.highest_level},
                 {"by_time", calibration.is_by_time},
                 {"measured", measured}};
  if (const auto& rate = calibration.false_alarm_rate) object["false_alarm_rate"] = *rate;
  return object;
}

Json json_of(const Compression& compression) {
  Json object;
  put_figures(compression, object);
  return object;
}

Json json_of(const ModelSummary& summary) {
  Json object = Json::object();
  for (const auto& [name, value] : summary.properties) {
    object[key_of(name)] = std::visit([](const auto& held) { return Json(held); }, value);
  }
  if (!summary.parameters.empty()) object["parameters"] = numbers_by_name(summary.parameters);
  if (const auto& threshold = summary.threshold)
    object["threshold"] = {{"class", threshold->first}, {"probability", threshold->second}};
  if (summary.calibration) object["calibration"] = json_of(*summary.calibration);
  if (summary.compression) object["compression"] = json_of(*summary.compression);
  // Programs that read this key must find it whichever machine a fit has chosen.
  if (object.contains("task") && object.contains("centres"))
    object["support_vectors"] = Json(object["centres"]);
  if (!summary.columns.empty()) object["columns"] = json_of(summary.columns);
  for (const auto& [name, value] : summary.facts) object["facts"][key_of(name)] = value;
  return object;
}

Json json_of(const Evaluation& evaluation, const TableModel& model) {
  Json object = {{"rows", evaluation.truth.size()}, {"scores", numbers_by_name(evaluation.scores)}};
  const Matrix& confusion = evaluation.confusion;
  if (confusion.rows == 0) return object;
  object["classes"] = model.classes();
  for (std::size_t row = 0; row < confusion.rows; ++row) {
    Json counts = Json::array();
    for (std::size_t column = 0; column < confusion.columns; ++column) {
      counts.push_back(static_cast<std::size_t>(confusion(row, column)));
    }
    object["confusion"].push_back(counts);
  }
  return object;
}

/// Programs read the best trial, so a learned kernel that had no rival is listed as the only one.
Json only_trial(const TableFit& fit, const Evaluation& held_out) {
  const auto& [name, score] = held_out.scores.at(0);
  Json entry = {{"kernel", fit.model.kernel().str()}};
  entry.update(numbers_by_name(fit.model.parameters()));
  entry["score"] = number(score);
  entry["rows"] = held_out.truth.size();
  return {
      {"best", 0}, {"score_name", key_of("held-out " + name)}, {"trials", Json::array({entry})}};
}

Json tuning_json(const TableFit& fit) {
  const Tuning& tuning = fit.tuning;
  if (tuning.trials.empty()) {
    const bool is_learned = fit.choice.winner != name_of(fit.model.machine());
    return is_learned && fit.held_out ? only_trial(fit, *fit.held_out) : Json();
  }
  Json trials = Json::array();
  for (const Trial& trial : tuning.trials) {
    Json entry = {{"kernel", trial.options.kernel.str()}, {"C", number(trial.options.c)}};
    if (trial.gamma != 0) entry["gamma"] = trial.gamma;
    if (trial.options.formulation == Formulation::epsilon_svr) {
      entry["epsilon"] = trial.options.epsilon;
    }
    entry["score"] = number(trial.score);
    entry["rows"] = trial.rows;
    trials.push_back(entry);
  }
  return {
      {"best", tuning.best}, {"score_name", key_of(fit.choice.search_score)}, {"trials", trials}};
}

Json json_of(const MachineChoice& choice) {
  return {{"winner", choice.winner},
          {"reason", choice.reason},
          {"metric", choice.metric.empty() ? Json() : Json(key_of(choice.metric))},
          {"rows", choice.rows},
          {"scores", numbers_by_name(choice.scores)}};
}

Json path_or_null(const std::optional<std::string>& path) { return path ? Json(*path) : Json(); }

}  // namespace

std::string fit_json(const Command& command, const Source& source, const TableFit& fit,
                     const std::vector<Warning>& warnings) {
  Json object = json_of(summarise(fit.model));
  object["task_reason"] = fit.plan.task_reason;
  object["data"] = json_of(source);
  object["rows_used"] = fit.plan.rows.size();
  object["held_out"] = fit.held_out ? json_of(*fit.held_out, fit.model) : Json();
  object["baselines"] = numbers_by_name(fit.baselines);
  object["tuning"] = tuning_json(fit);
  object["choice"] = json_of(fit.choice);
  object["output"] = path_or_null(command.output);
  object["report"] = path_or_null(command.report);
  object["warnings"] = json_of(warnings);
  return document(object);
}

std::string evaluation_json(const Source& source, const TableModel& model,
                            const Evaluation& evaluation, const std::vector<Warning>& warnings) {
  Json object = json_of(evaluation, model);
  if (model.approximation() != ApproximateMethod::none)
    object["approximate"] = name_of(model.approximation());
  if (const auto& level = evaluation.predicted.confidence_level) {
    object["confidence"] = {{"level", *level}};
    object["confidence"].update(numbers_by_name(evaluation.coverage));
    for (std::size_t c = 0; c < evaluation.class_coverage.size(); ++c) {
      if (const double share = evaluation.class_coverage[c]; !std::isnan(share))
        object["confidence"]["class_coverage"][model.classes()[c]] = share;
    }
  }
  object["data"] = json_of(source);
  object["warnings"] = json_of(warnings);
  return document(object);
}

std::string compression_json(const Command& command, const Source& source,
                             const ModelSummary& summary, const std::vector<Warning>& warnings) {
  Json object = json_of(summary);
  object["data"] = json_of(source);
  object["output"] = path_or_null(command.output);
  object["warnings"] = json_of(warnings);
  return document(object);
}

std::string summary_json(const ModelSummary& summary) { return document(json_of(summary)); }

std::string check_json(const CheckResult& result) {
  const MercerReport& report = result.report;
  Json asymmetry;
  if (report.asymmetry) {
    asymmetry = {{"row", report.asymmetry->row},
                 {"column", report.asymmetry->column},
                 {"difference", number(report.asymmetry->difference)}};
  }
  return document(
      {{"kernel", result.kernel ? Json(result.kernel->str()) : Json()},
       {"verdict", name_of(report.verdict)},
       {"reason", report.reason},
       {"rows_checked", report.rows_checked},
       {"min_eigenvalue", report.min_eigenvalue ? Json(*report.min_eigenvalue) : Json()},
       {"rounding_bound", report.rounding_bound},
       {"asymmetry", asymmetry},
       {"witness", report.witness.empty() ? Json() : Json(report.witness)}});
}

std::string plot_json(const std::string& path, const Source& source,
                      const std::vector<Warning>& warnings) {
  return document({{"output", path}, {"data", json_of(source)}, {"warnings", json_of(warnings)}});
}

std::string json_string(const std::string& text) { return dump(text, -1); }

}  // namespace gramian::cli
