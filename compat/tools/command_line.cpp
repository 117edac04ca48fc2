#include "command_line.h"

#include <fmt/format.h>

#include <cstdlib>
#include <new>
#include <string>

#include "gramian/front/files.h"
#include "gramian/front/process.h"
#include "gramian/front/text.h"

namespace gramian::tools {

bool Arguments::next_option() {
  if (next_ == words_.size() || !words_[next_].starts_with('-')) return false;
  option_ = words_[next_++];
  return true;
}

std::string_view Arguments::text() {
  if (next_ == words_.size()) refuse("a value is missing");
  return words_[next_++];
}

double Arguments::number() { return number_in(text()); }

double Arguments::number_in(std::string_view word) const {
  try {
    return parse_number(word);
  } catch (const InputError& cause) {
    refuse(cause.what());
  }
}

Device Arguments::device() {
  try {
    return device_named(text());
  } catch (const InputError& cause) {
    refuse(cause.what());
  }
}

int Arguments::whole_number(int least, int most) {
  try {
    return static_cast<int>(parse_whole_number(text(), least, most));
  } catch (const InputError& cause) {
    refuse(cause.what());
  }
}

void Arguments::refuse(std::string_view cause) const {
  throw UsageError(fmt::format("option {}: {}", option_, cause));
}

std::vector<std::string_view> Arguments::files(const std::vector<std::string_view>& names,
                                               std::size_t required) {
  std::vector<std::string_view> found(words_.begin() + static_cast<std::ptrdiff_t>(next_),
                                      words_.end());
  for (const std::string_view word : found) {
    if (word.starts_with('-')) {
      throw UsageError(fmt::format("option {} must come before the file names", word));
    }
  }
  if (found.size() < required) {
    throw UsageError(fmt::format("the {} is missing", names[found.size()]));
  }
  if (found.size() > names.size()) {
    throw UsageError(fmt::format("{} is one file name too many", quote_word(found[names.size()])));
  }
  return found;
}

void warn(std::string_view message) { write_standard_error(fmt::format("WARNING: {}\n", message)); }

int run_tool(const Tool& tool, int argc, char** argv) {
  prepare_standard_streams();
  try {
    if (argc <= 1) {
      write_standard_output(tool.usage);
      return EXIT_FAILURE;
    }
    const std::vector<std::string> words = command_line(argc, argv);
    Arguments arguments({words.begin() + 1, words.end()});
    tool.run(arguments);
    return EXIT_SUCCESS;
  } catch (const UsageError& error) {
    write_standard_error(fmt::format("{}: {}\nRun {} without arguments to see its usage.\n",
                                     tool.name, error.what(), tool.name));
  } catch (const std::bad_alloc&) {
    write_standard_error(fmt::format("{}: out of memory\n", tool.name));
  } catch (const std::exception& error) {
    write_standard_error(fmt::format("{}: {}\n", tool.name, error.what()));
  }
  return EXIT_FAILURE;
}

}  // namespace gramian::tools
