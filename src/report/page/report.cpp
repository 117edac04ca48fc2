#include "gramian/front/report.h"

#include <fmt/format.h>

#include "report/markup.h"
#include "report/page/document.h"
#include "report/page/html.h"
#include "report/page/sections.h"
#include "report/table_picture.h"

namespace gramian {
namespace {

std::string origin_text(const report::Evidence& evidence) {
  const std::string& source = evidence.sample.source;
  const std::string rows = fmt::format("{} of {}", report::rows_text(evidence.rows),
                                       source.substr(source.rfind('/') + 1));
  if (evidence.was_fitted_on_all()) return fmt::format("Fitted by gramian on {}.", rows);
  if (evidence.fit) {
    return fmt::format("Fitted by gramian on {} of the {}, since the time limit allowed no more.",
                       report::count_text(evidence.fit->trained_rows), rows);
  }
  return fmt::format("A model that was fitted earlier, {} on {}.",
                     evidence.scored ? "scored" : "run", rows);
}

}  // namespace

Report::Report(const Table& table, const TableFit& fit)
    : evidence_(std::make_shared<report::Evidence>(report::evidence_of_fit(table, fit))) {}

Report::Report(const TableModel& model, const Table& table, const std::string& weight_column,
               const Context& context)
    : evidence_(std::make_shared<report::Evidence>(
          report::evidence_of_rows(model, table, weight_column, context))) {}

ReportPage Report::write(const ReportWording& wording, const Context& context) const {
  using namespace report;
  const Findings findings(*evidence_, wording, context);
  std::string page = html::paragraph(origin_text(*evidence_));
  for (const auto section :
       {verdict_section, columns_section, anomaly_section, class_section, threshold_section,
        number_section, examples_section, boundary_section, details_section}) {
    page += section(findings);
  }
  const bool finds_anomalies = findings.model.task == TableTask::anomaly;
  return page_around(finds_anomalies ? "Finding anomalies" : "Predicting " + findings.target_name(),
                     page);
}

std::string Report::picture(const ColumnNames& names, const Context& context) const {
  const report::Evidence& kept = *evidence_;
  return report::picture_file(kept.model, kept.sample,
                              {.all_rows = kept.rows, .names = names, .seed = kept.seed}, context)
      .svg;
}

std::string write_report(const Table& table, const TableFit& fit, const Context& context) {
  return Report(table, fit).write({}, context).document;
}

}  // namespace gramian
