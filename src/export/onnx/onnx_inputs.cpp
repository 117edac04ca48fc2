#include <algorithm>
#include <cmath>
#include <numbers>

#include "export/onnx/onnx_parts.h"

namespace gramian {
namespace {

/// Equal takes strings from this opset on.
constexpr std::int64_t opset_for_categories = 19;

/// Collects features in any order, and then puts them in their places.
class OnnxEncoder {
 public:
  OnnxEncoder(const PortableInputs& inputs, OnnxType number_type, OnnxGraph& graph)
      : inputs_(inputs), graph_(graph) {
    if (inputs.columns.empty()) {
      const Tensor all =
          graph.input("features", number_type, Shape{any_rows, as_int64(inputs.count)});
      numbers_ = graph.cast(all, OnnxType::float64);
      return;
    }
    // The inputs come first, so that no name that is made up can take a column's.
    const auto type_of = [number_type](const InputColumn& column) {
      if (column.type == ColumnType::category) return OnnxType::text;
      return column.needs_double ? OnnxType::float64 : number_type;
    };
    for (const InputColumn& column : inputs.columns) {
      columns_.push_back(graph.input(column.name, type_of(column), Shape{any_rows, 1}));
    }
    Tensors numbers;
    for (std::size_t k = 0; k < columns_.size(); ++k) {
      const InputColumn& column = inputs.columns[k];
      places_.push_back(as_int64(numbers.size()));
      if (column.type == ColumnType::category) continue;
      numbers.push_back(
          without_missing_numbers(column, graph.cast(columns_[k], OnnxType::float64)));
    }
    if (!numbers.empty()) numbers_ = graph.concat(numbers, 1);
  }

  Tensor features(std::size_t count) {
    if (!inputs_.is_encoded) return numbers_;
    if (!inputs_.numbers.empty()) add_scaled_numbers();
    if (!inputs_.cycles.empty()) add_cycles();
    if (!inputs_.missing_flags.empty()) {
      const Tensor is_missing = graph_.op("IsNaN", {values_for(inputs_.missing_flags)});
      add(graph_.cast(is_missing, OnnxType::float64), inputs_.missing_flags);
    }
    if (!inputs_.unit_vector.empty()) add_unit_vector();
    for (const OneHot& one_hot : inputs_.one_hots) add_one_hot(one_hot);
    std::vector<std::int64_t> places(count, std::ssize(features_));
    for (std::size_t k = 0; k < features_.size(); ++k) places[features_[k]] = as_int64(k);
    const Tensor all = graph_.with_zero_column(graph_.concat(parts_, 1));
    return graph_.gather(all, graph_.integers(places), 1);
  }

 private:
  Tensor without_missing_numbers(const InputColumn& column, Tensor values) {
    for (const double number : column.missing_numbers) {
      // The number is recognised whether or not it has passed through a float.
      const Tensor as_float = graph_.number(static_cast<float>(number));
      const Tensor is_missing =
          graph_.op("Or", {graph_.op("Equal", {values, graph_.number(number)}),
                           graph_.op("Equal", {values, as_float})});
      values = graph_.op("Where", {is_missing, graph_.number(std::nan("")), values});
    }
    return values;
  }

  /// A column for each item.
  template <class Item>
  Tensor values_for(const std::vector<Item>& items) {
    std::vector<std::int64_t> places;
    places.reserve(items.size());
    for (const Item& item : items) {
      places.push_back(places_.empty() ? as_int64(item.input) : places_[item.input]);
    }
    return graph_.gather(numbers_, graph_.integers(places), 1);
  }

  template <class Item>
  Tensor each(const std::vector<Item>& items, double Item::*member) {
    std::vector<double> values;
    values.reserve(items.size());
    for (const Item& item : items) values.push_back(item.*member);
    return graph_.numbers(values);
  }

  template <class Item>
  void add(const Tensor& part, const std::vector<Item>& items, std::size_t offset = 0) {
    parts_.push_back(part);
    for (const Item& item : items) features_.push_back(item.feature + offset);
  }

  void add_scaled_numbers() {
    const std::vector<ScaledNumber>& items = inputs_.numbers;
    const Tensor given = values_for(items);
    const Tensor filled =
        graph_.op("Where", {graph_.op("IsNaN", {given}), each(items, &ScaledNumber::fill), given});
    const Tensor centred = graph_.op("Sub", {filled, each(items, &ScaledNumber::centre)});
    const Tensor scaled = graph_.op("Div", {centred, each(items, &ScaledNumber::scale)});
    add(graph_.op("Clip", {scaled, graph_.number(-largest_encoded_number),
                           graph_.number(largest_encoded_number)}),
        items);
  }

  void add_cycles() {
    const Tensor days = values_for(inputs_.cycles);
    const Tensor turns = graph_.op("Div", {days, each(inputs_.cycles, &DateCycle::period)});
    const Tensor is_missing = graph_.op("IsNaN", {days});
    // The cosine is a shifted sine, since older runtimes have no Cos for doubles.
    for (const std::size_t offset : {0, 1}) {
      const Tensor angle =
          graph_.affine(turns, 2 * std::numbers::pi, offset == 0 ? std::numbers::pi / 2 : 0);
      add(graph_.op("Where", {is_missing, graph_.number(0), graph_.op("Sin", {angle})}),
          inputs_.cycles, offset);
    }
  }

  void add_unit_vector() {
    const Tensor values = values_for(inputs_.unit_vector);
    const Tensor length =
        graph_.op("Sqrt", {graph_.sum(graph_.op("Mul", {values, values}), 1, true)});
    const Tensor divisor =
        graph_.op("Add", {length, graph_.indicator("Equal", length, graph_.number(0))});
    add(graph_.op("Div", {values, divisor}), inputs_.unit_vector);
  }

  void add_one_hot(const OneHot& one_hot) {
    const std::vector<std::string>& categories = inputs_.columns[one_hot.input].categories;
    graph_.require_opset(opset_for_categories);
    Tensor part = graph_.indicator("Equal", columns_[one_hot.input], graph_.texts(categories));
    if (one_hot.unseen > 0) {
      const Tensor if_unseen =
          graph_.affine(graph_.sum(part, 1, true), -one_hot.unseen, one_hot.unseen);
      part = graph_.op("Add", {part, if_unseen});
    }
    parts_.push_back(part);
    for (std::size_t k = 0; k < categories.size(); ++k) features_.push_back(one_hot.feature + k);
  }

  const PortableInputs& inputs_;
  OnnxGraph& graph_;
  Tensors columns_;
  Tensor numbers_;                    ///< All inputs but the categories, side by side.
  std::vector<std::int64_t> places_;  ///< Of each named column among those.
  Tensors parts_;
  std::vector<std::size_t> features_;  ///< What each column of the parts is.
};

/// Warp::pull_in(). The inverse of sinh is spelled out, since runtimes have no Asinh for doubles.
Tensor pulled_in(const std::vector<Warp>& warps, const Tensor& x, OnnxGraph& graph) {
  std::vector<double> centres;
  std::vector<double> widths;
  for (const Warp& warp : warps) {
    centres.push_back(warp.centre);
    widths.push_back(2 * warp.scale);
  }
  const Tensor t =
      graph.op("Div", {graph.op("Sub", {x, graph.numbers(centres)}), graph.numbers(widths)});
  const Tensor root = graph.op("Sqrt", {graph.affine(graph.op("Mul", {t, t}), 1, 1)});
  const Tensor size = graph.op("Log", {graph.op("Add", {graph.op("Abs", {t}), root})});
  return graph.affine(graph.op("Mul", {graph.op("Sign", {t}), size}), 2);
}

/// A warp is the line of its first segment, plus a hinge at each later knot.
Tensor warped(const std::vector<Warp>& warps, const Tensor& x, OnnxGraph& graph) {
  std::size_t most_knots = 0;
  std::vector<double> is_plain;
  std::vector<double> first_heights;
  for (const Warp& warp : warps) {
    most_knots = std::max(most_knots, warp.knots.size());
    is_plain.push_back(warp.knots.empty() ? 1 : 0);
    first_heights.push_back(warp.knots.empty() ? 0 : warp.heights[0]);
  }
  const Tensor pulled = pulled_in(warps, x, graph);
  Tensor total = graph.op(
      "Add", {graph.op("Mul", {x, graph.numbers(is_plain)}), graph.numbers(first_heights)});
  for (std::size_t k = 0; k + 1 < most_knots; ++k) {
    std::vector<double> knots(warps.size());
    std::vector<double> bends(warps.size());
    for (std::size_t j = 0; j < warps.size(); ++j) {
      const Warp& warp = warps[j];
      if (k + 1 >= warp.knots.size()) continue;
      const auto slope = [&warp](std::size_t s) {
        return (warp.heights[s + 1] - warp.heights[s]) / (warp.knots[s + 1] - warp.knots[s]);
      };
      knots[j] = warp.knots[k];
      bends[j] = k == 0 ? slope(0) : slope(k) - slope(k - 1);
    }
    Tensor beyond = graph.op("Sub", {pulled, graph.numbers(knots)});
    if (k > 0) beyond = graph.op("Max", {beyond, graph.number(0)});
    total = graph.op("Add", {total, graph.op("Mul", {beyond, graph.numbers(bends)})});
  }
  return total;
}

}  // namespace

Tensor add_onnx_inputs(const PortableModel& model, OnnxType number_type, OnnxGraph& graph) {
  const Tensor x = OnnxEncoder(model.inputs, number_type, graph).features(model.sums.features);
  return model.inputs.warps.empty() ? x : warped(model.inputs.warps, x, graph);
}

}  // namespace gramian
