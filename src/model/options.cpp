#include "gramian/options.h"

#include <fmt/format.h>

#include <cmath>
#include <string_view>

#include "gramian/error.h"

namespace gramian {
namespace {

void require(bool holds, std::string_view name, std::string_view rule, double value) {
  if (!holds) throw InputError(fmt::format("{} must be {}, but is {}", name, rule, value));
}

}  // namespace

void validate(const Options& options) {
  const Formulation kind = options.formulation;
  if (kind < Formulation::c_svc || kind > Formulation::nu_svr) {
    throw InputError("unknown formulation");
  }
  validate(options.approximate);
  require(options.tolerance > 0 && std::isfinite(options.tolerance), "the tolerance",
          "positive and finite", options.tolerance);
  if (kind == Formulation::c_svc || kind == Formulation::epsilon_svr) {
    require(options.c > 0, "C", "positive", options.c);
  }
  // The variables of ν-SVR sum to a multiple of C, so there an infinite C states no problem.
  if (kind == Formulation::nu_svr) {
    require(options.c > 0 && std::isfinite(options.c), "C", "positive and finite", options.c);
  }
  if (kind != Formulation::c_svc && kind != Formulation::epsilon_svr) {
    require(options.nu > 0 && options.nu <= 1, "nu", "above 0 and at most 1", options.nu);
  }
  if (kind == Formulation::epsilon_svr) {
    require(options.epsilon >= 0 && std::isfinite(options.epsilon), "epsilon",
            "finite and not negative", options.epsilon);
  }
  for (const auto& [label, weight] : options.class_weights) {
    require(weight >= 0 && std::isfinite(weight), fmt::format("the weight of class {}", label),
            "finite and not negative", weight);
  }
}

}  // namespace gramian
