#include "io/libsvm/sparse_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "base/from_chars.h"
#include "gramian/error.h"
#include "gramian/front/text.h"
#include "io/stream/line_reader.h"
#include "io/stream/short_decimal.h"

// Every line has a line end, so no scan below needs a bounds check.

namespace gramian {
namespace {

constexpr Index max_index = std::numeric_limits<Index>::max();
constexpr std::ptrdiff_t digits_that_always_fit = std::numeric_limits<Index>::digits10;

constexpr bool ends_row(char c) { return is_line_end(c) || c == '#'; }
constexpr bool ends_word(char c) { return is_blank(c) || ends_row(c); }

const char* skip_blanks(const char* at) {
  while (is_blank(*at)) ++at;
  return at;
}

std::string_view word_at(const char* at) {
  const char* end = at;
  while (!ends_word(*end)) ++end;
  return {at, static_cast<std::size_t>(end - at)};
}

class Parser {
 public:
  Parser(std::string_view text, const LineFormat& format, SparseLines& out)
      : end_(text.data() + text.size()), format_(format), out_(out) {}

  /// Returns the start of the next line.
  const char* line(const char* at) {
    at = skip_blanks(at);
    if (!ends_row(*at)) {
      at = entries(leading_numbers(at));
      out_.offsets.push_back(static_cast<std::int64_t>(out_.indices.size()));
      out_.line_of_row.push_back(out_.lines + 1);
    }
    while (!is_line_end(*at)) ++at;
    ++out_.lines;
    return at + (at[0] == '\r' && at + 1 != end_ && at[1] == '\n' ? 2 : 1);
  }

 private:
  const char* leading_numbers(const char* at) {
    for (std::size_t found = 0; found < format_.leading_numbers; ++found) {
      double value = 0;
      const char* stop = scan_short_decimal(at, value);
      if (stop == nullptr || !ends_word(*stop)) {
        const std::string_view word = word_at(at);
        if (word.empty() || (is_digit(word[0]) && word.find(':') != std::string_view::npos &&
                             word.find(',') == std::string_view::npos)) {
          throw InputError(fmt::format("a {} is missing before {}", format_.leading_name,
                                       word.empty() ? "the end of the line" : quote_word(word)));
        }
        value = named_number(word, format_.leading_name);
        stop = at + word.size();
      }
      out_.leading.push_back(value);
      at = skip_blanks(stop);
    }
    return at;
  }

  const char* entries(const char* at) {
    const std::size_t first = out_.indices.size();
    Index previous = -1;
    bool rising = true;
    for (; !ends_row(*at); at = skip_blanks(at)) {
      if (*at == 'q' && word_at(at).starts_with("qid:")) {
        at = skip_query_id(at);
        continue;
      }
      Index column = 0;
      double value = 0;
      at = read_column(at, column);
      at = read_value(at, column, value);
      rising = rising && column > previous;
      previous = column;
      out_.indices.push_back(column);
      out_.values.push_back(value);
    }
    if (!rising) sort_entries(first);
    if (out_.indices.size() > first) {
      out_.columns = std::max(out_.columns, static_cast<std::size_t>(out_.indices.back()) + 1);
    }
    return at;
  }

  /// Reads `index:`.
  const char* read_column(const char* at, Index& column) const {
    const char* colon = at;
    std::uint32_t digits = 0;
    for (; is_digit(*colon); ++colon) digits = 10 * digits + static_cast<unsigned>(*colon - '0');
    auto index = static_cast<Index>(digits);
    if (*colon != ':' || colon == at || colon - at > digits_that_always_fit) {
      std::tie(index, colon) = unusual_index(at);
    }
    if (index < format_.first_index) {
      throw InputError(
          "there is an index 0, so the file is zero-based; read it with FirstIndex::zero");
    }
    column = index - format_.first_index;
    return colon + 1;
  }

  static std::pair<Index, const char*> unusual_index(const char* at) {
    const std::string_view word = word_at(at);
    const std::size_t colon = word.find(':');
    if (colon == std::string_view::npos) {
      throw InputError(fmt::format("{} is not an index:value pair", quote_word(word)));
    }
    Index index = 0;
    const auto [stop, error] = from_chars(at + (*at == '+' ? 1 : 0), at + colon, index);
    if (error != std::errc() || stop != at + colon || index < 0) {
      throw InputError(fmt::format("the index of {} is not a whole number from 0 to {}",
                                   quote_word(word), max_index));
    }
    return {index, stop};
  }

  const char* read_value(const char* at, Index column, double& value) const {
    const char* const stop = scan_short_decimal(at, value);
    return stop != nullptr && ends_word(*stop) ? stop : unusual_value(at, column, value);
  }

  const char* unusual_value(const char* at, Index column, double& value) const {
    const auto [stop, error] = from_chars(at, end_, value);
    if (error == std::errc() && ends_word(*stop) && std::isfinite(value)) return stop;
    // LIBSVM lets blanks follow the colon.
    const std::string_view word = word_at(skip_blanks(at));
    const Index index = column + format_.first_index;
    if (word.empty() || (is_blank(*at) && word.find(':') != std::string_view::npos)) {
      throw InputError(fmt::format("index {} has no value", index));
    }
    try {
      value = parse_number(word);
    } catch (const InputError& cause) {
      throw InputError(fmt::format("at index {}, the value {}", index, cause.what()));
    }
    return word.data() + word.size();
  }

  static const char* skip_query_id(const char* at) {
    const std::string_view word = word_at(at);
    named_number(word.substr(word.find(':') + 1), "qid");
    return at + word.size();
  }

  static double named_number(std::string_view word, std::string_view name) {
    try {
      return parse_number(word);
    } catch (const InputError& cause) {
      throw InputError(fmt::format("the {} {}", name, cause.what()));
    }
  }

  void sort_entries(std::size_t first) {
    unsorted_.clear();
    for (std::size_t k = first; k < out_.indices.size(); ++k) {
      unsorted_.emplace_back(out_.indices[k], out_.values[k]);
    }
    std::sort(unsorted_.begin(), unsorted_.end());
    for (std::size_t k = 0; k < unsorted_.size(); ++k) {
      if (k > 0 && unsorted_[k].first == unsorted_[k - 1].first) {
        throw InputError(
            fmt::format("index {} is repeated", unsorted_[k].first + format_.first_index));
      }
      std::tie(out_.indices[first + k], out_.values[first + k]) = unsorted_[k];
    }
  }

  const char* end_;
  const LineFormat& format_;
  SparseLines& out_;
  std::vector<std::pair<Index, double>> unsorted_;
};

}  // namespace

void parse_sparse_lines(std::string_view text, const LineFormat& format, SparseLines& out) {
  out.leading.clear();
  out.offsets.resize(1);
  out.indices.clear();
  out.values.clear();
  out.line_of_row.clear();
  out.columns = 0;
  out.lines = 0;
  Parser parser(text, format, out);
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at != end;) at = parser.line(at);
}

}  // namespace gramian
