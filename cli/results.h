#ifndef GRAMIAN_CLI_RESULTS_H
#define GRAMIAN_CLI_RESULTS_H

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "command.h"
#include "gramian/mercer.h"
#include "model_summary.h"

// What the commands have found, as text for people and as JSON.

namespace gramian::cli {

/// The table that a command read.
struct Source {
  std::string name;
  std::string format;
  std::size_t rows = 0;
};

struct CheckResult {
  std::optional<Kernel> kernel;  ///< Absent for a matrix.
  MercerReport report;
};

std::string plan_text(const Source& source, const FitPlan& plan);
std::string fit_text(const TableFit& fit);
std::string evaluation_text(const Source& source, const TableModel& model,
                            const Evaluation& evaluation);
std::string compression_text(const Source& source, const ModelSummary& summary);
std::string summary_text(const ModelSummary& summary);
std::string check_text(const CheckResult& result);

std::string fit_json(const Command& command, const Source& source, const TableFit& fit,
                     const std::vector<Warning>& warnings);
std::string evaluation_json(const Source& source, const TableModel& model,
                            const Evaluation& evaluation, const std::vector<Warning>& warnings);
std::string compression_json(const Command& command, const Source& source,
                             const ModelSummary& summary, const std::vector<Warning>& warnings);
std::string summary_json(const ModelSummary& summary);
std::string check_json(const CheckResult& result);
std::string plot_json(const std::string& path, const Source& source,
                      const std::vector<Warning>& warnings);
/// In quotes, with escapes.
std::string json_string(const std::string& text);

}  // namespace gramian::cli

#endif
