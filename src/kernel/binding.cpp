#include "kernel/binding.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "data/row_storage.h"
#include "gramian/error.h"
#include "kernel/feature_weights.h"
#include "kernel/kmers.h"

namespace gramian {
namespace {

void check_non_negative(std::string_view leaf, const Rows& rows, ColumnScope scope) {
  if (scope) std::sort(scope->begin(), scope->end());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows.storage().for_each_stored(row, [&](std::size_t column, double value) {
      if (value >= 0) return;
      if (scope && !std::binary_search(scope->begin(), scope->end(), static_cast<Index>(column)))
        return;
      throw InputError(
          fmt::format("{} is defined only on non-negative data, but row {}, column {} is {}", leaf,
                      row, column, value));
    });
  }
}

void check_strings(const Kernel& leaf, const Rows& rows, const Rows& others) {
  const bool one_length = leaf.node().op == KernelOp::weighted_degree;
  const bool dna = leaf.node().value("reverse_complement") != 0;
  const std::size_t length =
      symbols_of((others.size() > 0 && others.is_text() ? others : rows).text(0)).size();
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::string& text = rows.text(row);
    if (one_length && symbols_of(text).size() != length) {
      throw InputError(
          fmt::format("weighted_degree needs strings of one length, but row {} has {} symbols and "
                      "another has {}",
                      row, symbols_of(text).size(), length));
    }
    if (dna && std::any_of(text.begin(), text.end(), [](char c) { return complement(c) == 0; })) {
      throw InputError(
          fmt::format("{} counts reverse complements, but row {} has a symbol that is not DNA",
                      leaf.name(), row));
    }
  }
}

void check_part(const Kernel& kernel, const ColumnScope& scope, const Rows& rows,
                const Rows& others) {
  const KernelNode& node = kernel.node();
  if (node.op == KernelOp::learned) {
    throw InputError(
        "a weight written as ? is learnt in training, so this kernel has no values yet");
  }
  const ColumnScope inner = node.op == KernelOp::columns ? narrowed(scope, node) : scope;
  if (node.op == KernelOp::columns && !rows.is_sparse()) {
    const Index last = *std::max_element(inner->begin(), inner->end());
    if (static_cast<std::size_t>(last) >= rows.columns()) {
      throw InputError(
          fmt::format("columns: there is no column {} among the rows' {}", last, rows.columns()));
    }
  }
  for (const Kernel& operand : node.operands) check_part(operand, inner, rows, others);
  if (!node.operands.empty() || node.op == KernelOp::constant || node.op == KernelOp::function)
    return;
  if (is_string_leaf(node.op) != rows.is_text()) {
    throw InputError(fmt::format("{} is a kernel on {}, but the rows are {}", kernel.name(),
                                 rows.is_text() ? "numbers" : "strings",
                                 rows.is_text() ? "strings" : "numbers"));
  }
  if (rows.is_text()) check_strings(kernel, rows, others);
  // Sparse rows may end early, as LIBSVM's text does when its last features are all zero.
  const bool ends_early = !scope && rows.is_sparse() && rows.columns() < node.weights.size();
  if (!ends_early) check_weight_count(node, scope ? scope->size() : rows.columns());
  if (node.op == KernelOp::chi2 || node.op == KernelOp::intersection) {
    check_non_negative(kernel.name(), rows, scope);
  }
}

std::size_t alphabet_size(const KernelNode& leaf, const std::vector<Rows>& data_sets) {
  std::set<std::string> alphabet;
  for (const Rows& rows : data_sets) {
    for (const std::string& row : rows.storage().strings) {
      const std::string text = leaf.value("fold_case") != 0 ? folded(row) : row;
      for (const std::string_view symbol : symbols_of(text)) alphabet.emplace(symbol);
    }
  }
  for (const std::string& symbol : std::set(alphabet)) {
    if (leaf.value("reverse_complement") != 0) alphabet.emplace(1, complement(symbol[0]));
  }
  const auto is_base = [](const std::string& s) {
    return std::string_view("acgt").find(folded(s)) != std::string_view::npos;
  };
  return std::max<std::size_t>(alphabet.size(),
                               std::all_of(alphabet.begin(), alphabet.end(), is_base) ? 4 : 2);
}

Kernel name_columns(const Kernel& kernel, const std::vector<std::string>& names) {
  KernelNode node = kernel.node();
  std::vector<std::string> chosen;
  for (Column& column : node.columns) {
    if (const auto* name = std::get_if<std::string>(&column)) {
      if (std::count(names.begin(), names.end(), *name) != 1) {
        throw InputError(fmt::format("columns: there is no single column named \"{}\"", *name));
      }
      column = static_cast<Index>(std::find(names.begin(), names.end(), *name) - names.begin());
    }
    const auto position = static_cast<std::size_t>(std::get<Index>(column));
    chosen.push_back(position < names.size() ? names[position] : std::string());
  }
  for (Kernel& operand : node.operands)
    operand = name_columns(operand, chosen.empty() ? names : chosen);
  return Kernel(std::move(node));
}

}  // namespace

ColumnScope narrowed(const ColumnScope& scope, const KernelNode& node) {
  std::vector<Index> columns;
  for (const Column& column : node.columns) {
    if (const auto* name = std::get_if<std::string>(&column)) {
      throw InputError(
          fmt::format("columns: \"{}\" is a name, but the data has no column names", *name));
    }
    const Index position = std::get<Index>(column);
    if (scope && static_cast<std::size_t>(position) >= scope->size()) {
      throw InputError(
          fmt::format("columns: there is no column {} among the {} that the outer columns() chose",
                      position, scope->size()));
    }
    columns.push_back(scope ? (*scope)[position] : position);
  }
  return columns;
}

void check_domain(const Kernel& kernel, const Rows& rows, const Rows& others) {
  if (rows.size() > 0) check_part(kernel, std::nullopt, rows, others);
}

Kernel bind_to_rows(const Kernel& kernel, const std::vector<Rows>& data_sets) {
  if (!contains(kernel, KernelOp::mismatch)) return kernel;
  return rewrite(kernel, [&data_sets](KernelNode& node) {
    if (node.op != KernelOp::mismatch || node.value("alphabet") != 0) return;
    node.parameters.back() = static_cast<double>(alphabet_size(node, data_sets));
  });
}

Kernel Kernel::with_column_names(const std::vector<std::string>& names) const {
  return name_columns(*this, names);
}

Kernel Kernel::with_defaults(double gamma, double coef0, int degree) const {
  return rewrite(*this, [=](KernelNode& node) {
    const std::pair<std::string_view, double> defaults[] = {
        {"gamma", gamma}, {"coef0", coef0}, {"degree", degree}};
    const bool has_sigma = node.op == KernelOp::rbf && node.parameters[1];
    for (const auto& [name, value] : defaults) {
      const auto position = spec_of(node.op).position_of(name);
      if (position && !node.parameters[*position] && !has_sigma) node.parameters[*position] = value;
    }
  });
}

}  // namespace gramian
