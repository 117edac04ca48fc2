#include <fmt/format.h>

#include <algorithm>

#include "data/arrays.h"
#include "export/c/c_parts.h"

namespace gramian {
namespace {

void add_c_tree(const CellTree& tree, CText& c) {
  const SparseArrays normals = sparse_arrays(tree.normals);
  c.add("\n#define SPLITS @count@\n", {{"count", std::to_string(tree.splits())}});
  c.add_indices("normal_starts", normals.starts);
  c.add_indices("normal_features", normals.columns);
  c.add_numbers("normal_values", normals.values, CReal::twice);
  c.add_numbers("thresholds", tree.thresholds, CReal::twice);
  c.add_indices("children", std::vector<std::size_t>(tree.children.begin(), tree.children.end()));
  c.add(R"(
/* Planes cut the space into cells, each with its own functions. The splits are numbered first. */
static size_t cell_of(const feature *x) {
  size_t node = 0;
  while (node < SPLITS) {
    double height = 0;
    for (size_t k = normal_starts[node]; k < normal_starts[node + 1]; ++k) {
      height += (double)normal_values[k] * (double)x[normal_features[k]];
    }
    node = children[2 * node + (height > (double)thresholds[node] ? 1 : 0)];
  }
  return node - SPLITS;
}
)");
}

/// Returns the loop that adds the centres' terms to `values`.
std::string_view add_c_coefficients(const PortableSums& sums, CText& c) {
  std::vector<double> coefficients;
  std::vector<std::size_t> functions;
  std::vector<std::string> blocks;
  std::vector<std::size_t> block_starts = {0};
  for (const PortableCell& cell : sums.cells) {
    for (const CoefficientBlock& block : cell.blocks) {
      blocks.push_back(fmt::format("{{{}, {}, {}, {}, {}}}", block.first_centre, block.centres,
                                   functions.size(), block.functions.size(), coefficients.size()));
      append(block.functions, functions);
      append(block.coefficients, coefficients);
    }
    block_starts.push_back(blocks.size());
  }
  c.add_numbers("coefficients", coefficients, c.real());
  if (blocks.size() == 1 && functions.size() == sums.functions) {
    c.add("#define CENTRES @count@\n", {{"count", std::to_string(sums.centres.size())}});
    return R"(  for (size_t c = 0; c < CENTRES; ++c) {
    const real k = kernel(&row, c);
    for (size_t f = 0; f < FUNCTIONS; ++f) {
      const real term = (real)coefficients[c * FUNCTIONS + f] * k;
      @add_term@
    }
  }
)";
  }
  c.add(R"(
/* Adjacent centres that count in the same functions, as the support vectors of one class do. */
struct block {
  size_t first_centre, centres, first_function, functions, first_coefficient;
};
)");
  c.add_array("struct block", "blocks", blocks);
  c.add_indices("block_starts", block_starts);
  c.add_indices("block_functions", functions);
  return R"(  for (size_t b = block_starts[cell]; b < block_starts[cell + 1]; ++b) {
    const struct block *block = &blocks[b];
    size_t next = block->first_coefficient;
    for (size_t c = 0; c < block->centres; ++c) {
      const real k = kernel(&row, block->first_centre + c);
      for (size_t n = 0; n < block->functions; ++n) {
        const size_t f = block_functions[block->first_function + n];
        const real term = (real)coefficients[next++] * k;
        @add_term@
      }
    }
  }
)";
}

}  // namespace

void add_c_sums(const PortableSums& sums, CText& c) {
  const bool has_cells = sums.cells.size() > 1;
  if (has_cells) add_c_tree(sums.tree, c);
  std::vector<double> offsets;
  for (const PortableCell& cell : sums.cells) append(cell.offsets, offsets);
  c.add("\n");
  c.add_numbers("offsets", offsets, c.real());
  const std::string_view loop = sums.are_weights
                                    ? "  for (size_t f = 0; f < FUNCTIONS; ++f) values[f] += "
                                      "kernel(&row, cell * FUNCTIONS + f);\n"
                                    : add_c_coefficients(sums, c);
  const bool is_compensated = c.real() == CReal::single;
  if (is_compensated) {
    c.add(R"(
/* Kahan's summation keeps what each rounding loses. Plain float would lose too much in a long sum. */
static void add(real term, real *sum, real *lost) {
  const real corrected = term + *lost;
  const real total = *sum + corrected;
  *lost = corrected - (total - *sum);
  *sum = total;
}
)");
  }
  c.define("add_term", is_compensated ? "add(term, &values[f], &lost[f]);" : "values[f] += term;");
  // The offset comes last, since small terms would be lost if each were added to it alone.
  c.add(R"(
/* Each function is a sum of coefficient * K(x, centre), plus an offset. */
static void sum_functions(const feature *x, real *values) {
  const size_t cell = @cell@;
  struct row row;
  start_row(&row, x);
  for (size_t f = 0; f < FUNCTIONS; ++f) values[f] = 0;
@lost@@loop@  for (size_t f = 0; f < FUNCTIONS; ++f) values[f] += (real)offsets[cell * FUNCTIONS + f];
}
)",
        {{"cell", has_cells ? "cell_of(x)" : "0"},
         {"lost",
          is_compensated
              ? "  real lost[FUNCTIONS];\n  for (size_t f = 0; f < FUNCTIONS; ++f) lost[f] = 0;\n"
              : ""},
         {"loop", c.expand(loop)}});
}

}  // namespace gramian
