#include "gramian/front/progress_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace gramian {

std::string rough_duration(double seconds) {
  struct Unit {
    const char* name;
    double seconds;
    double most;  ///< A larger count is given in the next unit.
  };
  static constexpr Unit units[] = {
      {"s", 1, 90}, {"min", 60, 90}, {"h", 3600, 48}, {"days", 86400, 365}};
  for (const Unit& unit : units) {
    const double count = std::max(seconds / unit.seconds, 1.0);
    if (count > unit.most) continue;
    const double step = count < 15 ? 1 : 5;
    return fmt::format("about {:.0f} {}", step * std::round(count / step), unit.name);
  }
  return "over a year";
}

}  // namespace gramian
