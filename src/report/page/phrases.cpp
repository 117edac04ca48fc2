#include "report/page/phrases.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/markup.h"

namespace gramian::report {

std::string in_quotes(std::string_view name) { return fmt::format("“{}”", shorten_name(name)); }

std::string score_text(double score, std::string_view name) {
  if (std::isnan(score)) return "–";
  if (name == "RMSE" || name == "MAE" || std::abs(score) >= 10) return amount_text(score, 4);
  return fmt::format("{}{:.3f}", score <= -0.0005 ? "−" : "", std::abs(score));
}

std::string score_name(const std::string& name) { return name == "R2" ? "R²" : name; }

std::string amount_text(double value, int digits) {
  const double size = std::abs(value);
  if (std::isnan(size) || size < 1000 || size >= 1e9) return number_text(value, digits);
  const double unit = std::max(std::pow(10, std::floor(std::log10(size)) + 1 - digits), 1.0);
  return (value < 0 ? "−" : "") +
         count_text(static_cast<std::size_t>(std::round(size / unit) * unit));
}

std::string amount_within(double value, double error, int fewest_digits) {
  if (value == 0 || !std::isfinite(value) || !std::isnormal(error))
    return amount_text(value, fewest_digits);
  const double wanted = std::floor(std::log10(std::abs(value))) - std::floor(std::log10(error)) + 2;
  const auto digits = static_cast<int>(std::clamp<double>(wanted, fewest_digits, 15));
  // amount_text() gives a large value no decimals.
  return error < 10 && std::abs(value) >= 1000 ? number_text(value, digits)
                                               : amount_text(value, digits);
}

std::string signed_text(double value) { return (value > 0 ? "+" : "") + amount_text(value, 2); }

std::string range_text(std::size_t count, std::size_t total) {
  const auto [low, high] = wilson_range(count, total);
  return fmt::format("between {} and {}", percent_text(low), percent_text(high));
}

std::string share_text(std::size_t count, std::size_t total) {
  return percent_text(static_cast<double>(count) / static_cast<double>(total));
}

std::string_view is_or_are(std::size_t count) { return count == 1 ? "is" : "are"; }

}  // namespace gramian::report
