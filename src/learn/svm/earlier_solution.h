#ifndef GRAMIAN_LEARN_SVM_EARLIER_SOLUTION_H
#define GRAMIAN_LEARN_SVM_EARLIER_SOLUTION_H

#include <cstddef>
#include <vector>

#include "learn/svm/formulations.h"
#include "learn/training_set.h"
#include "model/model_shape.h"

namespace gramian {

/// Marks a support vector that is not among the rows, or a class that the earlier model lacks.
inline constexpr Index not_found = -1;

/// For each of the model's support vectors, a counted row of the set that equals it, or not_found.
std::vector<Index> find_support_vectors(const ModelData& model, const CheckedData& set,
                                        const Options& options, const Runtime& runtime);

/// Turns the coefficients of an earlier model into starts for the subproblems of a new one. A start
/// affects only the time of a fit, so none of the guesses that are made here has to be right.
class EarlierSolution {
 public:
  /// `rows` has the counted row that inherits each support vector's coefficients, or not_found. The
  /// model's own copy of the vectors is not read. The other arguments must outlive this.
  EarlierSolution(const ModelData& model, std::vector<Index> rows, const CheckedData& set,
                  const Options& options);

  /// It is empty if the earlier model has nothing to offer.
  [[nodiscard]] Restart start_for(ClassPair pair, const Subproblem& subproblem) const;

 private:
  void match_classes();
  /// Adds the coefficients that one class of the pair had against the other.
  void add_side(ClassPair pair, bool is_first, std::vector<double>& coefficients) const;
  /// The factor that takes these coefficients to the scale of the new problem.
  [[nodiscard]] double growth(const std::vector<double>& coefficients, const Subproblem& subproblem,
                              std::size_t earlier_function) const;

  const ModelData& model_;
  std::vector<Index> rows_;
  const CheckedData& set_;
  const Options& options_;
  double unit_;                       ///< The bound of a variable for each unit of weight.
  std::vector<std::size_t> starts_;   ///< As class_starts() of the model.
  std::vector<Index> earlier_class_;  ///< For each class of the set.
  std::vector<std::size_t> class_sizes_;
  std::vector<std::size_t> place_in_class_;  ///< For each counted row.
};

}  // namespace gramian

#endif
