#include "compress/kernel_tile.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/row_storage.h"
#include "gram/cpu/tile_ops.h"
#include "linalg/product.h"

namespace gramian {
namespace {

/// The loops for L1 distances work on so many rows at once, which stay in registers.
constexpr Eigen::Index strip_rows = 16;
using RowStrip = Eigen::Array<float, strip_rows, 1>;

/// The place of a distance's factor in a Narrowing.
Eigen::Index narrowing_place(MeasureKind kind) { return kind == MeasureKind::l1_distance ? 1 : 0; }

void write_l1_distances(const Eigen::MatrixXf& rows, const Eigen::MatrixXf& centres,
                        KernelTile::Tile out) {
  for (Eigen::Index first = 0; first < KernelBatch::size; first += strip_rows) {
    for (Eigen::Index c = 0; c < centres.cols(); ++c) {
      RowStrip sums = RowStrip::Zero();
      for (Eigen::Index j = 0; j < centres.rows(); ++j)
        sums += (RowStrip::Map(&rows(first, j)) - centres(j, c)).abs();
      out.col(c).segment<strip_rows>(first) = sums;
    }
  }
}

Eigen::MatrixXf l1_slopes(const Eigen::MatrixXf& rows, const Eigen::MatrixXf& centres,
                          const KernelTile::Tile& slopes) {
  Eigen::MatrixXf result(centres.rows(), centres.cols());
  for (Eigen::Index j = 0; j < centres.rows(); ++j) {
    const auto feature = rows.col(j).head<KernelBatch::size>().array();
    for (Eigen::Index c = 0; c < centres.cols(); ++c) {
      // This is the sign of the difference, in a form that is vectorised.
      const auto signs = ((centres(j, c) - feature) * 1e20F).max(-1.0F).min(1.0F);
      result(j, c) = (slopes.col(c).head<KernelBatch::size>() * signs).sum();
    }
  }
  return result;
}

}  // namespace

bool has_slopes(const Kernel& kernel) {
  return std::ranges::all_of(compile(kernel).measures, [](const MeasureSpec& measure) {
    return measure.kind == MeasureKind::dot || measure.kind == MeasureKind::squared_distance ||
           measure.kind == MeasureKind::l1_distance;
  });
}

Kernel narrowed_kernel(const Kernel& kernel, const Narrowing& narrowing) {
  const double squared = std::exp(narrowing[narrowing_place(MeasureKind::squared_distance)]);
  const double l1 = std::exp(narrowing[narrowing_place(MeasureKind::l1_distance)]);
  return rewrite(kernel, [&](KernelNode& node) {
    if (node.op == KernelOp::rbf) node.parameters = {squared * node.value("gamma"), std::nullopt};
    if (node.op == KernelOp::laplacian) node.parameters = {l1 * node.value("gamma")};
    if (node.op == KernelOp::matern)
      node.parameters = {node.value("length_scale") / std::sqrt(squared), node.value("nu")};
  });
}

KernelBatch::KernelBatch(const Kernel& kernel, const Eigen::RowVectorXf& origin) {
  const TileProgram program = compile(kernel);
  for (const MeasureSpec& measure : program.measures) {
    View& view = views_.emplace_back();
    view.kind = measure.kind;
    const std::vector<Index> columns =
        measure.columns.value_or(all_indices(static_cast<std::size_t>(origin.size())));
    std::vector<float> weights;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      // Sparse rows may end before a column that the kernel names. It is zero in all of them.
      if (columns[k] >= origin.size()) continue;
      view.columns.push_back(columns[k]);
      weights.push_back(measure.weights.empty() ? 1 : static_cast<float>(measure.weights[k]));
    }
    view.weights = Eigen::RowVectorXf::Map(weights.data(), std::ssize(weights));
    view.shifts = origin(view.columns);
    if (view.kind != MeasureKind::dot) view.shifts.setZero();
  }
  std::vector<std::size_t> value_in(program.registers);
  std::iota(value_in.begin(), value_in.end(), 0);
  for (Step step : program.steps) {
    const std::size_t made = views_.size() + steps_.size();
    // A constant reads nothing, and may name a register that holds nothing yet.
    const bool reads = step.kind != StepKind::constant;
    step.x = reads ? value_in[step.x] : made;
    step.y = reads ? value_in[step.y] : made;
    step.out = value_in[step.out] = made;
    steps_.push_back(step);
  }
  result_ = value_in[program.result];
}

void KernelBatch::set_rows(const RowMajorFloats& rows, const Narrowing& narrowing) {
  for (View& view : views_) {
    const bool is_squared = view.kind == MeasureKind::squared_distance;
    view.factors = view.weights;
    if (is_distance(view.kind)) view.factors *= std::exp(narrowing[narrowing_place(view.kind)]);
    if (is_squared) view.factors = view.factors.cwiseSqrt();
    const Eigen::Index features = view.factors.size();
    view.by_row.resize(size, features + (is_squared ? 2 : 0));
    for (Eigen::Index row = 0; row < size; ++row) {
      auto seen = view.by_row.row(row).head(features);
      for (Eigen::Index j = 0; j < features; ++j)
        seen[j] = (rows(row, view.columns[j]) + view.shifts[j]) * view.factors[j];
      if (is_squared) view.by_row.row(row).tail<2>() << 1, seen.squaredNorm();
    }
    view.by_feature = view.by_row;
  }
}

KernelTile::KernelTile(const KernelBatch& batch, Eigen::Index centres)
    : batch_(&batch),
      centres_(centres),
      values_((batch.views_.size() + batch.steps_.size()) *
              static_cast<std::size_t>(KernelBatch::size * centres)),
      slopes_(values_.size()),
      seen_centres_(batch.views_.size()) {}

KernelTile::Tile KernelTile::tile(const Buffer<float>& all, std::size_t value) const {
  return {&all[value * static_cast<std::size_t>(KernelBatch::size * centres_)], KernelBatch::size,
          centres_};
}

void KernelTile::measure(std::size_t which, const Eigen::MatrixXf& centres) {
  const KernelBatch::View& view = batch_->views_[which];
  const Eigen::Index features = view.factors.size();
  Eigen::MatrixXf& seen = seen_centres_[which];
  seen.resize(view.by_row.cols(), centres_);
  for (Eigen::Index c = 0; c < centres_; ++c) {
    auto own = seen.col(c).head(features);
    for (Eigen::Index j = 0; j < features; ++j)
      own[j] = (centres(view.columns[j], c) + view.shifts[j]) * view.factors[j];
    if (view.kind != MeasureKind::squared_distance) continue;
    seen.col(c).tail<2>() << own.squaredNorm(), 1;
    own *= -2;
  }
  Tile out = tile(values_, which);
  if (view.kind == MeasureKind::l1_distance) return write_l1_distances(view.by_feature, seen, out);
  out.setZero();
  add_product(view_of(out), 1.0F, view_of(view.by_feature), view_of(seen));
  if (view.kind == MeasureKind::squared_distance) out = out.max(0.0F);
}

KernelTile::Tile KernelTile::evaluate(const Eigen::MatrixXf& centres) {
  for (std::size_t which = 0; which < seen_centres_.size(); ++which) measure(which, centres);
  for (const Step& step : batch_->steps_) {
    tile_ops<float>().apply(step, tile(values_, step.x).data(), tile(values_, step.y).data(),
                            tile(values_, step.out).data(),
                            static_cast<std::size_t>(KernelBatch::size * centres_));
  }
  return values();
}

void KernelTile::step_back(const Step& step, std::vector<char>& has_slopes) const {
  const Tile x = tile(values_, step.x);
  const Tile out = tile(values_, step.out);
  const Tile above = tile(slopes_, step.out);
  const auto a = static_cast<float>(step.a);
  const auto pass_to = [&](std::size_t value, const auto& derivative) {
    if (std::exchange(has_slopes[value], 1) != 0) {
      tile(slopes_, value) += above * derivative;
    } else {
      tile(slopes_, value) = above * derivative;
    }
  };
  // The step's own value is not needed again, so its place takes the derivative.
  const auto pass_image = [&](const Step& derivative, float factor) {
    tile_ops<float>().apply(derivative, x.data(), x.data(), tile(values_, step.out).data(),
                            static_cast<std::size_t>(x.size()));
    pass_to(step.x, factor * out);
  };
  switch (step.kind) {
    case StepKind::constant:
      return;
    case StepKind::power:
      if (step.degree == 1) return pass_to(step.x, a);
      return pass_image({.a = step.a, .b = step.b, .degree = std::max(step.degree, 1U) - 1},
                        a * static_cast<float>(step.degree));
    case StepKind::decay:
      return pass_to(step.x, -a * out);
    case StepKind::exp:
      return pass_to(step.x, out);
    case StepKind::matern:
      // The kernel of order 1/2 has a cusp at zero, whose slope is cut off.
      if (step.degree == 0) return pass_to(step.x, -a / 2 * out / (a * x).sqrt().max(1e-2F));
      return pass_image({.kind = StepKind::matern, .a = step.a, .degree = step.degree - 1},
                        -a / (step.degree == 1 ? 2.0F : 6.0F));
    case StepKind::tanh:
      return pass_to(step.x, a * (1 - out.square()));
    case StepKind::add:
      pass_to(step.x, a);
      return pass_to(step.y, 1.0F);
    case StepKind::multiply:
    case StepKind::rescale:
      pass_to(step.x, tile(values_, step.y));
      return pass_to(step.y, x);
  }
}

/// The slopes in the centres as the measure sees them, before any doubling.
Eigen::MatrixXf KernelTile::measure_back(std::size_t which) const {
  const KernelBatch::View& view = batch_->views_[which];
  const Eigen::MatrixXf& seen = seen_centres_[which];
  const Tile above = tile(slopes_, which);
  if (view.kind == MeasureKind::l1_distance) return l1_slopes(view.by_feature, seen, above);
  Eigen::MatrixXf sums = Eigen::MatrixXf::Zero(seen.rows(), centres_);
  add_product(view_of(sums), 1.0F, view_of(view.by_row).transposed(), view_of(above));
  if (view.kind == MeasureKind::dot) return sums;
  // The slope of |x - z|² in z is 2z - 2x, and the row after the features has the sums of `above`.
  const Eigen::Index features = view.factors.size();
  return -(seen.topRows(features) * sums.row(features).asDiagonal()) - 2 * sums.topRows(features);
}

Narrowing KernelTile::differentiate(Eigen::MatrixXf& centre_slopes) {
  const std::vector<Step>& steps = batch_->steps_;
  std::vector<char> has_slopes(seen_centres_.size() + steps.size());
  has_slopes[batch_->result_] = 1;
  for (std::size_t k = steps.size(); k-- > 0;) {
    if (has_slopes[steps[k].out] != 0) step_back(steps[k], has_slopes);
  }
  centre_slopes.setZero();
  Narrowing narrowing_slopes = Narrowing::Zero();
  for (std::size_t which = 0; which < seen_centres_.size(); ++which) {
    if (has_slopes[which] == 0) continue;
    const KernelBatch::View& view = batch_->views_[which];
    if (is_distance(view.kind)) {
      narrowing_slopes[narrowing_place(view.kind)] +=
          (tile(slopes_, which) * tile(values_, which)).sum();
    }
    const Eigen::MatrixXf seen = measure_back(which);
    for (Eigen::Index c = 0; c < centres_; ++c) {
      for (Eigen::Index j = 0; j < seen.rows(); ++j)
        centre_slopes(view.columns[j], c) += view.factors[j] * seen(j, c);
    }
  }
  return narrowing_slopes;
}

}  // namespace gramian
