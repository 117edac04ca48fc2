#include "program.h"

#include <new>

#include "command.h"
#include "gramian/front/process.h"
#include "terminal.h"

namespace gramian::cli {

int run_program(const std::vector<std::string>& words) {
  prepare_standard_streams();
  ExitStatus status = ExitStatus::failure;
  try {
    const std::optional<Command> command = read_command(words);
    status = command ? command->run(*command) : ExitStatus::success;
  } catch (const UsageError& error) {
    print_error(error.what());
    status = ExitStatus::usage;
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return static_cast<int>(status);
}

}  // namespace gramian::cli
