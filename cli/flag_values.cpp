#include "flag_values.h"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <limits>

#include "gramian/error.h"
#include "gramian/front/text.h"

namespace gramian::cli {
namespace {

[[noreturn]] void refuse(std::string_view word, std::string_view wanted) {
  throw InputError(fmt::format("the value must be {}, not {}", wanted, quote_word(word)));
}

double read_positive(std::string_view word) {
  const double value = parse_number(word);
  if (value <= 0) refuse(word, "above 0");
  return value;
}

std::string_view name_of(std::optional<MachineKind> machine) {
  return machine ? gramian::name_of(*machine) : "learned";
}

template <class Choice, std::size_t count>
Choice read_choice(std::string_view word, const std::array<Choice, count>& choices) {
  for (const Choice choice : choices) {
    if (name_of(choice) == word) return choice;
  }
  std::string names(name_of(choices[0]));
  for (std::size_t k = 1; k < count; ++k)
    names += fmt::format("{}{}", k + 1 < count ? ", " : " or ", name_of(choices[k]));
  refuse(word, names);
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace

std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> items;
  std::size_t start = 0;
  int depth = 0;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote != 0) {
      if (c == '\\') ++i;
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '(' || c == '[') {
      ++depth;
    } else if (c == ')' || c == ']') {
      --depth;
    } else if (c == ',' && depth == 0) {
      items.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  items.push_back(trim(text.substr(start)));
  return items;
}

std::vector<std::string_view> split_names(const std::string& names, const Table& table) {
  return table.find(names) != nullptr ? std::vector<std::string_view>{names} : split_list(names);
}

double read_c(std::string_view word) {
  return word == "inf" ? std::numeric_limits<double>::infinity() : read_positive(word);
}

double read_gamma(std::string_view word) { return read_positive(word); }

double read_epsilon(std::string_view word) {
  const double value = parse_number(word);
  if (value < 0) refuse(word, "0 or more");
  return value;
}

double read_nu(std::string_view word) {
  const double value = parse_number(word);
  if (value <= 0 || value > 1) refuse(word, "above 0 and at most 1");
  return value;
}

double read_confidence_level(std::string_view word) {
  const double value = parse_number(word);
  if (value <= 0 || value >= 1) refuse(word, "between 0 and 1, such as 0.9 for 90%");
  return value;
}

double read_loss(std::string_view word) {
  const double loss = parse_number(word);
  if (loss >= 0 && loss < 1) return loss;
  throw InputError(fmt::format("{} is no share from 0 to below 1, such as 0.005 for half a point",
                               quote_word(word)));
}

TableTask read_task(std::string_view word) {
  return read_choice<TableTask, 3>(
      word, {TableTask::classification, TableTask::regression, TableTask::anomaly});
}

std::optional<MachineKind> read_machine(std::string_view word) {
  return read_choice<std::optional<MachineKind>, 5>(
      word, {MachineKind::svm, MachineKind::logistic, MachineKind::ridge, MachineKind::perceptron,
             std::nullopt});
}

bool read_class_weight(std::string_view word) {
  if (word != "balanced" && word != "none") refuse(word, "balanced or none");
  return word == "balanced";
}

void read_threshold(std::string_view word, FitRequest& request) {
  if (const std::size_t equals = word.rfind('='); equals != std::string_view::npos) {
    request.positive_class = word.substr(0, equals);
    word.remove_prefix(equals + 1);
  }
  const double value = parse_number(word);
  if (value <= 0 || value >= 1) refuse(word, "above 0 and below 1");
  request.threshold = value;
}

Approximation read_approximation(std::string_view word) {
  // The parser of the command line gives "true" for a flag without a value.
  if (word == "true") return {ApproximateMethod::automatic};
  return word == "no" || word == "false" ? Approximation() : parse_approximation(word);
}

double read_seconds(std::string_view word) { return read_positive(word); }

char read_separator(std::string_view word) {
  if (word == "tab" || word == "\\t" || word == "\t") return '\t';
  if (word == "space" || word == " ") return ' ';
  if (word.size() != 1 || word == "\"" || std::ispunct(static_cast<unsigned char>(word[0])) == 0) {
    refuse(word, "tab, space or one punctuation mark");
  }
  return word[0];
}

char read_decimal_mark(std::string_view word) {
  if (word != "." && word != ",") refuse(word, "'.' or ','");
  return word[0];
}

DateOrder read_date_order(std::string_view word) {
  if (word != "dmy" && word != "mdy") refuse(word, "dmy or mdy");
  return word == "dmy" ? DateOrder::day_first : DateOrder::month_first;
}

}  // namespace gramian::cli
