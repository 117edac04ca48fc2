// Writing C: numbers, arrays, names, and text that must stay text.

#ifndef GRAMIAN_EXPORT_C_C_TEXT_H
#define GRAMIAN_EXPORT_C_C_TEXT_H

#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gramian {

enum class CReal { single, twice };

std::string_view c_type(CReal real);

/// A literal that reads back as the nearest number of that type.
std::string c_number(double value, CReal real = CReal::twice);

/// A string literal in ASCII. It is also safe inside a comment.
std::string c_string(std::string_view text);

/// The text's letters and digits, with one underscore between their runs. It may be empty.
std::string c_words(std::string_view text);

std::string in_capitals(std::string text);

/// Gives out names that all differ.
class UniqueNames {
 public:
  /// The name itself if it is free, or else with _2, _3 and so on.
  std::string take(const std::string& wanted);

 private:
  std::set<std::string> taken_;
};

/// The text of one file.
class CText {
 public:
  using Fields = std::map<std::string, std::string, std::less<>>;

  /// `name` starts the public names. In a pattern it is @name@, or in capitals @NAME@. The suffix
  /// of libm's functions for `real` is @f@.
  CText(const std::string& name, CReal real);

  [[nodiscard]] CReal real() const { return real_; }
  [[nodiscard]] const std::string& text() const { return text_; }

  /// Makes a field known to all later patterns.
  void define(const std::string& field, std::string value) { fields_[field] = std::move(value); }

  /// The pattern, with each @field@ replaced by its value. Values are not searched for fields, so
  /// they may hold the user's text.
  [[nodiscard]] std::string expand(std::string_view pattern, const Fields& fields = {}) const;

  void add(std::string_view pattern, const Fields& fields = {}) {
    text_ += expand(pattern, fields);
  }

  /// Each adds a constant array, of at least one item.
  void add_array(std::string_view type, std::string_view name, std::span<const std::string> items);
  /// Its type is float, if that holds the values as exactly as `real` does.
  void add_numbers(std::string_view name, std::span<const double> values, CReal real);
  /// Its type is the smallest that holds the values.
  void add_indices(std::string_view name, std::span<const std::size_t> values);
  /// Unlike the others, this array is static only if `linkage` says so.
  void add_strings(std::string_view linkage, const std::string& name,
                   std::span<const std::string> texts);

 private:
  template <class Item>
  void add_items(std::string_view declaration, std::size_t count, const Item& item);

  CReal real_;
  Fields fields_;
  std::string text_;
};

}  // namespace gramian

#endif
