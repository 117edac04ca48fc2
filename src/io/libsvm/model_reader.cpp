#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "gramian/error.h"
#include "gramian/front/libsvm.h"
#include "gramian/front/text.h"
#include "io/libsvm/sparse_reader.h"
#include "kernel/kernel_node.h"
#include "model/model_shape.h"

// No count that the file claims is trusted with memory: it is only compared with what is there.

namespace gramian {
namespace {

constexpr std::int64_t max_count = std::numeric_limits<Index>::max();
constexpr std::array<std::string_view, 13> header_keys = {
    "svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class",          "total_sv",
    "rho",      "label",       "probA",  "probB", "nr_sv", "prob_density_marks"};

[[noreturn]] void refuse_incomplete(const LineReader& reader, std::string_view cause) {
  throw InputError(fmt::format("{}: the model is incomplete: {}", reader.input().name(), cause));
}

/// The lines before "SV", by key.
class Header {
 public:
  explicit Header(LineReader& reader) : reader_(reader) {
    while (const auto line = reader.next_line()) {
      const std::vector<std::string_view> words = split_words(*line);
      if (words.empty()) continue;
      if (words[0] == "SV") {
        if (words.size() > 1) reader.refuse(reader.line_number(), "SV must be alone on its line");
        return;
      }
      add(reader, words);
    }
    refuse_incomplete(reader, "it ends before the line SV");
  }

  [[nodiscard]] bool has(std::string_view key) const { return entries_.contains(key); }

  [[noreturn]] void refuse(std::string_view key, std::string_view cause) const {
    reader_.refuse(entries_.find(key)->second.line, fmt::format("{} {}", key, cause));
  }

  /// Exactly `count` values, each made from a word by `parse`.
  template <class Parse>
  [[nodiscard]] auto list(std::string_view key, std::size_t count, Parse parse) const {
    if (!has(key)) refuse_incomplete(reader_, fmt::format("it has no {} line", key));
    const std::vector<std::string>& words = entries_.find(key)->second.words;
    if (words.size() != count) {
      refuse(key, fmt::format("has {} values instead of {}", words.size(), count));
    }
    std::vector<decltype(parse(""))> values;
    try {
      for (const std::string& word : words) values.push_back(parse(word));
    } catch (const InputError& cause) {
      refuse(key, cause.what());
    }
    return values;
  }

  [[nodiscard]] std::vector<double> numbers(std::string_view key, std::size_t count) const {
    return list(key, count, parse_number);
  }

  [[nodiscard]] std::vector<std::size_t> counts(std::string_view key, std::size_t count) const {
    return list(key, count, [](std::string_view word) {
      return static_cast<std::size_t>(parse_whole_number(word, 0, max_count));
    });
  }

  /// The position of the key's value among `names`.
  [[nodiscard]] std::size_t choice(std::string_view key,
                                   std::span<const std::string_view> names) const {
    return list(key, 1, [names](std::string_view word) {
      const auto found = std::find(names.begin(), names.end(), word);
      if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
      throw InputError(fmt::format("{} is none of {}", quote_word(word), fmt::join(names, ", ")));
    })[0];
  }

 private:
  struct Entry {
    std::size_t line = 0;
    std::vector<std::string> words;
  };

  void add(LineReader& reader, const std::vector<std::string_view>& words) {
    const std::size_t line = reader.line_number();
    const std::string key(words[0]);
    if (std::find(header_keys.begin(), header_keys.end(), key) == header_keys.end()) {
      if (reader.ended_mid_line() && !reader.next_line()) {
        refuse_incomplete(reader, fmt::format("it ends in the middle of line {}", line));
      }
      reader.refuse(line, fmt::format("{} is not a key of a LIBSVM model file", quote_word(key)));
    }
    if (has(key)) reader.refuse(line, fmt::format("{} is repeated", key));
    entries_[key] = {line, {words.begin() + 1, words.end()}};
  }

  const LineReader& reader_;
  std::map<std::string, Entry, std::less<>> entries_;
};

Kernel read_kernel(const Header& header) {
  std::vector<std::string_view> names(libsvm_kernel_types.size());
  std::transform(libsvm_kernel_types.begin(), libsvm_kernel_types.end(), names.begin(),
                 [](const LibsvmKernelType& type) { return type.in_file; });
  const LibsvmKernelType& type = libsvm_kernel_types.at(header.choice("kernel_type", names));
  const int degree = type.has_degree ? static_cast<int>(header.counts("degree", 1)[0]) : 0;
  const double gamma = type.has_gamma ? header.numbers("gamma", 1)[0] : 0;
  const double coef0 = type.has_coef0 ? header.numbers("coef0", 1)[0] : 0;
  try {
    return type.make(degree, gamma, coef0);
  } catch (const InputError& cause) {
    header.refuse("kernel_type", fmt::format("{}: {}", type.in_file, cause.what()));
  }
}

/// All but the support vectors and their coefficients, of which only the shape is set.
ModelData describe_model(const Header& header) {
  ModelData model;
  model.formulation = static_cast<Formulation>(header.choice("svm_type", libsvm_svm_types));
  model.kernel = read_kernel(header);
  const bool classifier = is_classifier(model.formulation);
  const std::size_t classes = header.counts("nr_class", 1)[0];
  if (classifier ? classes == 0 : classes != 2) {
    header.refuse("nr_class", classifier ? "must be at least 1" : "must be 2 for this svm_type");
  }
  const std::size_t total = header.counts("total_sv", 1)[0];
  model.coefficients = {.rows = classes - 1, .columns = total};
  const std::size_t pairs = classes * (classes - 1) / 2;
  model.rho = header.numbers("rho", pairs);
  if (classifier) {
    model.classes = header.numbers("label", classes);
    model.support_counts = header.counts("nr_sv", classes);
    const std::size_t sum = std::reduce(model.support_counts.begin(), model.support_counts.end());
    if (sum != total) {
      header.refuse("nr_sv", fmt::format("adds up to {}, but total_sv is {}", sum, total));
    }
    if (header.has("probA") || header.has("probB")) {
      model.probability_a = header.numbers("probA", pairs);
      model.probability_b = header.numbers("probB", pairs);
    }
  } else if (is_regression(model.formulation)) {
    if (header.has("probA")) model.probability_a = header.numbers("probA", 1);
  } else if (header.has("prob_density_marks")) {
    model.density_marks = header.numbers("prob_density_marks", density_mark_count);
  }
  return model;
}

SparseLines read_vectors(LineReader& reader, const LineFormat& format, std::size_t total,
                         const Context& context) {
  SparseLines lines;
  try {
    lines = read_sparse_lines(reader, format, Runtime(context));
  } catch (const InputError& cause) {
    if (!reader.ended_mid_line()) throw;
    throw InputError(fmt::format("{}; the model is incomplete", cause.what()));
  }
  // A number that is cut short is still a number, so only the line end proves a vector whole.
  if (reader.ended_mid_line() && lines.rows() > 0 && lines.line_of_row.back() == lines.lines) {
    refuse_incomplete(reader, fmt::format("it ends in the middle of line {}", lines.lines));
  }
  if (lines.rows() < total) {
    refuse_incomplete(reader, fmt::format("it has {} of {} support vectors", lines.rows(), total));
  }
  if (lines.rows() > total) {
    reader.refuse(lines.line_of_row[total],
                  fmt::format("there are more support vectors than total_sv, {}", total));
  }
  return lines;
}

Rows kernel_columns(const LineReader& reader, const SparseLines& lines, Index first_index) {
  std::vector<double> columns(lines.rows());
  for (std::size_t row = 0; row < columns.size(); ++row) {
    const auto entry = static_cast<std::size_t>(lines.offsets[row]);
    const bool has_serial =
        lines.offsets[row + 1] > lines.offsets[row] && lines.indices[entry] == 0;
    const double serial = has_serial ? lines.values[entry] : -1;
    if (serial < first_index || serial > max_count || serial != std::floor(serial)) {
      reader.refuse(lines.line_of_row[row],
                    "a support vector of a precomputed kernel must be 0:serial");
    }
    columns[row] = serial - first_index;
  }
  return Rows::dense(std::move(columns), 1);
}

}  // namespace

Model parse_libsvm_model(InputFile input, FirstIndex first, const Context& context) {
  LineReader reader(std::move(input));
  ModelData model = describe_model(Header(reader));
  Matrix& coefficients = model.coefficients;
  const bool precomputed = is_precomputed(model.kernel);
  const Index first_index = index_of_first_column(first);
  const LineFormat format = {.leading_numbers = coefficients.rows,
                             .leading_name = "coefficient",
                             .first_index = precomputed ? 0 : first_index};
  SparseLines lines = read_vectors(reader, format, coefficients.columns, context);

  coefficients.values.resize(lines.leading.size());
  for (std::size_t vector = 0; vector < coefficients.columns; ++vector) {
    for (std::size_t other = 0; other < coefficients.rows; ++other) {
      coefficients(other, vector) = lines.leading[vector * coefficients.rows + other];
    }
  }
  model.support_vectors = precomputed
                              ? kernel_columns(reader, lines, first_index)
                              : Rows::sparse(std::move(lines.offsets), std::move(lines.indices),
                                             std::move(lines.values), lines.columns);
  try {
    return Model(std::move(model));
  } catch (const InputError& cause) {
    throw InputError(fmt::format("{}: {}", reader.input().name(), cause.what()));
  }
}

Model load_libsvm_model(const std::filesystem::path& path, FirstIndex first,
                        const Context& context) {
  return parse_libsvm_model(InputFile(path), first, context);
}

}  // namespace gramian
