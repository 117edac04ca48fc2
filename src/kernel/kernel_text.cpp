// The printer and the parser, side by side so that each stays the other's inverse.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "base/from_chars.h"
#include "gramian/error.h"
#include "kernel/kernel_node.h"
#include "kernel/kmers.h"

namespace gramian {
namespace {

/// How tightly an operation binds.
int precedence(const Kernel& kernel) {
  switch (kernel.node().op) {
    case KernelOp::sum:
      return 1;
    case KernelOp::product:
    case KernelOp::scale:
    case KernelOp::learned:
      return 2;
    case KernelOp::power:
      return 3;
    default:
      return 4;
  }
}

std::string operand_text(const Kernel& operand, int least_precedence) {
  return precedence(operand) < least_precedence ? fmt::format("({})", operand.str())
                                                : operand.str();
}

std::string chain_text(const Kernel& kernel, std::string_view symbol) {
  std::vector<std::string> parts;
  for (const Kernel& operand : kernel.node().operands) {
    // A ? reaches to the end of its product.
    const bool may_lead = parts.empty() && operand.node().op != KernelOp::learned;
    parts.push_back(operand_text(operand, precedence(kernel) + (may_lead ? 0 : 1)));
  }
  return fmt::format("{}", fmt::join(parts, symbol));
}

std::string column_text(const Column& column) {
  if (const Index* position = std::get_if<Index>(&column)) return std::to_string(*position);
  std::string quoted = "\"";
  for (const char c : std::get<std::string>(column)) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

std::string call_text(const KernelNode& node) {
  const KernelSpec& spec = spec_of(node.op);
  std::vector<std::string> arguments;
  for (const Kernel& operand : node.operands) arguments.push_back(operand.str());
  if (!node.columns.empty()) {
    std::vector<std::string> columns(node.columns.size());
    std::transform(node.columns.begin(), node.columns.end(), columns.begin(), column_text);
    arguments.push_back(fmt::format("[{}]", fmt::join(columns, ", ")));
  }
  for (std::size_t i = 0; i < spec.parameters.size(); ++i) {
    if (!node.parameters[i]) continue;
    const ParameterSpec& parameter = spec.parameters[i];
    arguments.push_back(parameter.domain == Domain::flag
                            ? fmt::format("{}={}", parameter.name, *node.parameters[i] != 0)
                            : fmt::format("{}={}", parameter.name, *node.parameters[i]));
  }
  if (!node.weights.empty()) {
    arguments.push_back(fmt::format("weights=[{}]", fmt::join(node.weights, ", ")));
  }
  return fmt::format("{}({})", spec.name, fmt::join(arguments, ", "));
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return is_name_character(c) && !is_digit(c); }

///   sum     = product {"+" product}
///   product = ["?" "*"] power {"*" power}
///   power   = atom [("**" | "^") number]
///   atom    = number | "(" sum ")" | "@" name | wrapper "(" sum ["," columns] ")"
///           | leaf ["(" [argument {"," argument}] ")"]
class Parser {
 public:
  Parser(std::string_view text, const std::map<std::string, KernelFunction>& functions)
      : text_(text), functions_(functions) {}

  Kernel parse() {
    Kernel kernel = sum();
    if (place() < text_.size()) fail(place(), "expected an operator or the end");
    return kernel;
  }

 private:
  Kernel sum() {
    if (++depth_ > 2 * max_kernel_depth) {
      fail(place(),
           fmt::format("the kernel is past the limit of {} levels of nesting", max_kernel_depth));
    }
    Kernel kernel = product();
    for (std::size_t at = place(); accept("+"); at = place()) {
      const Kernel term = product();
      kernel = build(at, [&] { return kernel + term; });
    }
    if (peek() == '-') {
      fail(place(),
           "a negative weight is refused, as a difference of kernels need not be positive "
           "semi-definite");
    }
    --depth_;
    return kernel;
  }

  Kernel product() {
    const std::size_t start = place();
    const bool is_learned = accept("?");
    if (is_learned) expect("*");
    Kernel kernel = power();
    for (std::size_t at = place(); accept("*"); at = place()) {
      const Kernel factor = power();
      kernel = build(at, [&] { return kernel * factor; });
    }
    return is_learned ? build(start, [&] { return learned(kernel); }) : kernel;
  }

  Kernel power() {
    Kernel base = atom();
    if (!accept("**") && !accept("^")) return base;
    const std::size_t at = place();
    const double exponent = number();
    return build(at, [&] { return Kernel({KernelOp::power, {exponent}, {base}}); });
  }

  Kernel atom() {
    const std::size_t at = place();
    if (accept("(")) {
      Kernel inner = sum();
      expect(")");
      return inner;
    }
    if (accept("@")) {
      const std::string name(word());
      if (!functions_.contains(name)) fail(at, "this function was not supplied");
      return build(at, [&] { return Kernel::function(name, functions_.at(name)); });
    }
    if (is_letter(peek())) return call();
    if (!is_digit(peek()) && peek() != '.' && peek() != '-')
      fail(at, "expected a kernel or a number");
    const double value = number();
    if (value < 0) {
      fail(at,
           "a negative weight or constant is refused, as the result need not be positive "
           "semi-definite");
    }
    return build(at, [value] { return Kernel({KernelOp::constant, {value}}); });
  }

  Kernel call() {
    const std::size_t at = place();
    const KernelSpec& spec = spec_named(at, folded(word()));
    KernelNode node = {spec.op};
    if (spec.syntax == Syntax::wrapper) {
      expect("(");
      node.operands.push_back(sum());
      if (spec.op == KernelOp::columns) {
        expect(",");
        node.columns = column_list();
      }
      expect(")");
      return build(at, [&] { return Kernel(std::move(node)); });
    }
    node.parameters.resize(spec.parameters.size());
    if (accept("(")) {
      for (std::size_t position = 0; !accept(")"); ++position) {
        argument(spec, position, node);
        if (peek() != ')' && !accept(",")) fail(place(), "expected ',' or ')'");
      }
    }
    const std::vector<Column> columns = std::exchange(node.columns, {});
    return build(
        at, [&] { return columns.empty() ? Kernel(node) : on_columns(Kernel(node), columns); });
  }

  std::vector<Column> column_list() {
    std::vector<Column> columns;
    expect("[");
    do {
      const std::size_t at = place();
      if (peek() == '"' || peek() == '\'') {
        columns.emplace_back(quoted());
      } else if (is_letter(peek())) {
        columns.emplace_back(std::string(word()));
      } else {
        const double position = number();
        if (!(position >= 0 && position < 0x1p31 && position == std::floor(position))) {
          fail(at, "a column is a name, or a position from 0");
        }
        columns.emplace_back(static_cast<Index>(position));
      }
    } while (accept(",") && peek() != ']');
    expect("]");
    return columns;
  }

  std::vector<double> weight_list() {
    std::vector<double> weights;
    expect("[");
    do {
      weights.push_back(number());
    } while (accept(",") && peek() != ']');
    expect("]");
    return weights;
  }

  std::string quoted() {
    const std::size_t start = at_++;
    std::string name;
    for (; at_ < text_.size() && text_[at_] != text_[start]; ++at_) {
      if (text_[at_] == '\\' && at_ + 1 < text_.size()) ++at_;
      name += text_[at_];
    }
    if (at_++ == text_.size()) fail(start, "this quote is never closed");
    return name;
  }

  void argument(const KernelSpec& spec, std::size_t position, KernelNode& node) {
    const std::size_t at = place();
    if (is_letter(peek())) {
      const std::string name = folded(word());
      if (name == "columns" && node.columns.empty()) {
        expect("=");
        node.columns = column_list();
        return;
      }
      if (name == "weights" && takes_weights(spec.op)) {
        if (!node.weights.empty()) fail(at, "this parameter is given twice");
        expect("=");
        node.weights = weight_list();
        return;
      }
      position = spec.position_of(name).value_or(spec.parameters.size());
      if (position < spec.parameters.size()) expect("=");
    }
    if (position >= spec.parameters.size()) {
      std::vector<std::string_view> names(spec.parameters.size());
      for (std::size_t i = 0; i < names.size(); ++i) names[i] = spec.parameters[i].name;
      if (takes_weights(spec.op)) names.emplace_back("weights=[...]");
      fail(at, names.empty() ? fmt::format("{} takes no parameters", spec.name)
                             : fmt::format("{} takes only {}", spec.name, fmt::join(names, ", ")));
    }
    if (node.parameters[position]) fail(at, "this parameter is given twice");
    const bool is_flag = spec.parameters[position].domain == Domain::flag;
    if (is_flag && (accept("true") || accept("True"))) {
      node.parameters[position] = 1;
    } else if (is_flag && (accept("false") || accept("False"))) {
      node.parameters[position] = 0;
    } else {
      node.parameters[position] = number();
    }
  }

  const KernelSpec& spec_named(std::size_t at, std::string_view name) {
    std::vector<std::string_view> known;
    for (const KernelSpec& spec : kernel_specs()) {
      if (spec.syntax == Syntax::symbol) continue;
      if (spec.name == name) return spec;
      known.push_back(spec.name);
    }
    fail(at, fmt::format("unknown kernel '{}'; there are {}", name.substr(0, 40),
                         fmt::join(known, ", ")));
  }

  std::string_view word() {
    const std::size_t start = place();
    while (at_ < text_.size() && is_name_character(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }

  double number() {
    const std::size_t at = place();
    double value = 0;
    const auto [end, error] = from_chars(text_.data() + at, text_.data() + text_.size(), value);
    if (error != std::errc()) fail(at, "expected a finite number");
    at_ = static_cast<std::size_t>(end - text_.data());
    return value;
  }

  /// Skips blanks.
  std::size_t place() {
    return at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
  }
  char peek() { return place() < text_.size() ? text_[at_] : '\0'; }

  bool accept(std::string_view symbol) {
    if (!text_.substr(place()).starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) fail(place(), fmt::format("expected '{}'", symbol));
  }

  /// Adds the position in the text to an error that the expression's own checks throw.
  template <class Make>
  Kernel build(std::size_t at, const Make& make) {
    try {
      return make();
    } catch (const InputError& error) {
      fail(at, error.what());
    }
  }

  [[noreturn]] void fail(std::size_t at, std::string_view cause) const {
    constexpr std::size_t context = 60;
    const std::size_t first = at - std::min(at, context);
    std::string shown(text_.substr(first, 2 * context));
    // Each byte is shown as one character, so that the caret points at the right one.
    std::replace_if(
        shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, ' ');
    throw InputError(fmt::format("kernel expression, column {}: {}\n  {}\n  {:>{}}", at + 1, cause,
                                 shown, '^', at - first + 1));
  }

  std::string_view text_;
  const std::map<std::string, KernelFunction>& functions_;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

std::string Kernel::str() const {
  switch (node_->op) {
    case KernelOp::constant:
      return fmt::format("{}", node_->value("value"));
    case KernelOp::sum:
      return chain_text(*this, " + ");
    case KernelOp::product:
      return chain_text(*this, "*");
    case KernelOp::scale:
      return fmt::format("{}*{}", node_->value("weight"), operand_text(node_->operands[0], 3));
    case KernelOp::learned:
      return fmt::format("?*{}", operand_text(node_->operands[0], 3));
    case KernelOp::power:
      return fmt::format("{}**{}", operand_text(node_->operands[0], 4), node_->value("exponent"));
    case KernelOp::function:
      return fmt::format("@{}", node_->function_name);
    default:
      return call_text(*node_);
  }
}

Kernel Kernel::parse(std::string_view text,
                     const std::map<std::string, KernelFunction>& functions) {
  return Parser(text, functions).parse();
}

}  // namespace gramian
