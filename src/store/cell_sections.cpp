#include "store/cell_sections.h"

#include <memory>
#include <numeric>
#include <utility>

#include "data/arrays.h"
#include "data/concatenate.h"
#include "data/row_storage.h"
#include "model/cell_sums.h"

namespace gramian {
namespace {

using Doubles = std::vector<double>;
using Ints = std::vector<std::int32_t>;

/// Hands out the items of an array in order, and refuses to go past its end.
class Remainder {
 public:
  Remainder(std::size_t size, std::string name) : size_(size), name_(std::move(name)) {}

  /// Returns the place of the first of the next `count` items. A count that was stored as a
  /// negative number is too large here.
  std::size_t take(std::size_t count) {
    if (count > size_ - taken_) throw_missing_section(name_);
    return std::exchange(taken_, taken_ + count);
  }
  void expect_end() const {
    if (taken_ != size_) throw_missing_section(name_);
  }

 private:
  std::size_t size_;
  std::string name_;
  std::size_t taken_ = 0;
};

const Doubles& finite_section(const Sections& sections, const std::string& name) {
  const auto& values = section<Doubles>(sections, name);
  if (!all_finite(values)) throw_missing_section(name);
  return values;
}

/// Dense doubles are shared with `rows`, and are not copied.
Rows adjacent_rows(const Rows& rows, std::size_t first, std::size_t count) {
  const RowStorage& all = rows.storage();
  if (all.is_sparse() || all.doubles.empty()) {
    std::vector<Index> ids(count);
    std::iota(ids.begin(), ids.end(), static_cast<Index>(first));
    return rows.select(ids);
  }
  const auto values = all.doubles.subspan(first * all.columns, count * all.columns);
  return Rows::view(values, all.columns, all.owner);
}

}  // namespace

void put_cell_tree(const CellTree& tree, const std::string& prefix, Sections& sections) {
  put_rows(tree.normals, prefix + ".normals", sections);
  sections[prefix + ".thresholds"] = tree.thresholds;
  sections[prefix + ".children"] = tree.children;
}

CellTree get_cell_tree(const Sections& sections, const std::string& prefix) {
  CellTree tree;
  tree.normals = get_rows(sections, prefix + ".normals");
  tree.thresholds = section<Doubles>(sections, prefix + ".thresholds");
  tree.children = section<Ints>(sections, prefix + ".children");
  check_shape(tree);
  return tree;
}

void put_expansions(std::span<const Expansion> all, const std::string& prefix, Sections& sections) {
  std::vector<Rows> centres;
  Ints counts, runs;
  Doubles coefficients, offsets;
  const auto number = [](std::size_t value) { return static_cast<std::int32_t>(value); };
  for (const Expansion& expansion : all) {
    const KernelSums& sums = expansion.evaluator().sums();
    centres.push_back(sums.centres);
    counts.insert(counts.end(), {number(sums.centres.size()), number(sums.runs.size())});
    for (const auto& [function, first, values] : sums.runs) {
      runs.insert(runs.end(), {number(function), number(first), number(values.size())});
      coefficients.insert(coefficients.end(), values.begin(), values.end());
    }
    append(sums.offsets, offsets);
  }
  put_rows(concatenate(centres), prefix + ".centres", sections);
  sections[prefix + ".counts"] = std::move(counts);
  sections[prefix + ".runs"] = std::move(runs);
  sections[prefix + ".coefficients"] = std::move(coefficients);
  sections[prefix + ".offsets"] = std::move(offsets);
}

std::vector<Expansion> get_expansions(const Sections& sections, const std::string& prefix,
                                      const Kernel& kernel) {
  const Rows centres = get_rows(sections, prefix + ".centres");
  const auto& counts = section<Ints>(sections, prefix + ".counts");
  const auto& runs = section<Ints>(sections, prefix + ".runs");
  const auto coefficients =
      std::make_shared<const Doubles>(finite_section(sections, prefix + ".coefficients"));
  const Doubles& offsets = finite_section(sections, prefix + ".offsets");
  if (counts.empty() || counts.size() % 2 != 0) throw_missing_section(prefix + ".counts");
  const std::size_t functions = offsets.size() / (counts.size() / 2);
  Remainder centres_left(centres.size(), prefix + ".counts");
  Remainder runs_left(runs.size(), prefix + ".runs");
  Remainder coefficients_left(coefficients->size(), prefix + ".coefficients");
  Remainder offsets_left(offsets.size(), prefix + ".offsets");
  std::vector<Expansion> all;
  for (std::size_t k = 0; k < counts.size(); k += 2) {
    const std::size_t count = counts[k];
    KernelSums sums = {kernel, adjacent_rows(centres, centres_left.take(count), count), {}, {}};
    const auto own = std::span(offsets).subspan(offsets_left.take(functions), functions);
    sums.offsets.assign(own.begin(), own.end());
    // The runs must be in order and apart, as the bounds on a prediction's error assume.
    std::pair<std::size_t, std::size_t> earliest = {0, 0};
    for (std::int32_t r = 0; r < counts[k + 1]; ++r) {
      const std::int32_t* run = &runs[runs_left.take(3)];
      const std::size_t function = run[0], first = run[1], size = run[2];
      if (function >= functions || first > count || size > count - first ||
          std::pair(function, first) < earliest) {
        throw_missing_section(prefix + ".runs");
      }
      earliest = {function, first + size};
      sums.runs.push_back(
          {function, first, std::span(*coefficients).subspan(coefficients_left.take(size), size)});
    }
    all.emplace_back(std::move(sums), coefficients);
  }
  for (const Remainder* left : {&centres_left, &runs_left, &coefficients_left, &offsets_left}) {
    left->expect_end();
  }
  return all;
}

void put_cells(const Expansion& expansion, const std::string& prefix, Sections& sections) {
  const CellSums& sums = *expansion.evaluator().sums().cells;
  put_cell_tree(sums.tree, prefix + ".tree", sections);
  put_expansions(sums.cells, prefix + ".cells", sections);
  sections[prefix + ".offsets"] = expansion.offsets();
}

Expansion get_cells(const Sections& sections, const std::string& prefix, const Kernel& kernel) {
  CellSums sums = {get_cell_tree(sections, prefix + ".tree"), {}};
  sums.cells = get_expansions(sections, prefix + ".cells", kernel);
  return join_cells(std::move(sums), section<Doubles>(sections, prefix + ".offsets"));
}

}  // namespace gramian
