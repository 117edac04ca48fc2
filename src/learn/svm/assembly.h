#ifndef GRAMIAN_LEARN_SVM_ASSEMBLY_H
#define GRAMIAN_LEARN_SVM_ASSEMBLY_H

#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "evaluate/calibration.h"
#include "learn/svm/coefficient_table.h"
#include "learn/training_set.h"
#include "model/model_shape.h"
#include "solver/solver.h"

namespace gramian {

/// The decision functions of a model on some counted rows: one for each pair of the classes found
/// among them, or the only one.
struct SvmLayout {
  SvmLayout(const CheckedData& set, std::span<const Index> rows);

  [[nodiscard]] std::size_t rows_of(Index function) const {
    return groups[pairs[function].first].size() + groups[pairs[function].second].size();
  }
  /// In this order, no thread or worker is left with a large one at the end.
  [[nodiscard]] std::vector<Index> largest_first() const;

  std::vector<double> classes;
  std::vector<std::vector<Index>> groups;
  std::vector<ClassPair> pairs;
};

/// What a model needs of a SubproblemFit.
struct FittedFunction {
  std::vector<Index> support;  ///< Those of a pair's first class come first.
  std::vector<double> coefficients;
  double rho = 0;
  FitReport report;
  Outcome outcome;
  Sigmoid sigmoid;
  bool calibrated_in_sample = false;
  std::vector<double> density_marks;
};

/// Puts a model together from its functions as they are fitted. There may be millions of them, so
/// each is written straight into the model and is not kept.
class SvmAssembler {
 public:
  /// The arguments must outlive this.
  SvmAssembler(const CheckedData& set, const SvmLayout& layout, const Kernel& kernel,
               const Options& options);

  /// May be called from several threads at once. The order of the calls changes nothing.
  void add(std::size_t function, const FittedFunction& fitted);

  /// Requires a function for each of the layout's pairs. The result has the support vectors'
  /// indices, but no copy of them.
  ModelData finish();

 private:
  struct Shortfall {
    std::size_t function;
    double gap;
    Outcome outcome;
  };

  [[nodiscard]] bool classifier() const { return is_classifier(options_.formulation); }
  void note_faults(std::size_t function, const FittedFunction& fitted);
  void add_warnings();
  [[nodiscard]] std::string name_of_class(std::size_t place) const;
  [[nodiscard]] std::optional<std::string> pairs_without_margin();
  [[nodiscard]] std::string describe(const Shortfall& shortfall) const;

  const CheckedData& set_;
  const SvmLayout& layout_;
  const Options& options_;
  ModelData model_;
  CoefficientTable coefficients_;

  std::mutex faults_mutex_;  ///< Guards the members below.
  std::optional<Shortfall> worst_;
  std::vector<std::size_t> without_margin_;
  bool calibrated_in_sample_ = false;
};

/// What an SvmAssembler makes of a function for each of the layout's pairs.
ModelData assemble_svm(const CheckedData& set, const SvmLayout& layout, const Kernel& kernel,
                       const Options& options, std::span<const FittedFunction> functions);

/// Adds the support vectors, and the warnings about the data.
Model complete_svm(ModelData model, const CheckedData& set, Rows support_vectors);

}  // namespace gramian

#endif
