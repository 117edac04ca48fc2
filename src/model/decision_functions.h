#ifndef GRAMIAN_MODEL_DECISION_FUNCTIONS_H
#define GRAMIAN_MODEL_DECISION_FUNCTIONS_H

#include <memory>
#include <mutex>
#include <span>

#include "gram/gram.h"
#include "gramian/model.h"

namespace gramian {

/// A model's support vectors, packed once for all the rows it will ever see.
class DecisionFunctions {
 public:
  /// `model` must outlive this.
  DecisionFunctions(const ModelData& model, const Runtime& runtime);

  /// Writes a row of decision values for each row. Throws InputError if they overflow.
  void evaluate(RowSet rows, std::span<double> out, const Runtime& runtime) const;

 private:
  template <class T>
  struct Packed {
    Packed(const ModelData& model, const Gram& gram, const Runtime& runtime);
    ColumnWeights<T> weights;
    std::unique_ptr<GramColumns<T>> columns;
  };

  void try_float(const Runtime& runtime);
  const Packed<double>& in_double(const Runtime& runtime) const;

  const ModelData& model_;
  std::unique_ptr<Gram> gram_;
  /// Null unless float entries keep the decision values well within the model's tolerance.
  std::unique_ptr<Packed<float>> float_;
  mutable std::mutex double_mutex_;
  mutable std::unique_ptr<Packed<double>> double_;
};

}  // namespace gramian

#endif
