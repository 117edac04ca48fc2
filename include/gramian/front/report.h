#ifndef GRAMIAN_FRONT_REPORT_H
#define GRAMIAN_FRONT_REPORT_H

#include <functional>
#include <memory>
#include <string>

#include "gramian/front/pictures.h"
#include "gramian/table.h"

namespace gramian {

namespace report {
struct Evidence;
}

/// How a front end spells what the reader is to type. The defaults suit the gramian program.
struct ReportWording {
  /// Rewrites a message of the engine, which names the program's flags.
  std::function<std::string(const std::string&)> respell = {};
  /// Gives the code that applies a threshold.
  std::function<std::string(Threshold)> threshold_code = {};
  ColumnNames names = {};
};

struct ReportPage {
  std::string document;  ///< A whole HTML file.
  std::string element;   ///< The same for use within another page. Its styles reach only itself.
};

/// What a report is written from. It keeps the scores, the models that were scored and a sample of
/// the rows, so the table may be dropped. It is immutable and cheap to copy.
class Report {
 public:
  /// About a fit of this table. It predicts nothing, and so takes little time.
  Report(const Table& table, const TableFit& fit);

  /// About a model on other rows, which it scores. Throws as TableModel::evaluate() does, but that
  /// a model of anomalies needs no target.
  Report(const TableModel& model, const Table& table, const std::string& weight_column,
         const Context& context);

  [[nodiscard]] ReportPage write(const ReportWording& wording, const Context& context) const;

  /// The picture of draw_model(), among the rows that were kept.
  [[nodiscard]] std::string picture(const ColumnNames& names, const Context& context) const;

 private:
  std::shared_ptr<const report::Evidence> evidence_;
};

}  // namespace gramian

#endif
