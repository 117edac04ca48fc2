#include "table/fit/selection_metric.h"

#include <fmt/format.h>

#include <map>

#include "gramian/error.h"
#include "table/cells/unicode_text.h"

namespace gramian {
namespace {

std::string metric_key(std::string_view name) {
  std::string key = name_key(name);
  std::erase(key, '-');
  const std::map<std::string, std::string> synonyms = {
      {"auc", "rocauc"}, {"f1", "macrof1"},        {"f1macro", "macrof1"},
      {"mse", "rmse"},   {"squarederror", "rmse"}, {"absoluteerror", "mae"}};
  const auto synonym = synonyms.find(key);
  return synonym == synonyms.end() ? key : synonym->second;
}

}  // namespace

Metric selection_metric(const std::string& name, std::size_t classes) {
  const std::string usual = classes > 0 ? "log loss" : "RMSE";
  const std::string key = metric_key(name.empty() ? usual : name);
  if (key == "rocauc" && classes > 2)
    throw InputError(fmt::format("--metric auc needs two classes, but there are {}", classes));
  for (const Metric& metric : metrics_for(classes > 0)) {
    if (metric_key(metric.name) == key) return metric;
  }
  throw InputError(fmt::format(
      "the metric for {} must be {}, not {}", classes > 0 ? "classification" : "regression",
      classes > 0 ? "log-loss, accuracy, balanced-accuracy, f1 or auc" : "rmse, r2 or mae",
      quote_cell(name)));
}

std::string_view search_score_name(const Metric& metric) {
  if (metric.kind == MetricKind::log_loss) return "log-loss skill";
  if (metric.kind == MetricKind::mae) return "MAE skill";
  return metric.kind == MetricKind::rmse ? "R2" : metric.name;
}

}  // namespace gramian
