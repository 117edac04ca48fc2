#ifndef GRAMIAN_CLI_ROW_OUTPUT_H
#define GRAMIAN_CLI_ROW_OUTPUT_H

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "command.h"

// What the commands share that write something for each row, a batch at a time.

namespace gramian::cli {

/// The command's options for reading rows that are to be given to the model.
TableOptions row_reading(const TableModel& model, const Command& command);

/// The columns of --keep, each once and as the table spells it.
std::vector<std::string> kept_columns(const Table& table, const Command& command);

/// Gives a function that turns a user's text into a field of CSV which no spreadsheet runs. The
/// first time that it changes a text, it warns of `what`, such as "kept cells".
std::function<std::string(const std::string&)> csv_quoter(const Command& command, std::string what);

/// Prints the warnings of batch after batch, without flooding the terminal on a long file.
class BatchWarnings {
 public:
  void print(const std::vector<Warning>& warnings, bool of_first_batch);
  void print_rest() const;

 private:
  std::set<std::string> printed_;
  std::size_t later_ = 0;
};

}  // namespace gramian::cli

#endif
