#include "learn/approximate/cell_rows.h"

#include <utility>

#include "base/buffer.h"
#include "data/arrays.h"

namespace gramian {
namespace {

constexpr std::size_t rows_per_routing_task = 16384;

/// Takes rows down a tree, but only along the branches that lead to a selected cell.
class Router {
 public:
  Router(const DataPart& part, const CellSelection& selection, bool overlaps)
      : part_(part),
        selection_(selection),
        tree_(selection.layout.tree),
        overlaps_(overlaps),
        places_(2 * tree_.splits() + 1, unwanted) {
    for (std::size_t k = 0; k < selection.cells.size(); ++k) {
      places_[tree_.splits() + selection.cells[k]] = static_cast<Index>(k);
    }
    for (std::size_t split = tree_.splits(); split-- > 0;) {
      places_[split] =
          std::max(places_[tree_.children[2 * split]], places_[tree_.children[2 * split + 1]]);
    }
  }

  /// A row, and the place of its cell among the selected ones.
  using Arrivals = std::vector<std::pair<Index, Index>>;

  /// In the order of the rows, in several lists.
  [[nodiscard]] std::vector<Arrivals> route(const Runtime& runtime) const {
    std::vector<Arrivals> found(divide_up(part_.size(), rows_per_routing_task));
    runtime.for_ranges(part_.size(), rows_per_routing_task,
                       [&](std::size_t begin, std::size_t end) {
                         runtime.check_stop();
                         for (const Index row : part_.taken(selection_.filter, begin, end)) {
                           descend(row, 0, found[begin / rows_per_routing_task]);
                         }
                       });
    return found;
  }

 private:
  static constexpr Index unwanted = -1;

  void descend(Index row, std::size_t node, Arrivals& arrivals) const {
    if (places_[node] == unwanted) return;
    if (node >= tree_.splits()) {
      arrivals.emplace_back(row, places_[node]);
      return;
    }
    const double product = normal_product(tree_.normals, node, part_.rows(), row);
    const bool is_above = product > tree_.thresholds[node];
    const CellLayout& layout = selection_.layout;
    if (!is_above || (overlaps_ && product < layout.upper_ends[node])) {
      descend(row, tree_.children[2 * node], arrivals);
    }
    if (is_above || (overlaps_ && product > layout.lower_ends[node])) {
      descend(row, tree_.children[2 * node + 1], arrivals);
    }
  }

  const DataPart& part_;
  const CellSelection& selection_;
  const CellTree& tree_;
  bool overlaps_;
  /// For a cell, its place among the selected ones. A split is unwanted if all its cells are.
  std::vector<Index> places_;
};

}  // namespace

std::vector<std::vector<Index>> training_rows_by_cell(const DataPart& part,
                                                      const CellSelection& selection,
                                                      const Runtime& runtime) {
  std::vector<std::vector<Index>> by_cell(selection.cells.size());
  for (const Router::Arrivals& arrivals : Router(part, selection, true).route(runtime)) {
    for (const auto& [row, place] : arrivals) by_cell[place].push_back(row);
  }
  return by_cell;
}

Dataset rows_within_cells(const DataPart& part, const CellSelection& selection,
                          const Runtime& runtime) {
  std::vector<Index> ids;
  for (const Router::Arrivals& arrivals : Router(part, selection, false).route(runtime)) {
    for (const auto& [row, place] : arrivals) ids.push_back(row);
  }
  return part.copy(ids, selection.filter);
}

}  // namespace gramian
