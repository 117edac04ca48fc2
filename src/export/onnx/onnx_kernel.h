#ifndef GRAMIAN_EXPORT_ONNX_ONNX_KERNEL_H
#define GRAMIAN_EXPORT_ONNX_ONNX_KERNEL_H

#include "export/onnx/onnx_graph.h"
#include "export/portable_sums.h"

namespace gramian {

/// Which centres a part of the graph takes: those from `first` up to `end`, each a list of one.
struct CentreRange {
  Tensor first;
  Tensor end;
};

/// The kernel against a range of the centres, or all of them.
class OnnxKernel {
 public:
  /// Adds the constants to `graph`. The kernel can then be used in it, or in a body within it.
  OnnxKernel(const PortableSums& sums, const std::optional<CentreRange>& range, OnnxGraph& graph);

  /// The most numbers that a tensor holds for each row.
  [[nodiscard]] std::size_t numbers_per_row() const;

  /// A column for each centre.
  Tensor operator()(const Tensor& x, OnnxGraph& graph) const;

 private:
  /// The constants of one measure.
  struct Centres {
    Tensor values = {};
    /// For a squared distance by products: the point that rows are measured from, and each centre's
    /// squared distance from it.
    Tensor origin = {};
    Tensor squares = {};
  };

  Tensor in_range(const Tensor& by_centre, OnnxGraph& graph) const;
  Centres dense_constants(const PortableMeasure& measure, std::span<const double> centres,
                          std::span<const double> origin, OnnxGraph& graph) const;
  void add_sparse_constants(OnnxGraph& graph);
  Tensor dense_measure(std::size_t number, const Tensor& x, OnnxGraph& graph) const;
  Tensor sparse_measure(const PortableMeasure& measure, const Tensor& x, OnnxGraph& graph) const;

  const PortableSums& sums_;
  std::optional<CentreRange> range_;
  bool is_sparse_ = false;
  bool expands_distances_ = false;
  std::vector<Centres> centres_;  ///< For each measure.
  // For sparse centres, as in SparseArrays.
  Tensor entry_starts_;
  Tensor entry_columns_;
  Tensor entry_values_;
};

}  // namespace gramian

#endif
