#include "export/python_estimator.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "gramian/front/text.h"

// docs/reference/model-format.md describes the JSON that is read here.

namespace gramian {
namespace {

using Json = nlohmann::json;

/// The items of a NumPy array of a fixed size for each item.
class StoredArray {
 public:
  explicit StoredArray(const Json& array)
      : dtype_(array.at("dtype").get<std::string>()), hex_(array.at("hex").get<std::string>()) {
    if (dtype_.size() > 2) std::from_chars(&dtype_[2], dtype_.data() + dtype_.size(), size_);
    if (size_ == 0 || size_ > hex_.size()) refuse();
    if (dtype_[1] == 'U') size_ *= 4;
  }

  [[nodiscard]] ExportedLabels labels() const {
    const char kind = dtype_[1];
    if (kind == 'U' || kind == 'S') return each([&](std::size_t start) { return text_at(start); });
    if (kind == 'f' && (size_ == 4 || size_ == 8)) {
      return each([&](std::size_t start) {
        const std::uint64_t bits = bits_at(start, size_);
        return size_ == 8 ? std::bit_cast<double>(bits)
                          : double{std::bit_cast<float>(static_cast<std::uint32_t>(bits))};
      });
    }
    if ((kind != 'i' && kind != 'u' && kind != 'b') || size_ > 8) refuse();
    return each([&](std::size_t start) {
      const std::size_t unused = kind == 'i' ? 64 - 8 * size_ : 0;
      const auto value = static_cast<std::int64_t>(bits_at(start, size_) << unused) >> unused;
      if (kind == 'u' && value < 0) refuse();
      return value;
    });
  }

 private:
  [[noreturn]] void refuse() const {
    throw InputError(fmt::format(
        "these class labels of NumPy's type {} cannot be exported; train on labels that are "
        "strings, doubles or signed integers",
        quote_word(dtype_)));
  }

  template <class Read>
  [[nodiscard]] ExportedLabels each(const Read& read) const {
    std::vector<decltype(read(0))> items;
    for (std::size_t start = 0; 2 * (start + size_) <= hex_.size(); start += size_) {
      items.push_back(read(start));
    }
    return items;
  }

  [[nodiscard]] std::uint64_t bits_at(std::size_t start, std::size_t bytes) const {
    std::uint64_t bits = 0;
    for (std::size_t k = 0; k < bytes; ++k) {
      const char* digits = &hex_[2 * (start + (dtype_[0] == '>' ? k : bytes - 1 - k))];
      std::uint8_t byte = 0;
      std::from_chars(digits, digits + 2, byte, 16);
      bits = bits << 8 | byte;
    }
    return bits;
  }

  [[nodiscard]] std::string text_at(std::size_t start) const {
    const std::size_t unit = dtype_[1] == 'U' ? 4 : 1;
    std::string text;
    for (std::size_t k = 0; k < size_; k += unit) {
      const std::uint64_t code = bits_at(start + k, unit);
      if (unit == 1) {
        text += static_cast<char>(code);
      } else {
        constexpr std::int32_t replacement = 0xFFFD;
        const auto c = static_cast<std::int32_t>(code);
        std::array<std::uint8_t, 4> bytes = {};
        const auto size =
            utf8proc_encode_char(utf8proc_codepoint_valid(c) ? c : replacement, bytes.data());
        text.append(bytes.begin(), bytes.begin() + size);
      }
    }
    // NumPy pads short strings with zeros.
    text.erase(text.find_last_not_of('\0') + 1);
    return text;
  }

  std::string dtype_;
  std::string hex_;
  std::size_t size_ = 0;  ///< In bytes.
};

/// The value of a NumPy scalar. Any other value stays as it is.
Json without_numpy(const Json& value) {
  if (!value.is_object() || !value.contains("scalar")) return value;
  return std::visit([](const auto& items) { return Json(items.at(0)); },
                    StoredArray(value["scalar"]).labels());
}

ExportedLabels stored_labels(const Json& array) {
  if (!array.contains("items")) return StoredArray(array).labels();
  Json items = Json::array();
  for (const Json& item : array["items"]) {
    items.push_back(item.is_boolean() ? Json(item.get<bool>() ? 1 : 0) : without_numpy(item));
  }
  const auto is_integer = [](const Json& item) {
    return item.is_number_unsigned() ? item.get<std::uint64_t>() <= INT64_MAX
                                     : item.is_number_integer();
  };
  if (std::ranges::all_of(items, is_integer)) return items.get<std::vector<std::int64_t>>();
  if (std::ranges::all_of(items, &Json::is_number)) return items.get<std::vector<double>>();
  return items.get<std::vector<std::string>>();
}

bool is_set(const Json& object, const char* name, bool otherwise = false) {
  const Json value = without_numpy(object.value(name, Json(otherwise)));
  return value.is_boolean() ? value.get<bool>() : value != 0;
}

void follow_settings(const Json& parameters, const Json& attributes, ExportSource& source) {
  if (attributes.contains("classes_")) {
    source.labels = stored_labels(attributes["classes_"].at("array"));
  }
  source.class_order = attributes.value("_class_order", std::vector<std::size_t>());
  source.features = without_numpy(attributes.value("n_features_in_", Json(0))).get<std::size_t>();
  source.has_flat_target &= is_set(attributes, "_has_flat_target", true);
  source.has_numbered_columns = is_set(attributes, "_numbered");
  source.shows_pairs = without_numpy(parameters.value("decision_function_shape", Json())) == "ovo";
  source.breaks_ties = is_set(parameters, "break_ties");
}

}  // namespace

void follow_python_estimator(const Sections& sections, ExportSource& source) {
  // A file from gramian compress has the attributes of its original, but names no class.
  const bool is_compressed = section<std::string>(sections, "machine") == "compressed";
  if (!sections.contains(is_compressed ? "python.attributes" : "python.class")) return;
  const auto read = [&](const char* name) {
    return Json::parse(section<std::string>(sections, name));
  };
  source.as_one_class = source.table && source.table->task() == TableTask::anomaly;
  try {
    if (sections.contains("python.best")) {
      const Json best = read("python.best");
      const auto dictionary = [&best](const char* name) {
        Json object = Json::object();
        for (const Json& pair : best.at(name).at("dict")) {
          object[pair.at(0).get<std::string>()] = pair.at(1);
        }
        return object;
      };
      follow_settings(is_compressed ? Json::object() : dictionary("parameters"),
                      dictionary("attributes"), source);
    } else {
      follow_settings(is_compressed ? Json::object() : read("python.parameters"),
                      read("python.attributes"), source);
    }
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("the stored estimator cannot be read: {}", error.what()));
  }
}

}  // namespace gramian
