#include "table/fit/fit_facts.h"

#include <algorithm>

namespace gramian {

NamedValues<std::string> facts_of(const PartTrainer& trainer, const TableFit& fit, std::size_t rows,
                                  const std::string& cuts, const std::string& why_approximate,
                                  const Context& context) {
  const FitRequest& request = fit.plan.request;
  NamedValues<std::string> facts;
  const auto add = [&facts](const std::string& name, const std::string& value) {
    if (!value.empty()) facts.emplace_back(name, value);
  };
  add("training rows", std::to_string(rows));
  if (trainer.copies() > 0) add("repeated rows", std::to_string(trainer.copies()));
  add("seed", std::to_string(request.seed));
  add("chosen", fit.choice.winner + ": " + fit.choice.reason);
  add("approximate because", why_approximate);
  add("metric", fit.choice.metric);
  add("weight column", request.weight_column);
  add("group column", request.group_column);
  add("time column", request.time_column);
  if (request.balance_classes) add("class weight", "balanced");
  if (!request.class_factors.empty()) add("class factors", "as given");
  add("cut by the time limit", cuts);
  if (fit.plan.task == TableTask::anomaly && cuts.empty()) {
    const auto flags = trainer.predict(fit.model.data(), fit.plan.rows, context).values;
    add("training rows flagged", std::to_string(std::ranges::count(flags, 1.0)));
  }
  if (!fit.held_out) return facts;
  add("held-out rows", std::to_string(fit.held_out->truth.size()));
  for (const auto& [name, score] : fit.held_out->scores)
    add("held-out " + name, format_score(score));
  for (const auto& [name, score] : fit.baselines) add(name + " baseline", format_score(score));
  return facts;
}

}  // namespace gramian
