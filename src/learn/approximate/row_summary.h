#ifndef GRAMIAN_LEARN_APPROXIMATE_ROW_SUMMARY_H
#define GRAMIAN_LEARN_APPROXIMATE_ROW_SUMMARY_H

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "learn/approximate/problem.h"

namespace gramian {

/// Chooses rows without a list of them. Each row has a fixed random number in [0, 1), its draw,
/// which depends on the seed and on its place in the whole data set. So every part of the data set
/// can apply a filter by itself.
struct RowFilter {
  struct Window {
    double from = 0;
    double to = 1;
  };

  /// The draws to take, for each class or for the one group of all rows. With none, all are taken.
  std::vector<Window> windows = {};
  /// Takes the rows outside the windows instead. Rows inside a window are a sample, whose weights
  /// are scaled up to stand for all rows. Those outside keep their weights.
  bool is_inverted = false;

  [[nodiscard]] bool takes(std::size_t group, double draw) const {
    if (windows.empty()) return true;
    return (draw >= windows[group].from && draw < windows[group].to) != is_inverted;
  }
  [[nodiscard]] double weight_factor(std::size_t group) const {
    return windows.empty() || is_inverted ? 1 : 1 / (windows[group].to - windows[group].from);
  }
  [[nodiscard]] RowFilter others() const { return {windows, !is_inverted}; }
};

/// What is known of a data set after one look at each row. Rows of weight zero do not count.
struct RowSummary {
  struct Group {
    std::int64_t rows = 0;
    double weight = 0;  ///< It includes the weight of the class.
  };

  /// By label. Without classes there is one group, under the label 0.
  std::map<double, Group> groups = {};
  std::vector<double> target_sums = {};     ///< Weighted, for each column of numeric targets.
  std::vector<double> target_squares = {};  ///< The weighted sums of their squares.
  /// The labels that have a class weight, and occur on a row that does not count.
  std::set<double> weightless_labels = {};

  /// Throws InputError once there are too many classes.
  void add(const RowSummary& other);

  [[nodiscard]] double rows() const;
  [[nodiscard]] double weight() const;
  [[nodiscard]] std::vector<double> group_weights() const;

  /// About `size` rows. A rare class gets more than its share, so that it has `least_per_group`
  /// rows if it can. No group gives more than `most_share` of its rows.
  [[nodiscard]] RowFilter sample(double size, double least_per_group = 0,
                                 double most_share = 1) const;
};

/// Throws InputError if an approximate model cannot have so many classes.
void check_class_count(std::size_t classes);

}  // namespace gramian

#endif
