#ifndef GRAMIAN_FRONT_PICTURES_H
#define GRAMIAN_FRONT_PICTURES_H

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "gramian/table.h"

namespace gramian {

/// What a picture needs to know of a model of any kind.
struct DrawnModel {
  TableTask task = TableTask::classification;
  std::string target = {};
  std::vector<std::string> classes = {};  ///< For anomalies, "normal" and "anomaly".
  std::string description = {};           ///< Such as "SVM · C = 10 · rbf(gamma=2)".

  /// For each row, a place in `classes` or the value of a regression.
  std::function<std::vector<double>(const Rows&)> predict = {};
  /// A column for each class, of which the largest wins, or for two classes one column that is
  /// positive for the second. A regression needs none.
  std::function<Matrix(const Rows&)> decide = {};
  /// Whether `decide` gives a column for each class pair instead, positive for the pair's first.
  bool decides_by_pairs = false;
  bool has_margins = false;  ///< Whether a lead of 1 is a margin that is worth drawing.

  Rows support_vectors = {};
  /// For each of those, its class's place, or for a regression 1 above the fit and -1 below it.
  std::vector<double> support_sides = {};
  double epsilon = 0;      ///< Half the width of a regression's tube.
  double tolerance = 0;    ///< How far the solver may have left a regression from its optimum.
  bool shows_rows = true;  ///< If not, the rows only say how far the axes reach.
};

/// As draw_model(), for a model of one or two features with these names. `values` has each row's
/// class as a place, or its target, or is empty. Throws InputError if the sizes do not agree.
std::string draw_features(const DrawnModel& model, const std::vector<std::string>& names,
                          const Rows& rows, const std::vector<double>& values);

/// What to call some columns, in place of their names in the table.
using ColumnNames = std::map<std::string, std::string>;

}  // namespace gramian

#endif
