#include "kernel/self_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "kernel/kmers.h"

namespace gramian {
namespace {

using Values = std::vector<double>;

template <class Term>
Values sum_over_columns(const ColumnScope& scope, const Rows& rows, std::span<const Index> ids,
                        Term term) {
  const RowStorage& storage = rows.storage();
  Values sums(ids.size());
  for (std::size_t r = 0; r < ids.size(); ++r) {
    double sum = 0;
    if (scope) {
      for (const Index column : *scope) sum += term(storage.at(ids[r], column));
    } else {
      storage.for_each_stored(ids[r], [&](std::size_t, double value) { sum += term(value); });
    }
    sums[r] = sum;
  }
  return sums;
}

Values string_values(const KernelNode& leaf, const Rows& rows, std::span<const Index> ids) {
  Values sums(ids.size());
  for (const auto& [weight, spec] : kmer_terms(leaf)) {
    for (std::size_t r = 0; r < ids.size(); ++r) {
      for (const auto& [key, count] : count_kmers(spec, rows.text(ids[r])))
        sums[r] += weight * count * count;
    }
  }
  return sums;
}

Values function_values(const KernelNode& leaf, const ColumnScope& scope, const Rows& rows,
                       std::span<const Index> ids) {
  // A larger block wastes more entries, and a smaller one takes more calls.
  const std::size_t side = std::clamp<std::size_t>(rows.size() / 16, 64, 192);
  Values values;
  for (std::size_t first = 0; first < ids.size(); first += side) {
    const Rows some =
        rows_in_scope(rows, ids.subspan(first, std::min(side, ids.size() - first)), scope);
    const Matrix block = call_function(leaf, some, some);
    for (std::size_t r = 0; r < block.rows; ++r) values.push_back(block(r, r));
  }
  return values;
}

template <class Map>
Values mapped(Values values, Map map) {
  std::transform(values.begin(), values.end(), values.begin(), map);
  return values;
}

}  // namespace

Values self_values(const Kernel& kernel, const ColumnScope& scope, const Rows& rows,
                   std::span<const Index> ids) {
  const KernelNode& node = kernel.node();
  const auto operand = [&](std::size_t k) {
    return self_values(node.operands[k], scope, rows, ids);
  };
  const auto squares = [&] {
    return sum_over_columns(scope, rows, ids, [](double x) { return x * x; });
  };
  const auto affine = [&] {
    return mapped(squares(), [a = node.value("gamma"), b = node.value("coef0")](double x) {
      return a * x + b;
    });
  };
  const auto one_unless_zero = [](double x) { return x > 0 ? x / x : 0; };
  switch (node.op) {
    case KernelOp::linear:
      return squares();
    case KernelOp::poly:
      return mapped(affine(), [d = node.value("degree")](double x) { return std::pow(x, d); });
    case KernelOp::sigmoid:
      return mapped(affine(), [](double x) { return std::tanh(x); });
    case KernelOp::cosine:
      return mapped(squares(), one_unless_zero);
    case KernelOp::intersection:
      return sum_over_columns(scope, rows, ids, [](double x) { return x; });
    case KernelOp::spectrum:
    case KernelOp::mismatch:
    case KernelOp::weighted_degree:
      return string_values(node, rows, ids);
    case KernelOp::precomputed:
      return mapped({ids.begin(), ids.end()}, [&rows](double id) {
        return rows.storage().at(static_cast<std::size_t>(id), static_cast<std::size_t>(id));
      });
    case KernelOp::function:
      return function_values(node, scope, rows, ids);
    case KernelOp::constant:
      return Values(ids.size(), node.value("value"));
    case KernelOp::sum:
    case KernelOp::product: {
      Values values = operand(0);
      for (std::size_t k = 1; k < node.operands.size(); ++k) {
        const Values next = operand(k);
        for (std::size_t r = 0; r < values.size(); ++r) {
          values[r] = node.op == KernelOp::sum ? values[r] + next[r] : values[r] * next[r];
        }
      }
      return values;
    }
    case KernelOp::scale:
      return mapped(operand(0), [w = node.value("weight")](double x) { return w * x; });
    case KernelOp::power:
      return mapped(operand(0), [d = node.value("exponent")](double x) { return std::pow(x, d); });
    case KernelOp::exp:
      return mapped(operand(0), [](double x) { return std::exp(x); });
    case KernelOp::normalize:
      return mapped(operand(0), one_unless_zero);
    case KernelOp::columns:
      return self_values(node.operands[0], narrowed(scope, node), rows, ids);
    case KernelOp::learned:
      return operand(0);
    case KernelOp::rbf:
    case KernelOp::laplacian:
    case KernelOp::matern:
    case KernelOp::chi2:
      break;
  }
  return Values(ids.size(), 1);
}

Values self_values(const Kernel& kernel, const ColumnScope& scope, const Rows& rows,
                   const Runtime& runtime) {
  const std::vector<Index> ids = all_indices(rows.size());
  Values values(ids.size());
  const std::size_t share =
      contains(kernel, KernelOp::mismatch) ? 2
      : rows.is_text()                     ? 48
                       : 192 + 500000 / (1 + rows.storage().stored_values() / (ids.size() + 1));
  runtime.for_ranges(ids.size(), share, [&](std::size_t begin, std::size_t end) {
    runtime.check_stop();
    const Values some =
        self_values(kernel, scope, rows, std::span(ids).subspan(begin, end - begin));
    std::copy(some.begin(), some.end(), &values[begin]);
  });
  return values;
}

Rows rows_in_scope(const Rows& rows, std::span<const Index> ids, const ColumnScope& scope) {
  if (!scope) return rows.select(ids);
  std::vector<std::int64_t> offsets = {0};
  std::vector<Index> indices;
  Values values;
  for (const Index row : ids) {
    for (std::size_t k = 0; k < scope->size(); ++k) {
      const double value = rows.storage().at(row, (*scope)[k]);
      if (value == 0 && rows.is_sparse()) continue;
      indices.push_back(static_cast<Index>(k));
      values.push_back(value);
    }
    offsets.push_back(static_cast<std::int64_t>(values.size()));
  }
  return rows.is_sparse() ? Rows::sparse(offsets, indices, values, scope->size())
                          : Rows::dense(values, scope->size());
}

Matrix call_function(const KernelNode& leaf, const Rows& left, const Rows& right) {
  Matrix block = (*leaf.function)(left, right);
  if (block.rows != left.size() || block.columns != right.size() ||
      block.values.size() != block.rows * block.columns) {
    throw InputError(
        fmt::format("the kernel function {} returned a block of {} by {} for {} and {} rows",
                    leaf.function_name, block.rows, block.columns, left.size(), right.size()));
  }
  if (!all_finite(block.values)) {
    throw InputError(
        fmt::format("the kernel function {} returned NaN or infinity", leaf.function_name));
  }
  return block;
}

}  // namespace gramian
