#ifndef GRAMIAN_CLI_FLAG_VALUES_H
#define GRAMIAN_CLI_FLAG_VALUES_H

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gramian/table.h"

// The values of flags, from their text. Faults throw InputError.

namespace gramian::cli {

/// Cuts at the commas that are outside brackets and quotes.
std::vector<std::string_view> split_list(std::string_view text);

/// Takes `a,b` as two columns, unless one has that name.
std::vector<std::string_view> split_names(const std::string& names, const Table& table);

double read_c(std::string_view word);
double read_gamma(std::string_view word);
double read_epsilon(std::string_view word);
double read_nu(std::string_view word);
double read_confidence_level(std::string_view word);
double read_loss(std::string_view word);
TableTask read_task(std::string_view word);
/// Nothing for "learned", which takes the machine that suits the task.
std::optional<MachineKind> read_machine(std::string_view word);
/// Whether the classes are to be balanced.
bool read_class_weight(std::string_view word);
/// P or CLASS=P.
void read_threshold(std::string_view word, FitRequest& request);
/// "true", "false", "no", or what parse_approximation() takes.
Approximation read_approximation(std::string_view word);
double read_seconds(std::string_view word);
char read_separator(std::string_view word);
char read_decimal_mark(std::string_view word);
DateOrder read_date_order(std::string_view word);

}  // namespace gramian::cli

#endif
