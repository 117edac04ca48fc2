// The printer and the parser, side by side so that each stays the other's inverse.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <string>
#include <utility>

#include "gramian/error.h"
#include "kernel/kernel_node.h"

namespace gramian {
namespace {

/// How tightly an operation binds.
int precedence(const Kernel& kernel) {
  switch (kernel.node().op) {
    case KernelOp::sum:
      return 1;
    case KernelOp::product:
    case KernelOp::scale:
      return 2;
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
    parts.push_back(operand_text(operand, precedence(kernel) + (parts.empty() ? 0 : 1)));
  }
  return fmt::format("{}", fmt::join(parts, symbol));
}

std::string call_text(const KernelNode& node) {
  const KernelSpec& spec = spec_of(node.op);
  std::vector<std::string> arguments;
  for (std::size_t i = 0; i < spec.parameters.size(); ++i) {
    if (!node.parameters[i]) continue;
    arguments.push_back(fmt::format("{}={}", spec.parameters[i].name, *node.parameters[i]));
  }
  return fmt::format("{}({})", spec.name, fmt::join(arguments, ", "));
}

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

///   sum     = product {"+" product}
///   product = atom {"*" atom}
///   atom    = number | "(" sum ")" | name ["(" [argument {"," argument}] ")"]
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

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
    Kernel kernel = atom();
    for (std::size_t at = place(); accept("*"); at = place()) {
      const Kernel factor = atom();
      kernel = build(at, [&] { return kernel * factor; });
    }
    return kernel;
  }

  Kernel atom() {
    const std::size_t at = place();
    if (accept("(")) {
      Kernel inner = sum();
      expect(")");
      return inner;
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
    return Kernel({KernelOp::constant, {value}});
  }

  Kernel call() {
    const std::size_t at = place();
    const KernelSpec& spec = spec_named(at, word());
    KernelNode node = {spec.op};
    node.parameters.resize(spec.parameters.size());
    if (accept("(")) {
      for (std::size_t position = 0; !accept(")"); ++position) {
        argument(spec, position, node);
        if (peek() != ')' && !accept(",")) fail(place(), "expected ',' or ')'");
      }
    }
    return build(at, [&] { return Kernel(std::move(node)); });
  }

  void argument(const KernelSpec& spec, std::size_t position, KernelNode& node) {
    const std::size_t at = place();
    if (is_letter(peek())) {
      position = spec.position_of(word()).value_or(spec.parameters.size());
      if (position < spec.parameters.size()) expect("=");
    }
    if (position >= spec.parameters.size()) {
      std::vector<std::string_view> names(spec.parameters.size());
      for (std::size_t i = 0; i < names.size(); ++i) names[i] = spec.parameters[i].name;
      fail(at, names.empty() ? fmt::format("{} takes no parameters", spec.name)
                             : fmt::format("{} takes only {}", spec.name, fmt::join(names, ", ")));
    }
    if (node.parameters[position]) fail(at, "this parameter is given twice");
    node.parameters[position] = number();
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

  /// In lower case.
  std::string word() {
    std::string letters;
    for (place(); at_ < text_.size() && (is_letter(text_[at_]) || is_digit(text_[at_])); ++at_) {
      letters += text_[at_] >= 'A' && text_[at_] <= 'Z' ? static_cast<char>(text_[at_] + 'a' - 'A')
                                                        : text_[at_];
    }
    return letters;
  }

  double number() {
    const std::size_t at = place();
    double value = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + at, text_.data() + text_.size(), value);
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

  /// Gives a place to an error that the expression's own checks find.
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
    // One byte to a column keeps the caret in its place.
    std::replace_if(
        shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, ' ');
    throw InputError(fmt::format("kernel expression, column {}: {}\n  {}\n  {:>{}}", at + 1, cause,
                                 shown, '^', at - first + 1));
  }

  std::string_view text_;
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
    default:
      return call_text(*node_);
  }
}

Kernel Kernel::parse(std::string_view text) { return Parser(text).parse(); }

}  // namespace gramian
