#ifndef GRAMIAN_CLI_EXPLANATION_OUTPUT_H
#define GRAMIAN_CLI_EXPLANATION_OUTPUT_H

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "command.h"
#include "gramian/explain.h"

namespace gramian::cli {

struct ExplainedBatch {
  const Table& table;
  std::size_t rows_before;
  std::vector<std::string> kept;
  std::vector<double> predictions;
  Explanation explanation;
};

/// Writes a line for each row and each function of the model.
class ExplanationWriter {
 public:
  virtual ~ExplanationWriter() = default;

  /// The text of the first batch has the opening before it.
  virtual std::string text_of(const ExplainedBatch& batch) = 0;
  [[nodiscard]] virtual std::string closing() const = 0;
};

/// For CSV or JSON, as the command says.
std::unique_ptr<ExplanationWriter> explanation_writer(const TableModel& model,
                                                      const Command& command);

}  // namespace gramian::cli

#endif
