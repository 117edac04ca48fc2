#include "export/c/c_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "export/c/c_parts.h"
#include "gramian/error.h"
#include "gramian/front/text.h"

namespace gramian {
namespace {

/// What the public names start with.
std::string c_name_for(const std::string& stem) {
  const auto is_control = [](unsigned char c) { return c < ' '; };
  if (stem.find_first_of("\"'\\?") != std::string::npos || std::ranges::any_of(stem, is_control)) {
    throw InputError(
        fmt::format("C cannot include a file named {}; leave out quotes, backslashes, question "
                    "marks and control characters",
                    quote_word(stem + ".h")));
  }
  std::string words = c_words(stem);
  if (words.empty()) return "model";
  return is_digit(words[0]) ? "model_" + words : words;
}

void add_c_preamble(const PortableModel& model, const std::string& stem, CText& c) {
  c.add(R"(@mark@. The header says how to use it. */

#ifdef __FAST_MATH__
#error "-ffast-math ignores NAN and reorders sums. Compile this file with -fno-fast-math."
#endif
)");
  if (model.inputs.is_encoded) {
    c.add(R"(#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "A missing value is NAN. Compile this file with -fno-finite-math-only."
#endif
)");
  }
  c.add(R"(
#include "@stem@.h"

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* The kernel and the sums are computed in this type. */
typedef @real@ real;
/* The kernel reads a row's features in this type. */
typedef @feature@ feature;

#define WIDTH @width@ /* The number of features that the kernel reads. */
#define FUNCTIONS @functions@ /* The number of sums over the centres. */
)",
        {{"stem", stem},
         {"real", std::string(c_type(c.real()))},
         {"feature", model.inputs.is_encoded ? "real" : "float"},
         {"width", std::to_string(model.sums.features)},
         {"functions", std::to_string(model.sums.functions)}});
}

void add_c_evaluate(const PortableInputs& inputs, CText& c) {
  c.add("\nstatic void evaluate(const @input@ *features, real *values) {\n");
  c.add(inputs.is_encoded ? R"(  feature x[WIDTH];
  encode(features, x);
  sum_functions(x, values);
}
)"
                          : "  sum_functions(features, values);\n}\n");
}

}  // namespace

CFiles write_c(const PortableModel& model, const std::string& stem) {
  CText source(c_name_for(stem), model.float_suffices ? CReal::single : CReal::twice);
  source.define("input", model.inputs.needs_double() ? "double" : "float");
  source.define("mark", std::string(c_file_mark));
  CText header = source;
  add_c_header(model, header);
  add_c_preamble(model, stem, source);
  if (model.inputs.is_encoded) add_c_encoding(model.inputs, source);
  add_c_kernel(model.sums, source);
  add_c_sums(model.sums, source);
  add_c_evaluate(model.inputs, source);
  add_c_answers(model, source);
  add_c_self_test(model, source);
  return {source.text(), header.text()};
}

}  // namespace gramian
