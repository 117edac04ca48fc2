#ifndef GRAMIAN_CLI_PROGRAM_H
#define GRAMIAN_CLI_PROGRAM_H

#include <string>
#include <vector>

namespace gramian::cli {

/// Runs the whole program on a command line, whose first word is its name. Returns the exit status.
int run_program(const std::vector<std::string>& words);

}  // namespace gramian::cli

#endif
