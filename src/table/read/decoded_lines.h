#ifndef GRAMIAN_TABLE_READ_DECODED_LINES_H
#define GRAMIAN_TABLE_READ_DECODED_LINES_H

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "gramian/front/files.h"
#include "os/text_decoder.h"

namespace gramian {

/// The lines of a file in a named encoding, as UTF-8 without a byte-order mark.
class DecodedLines {
 public:
  static constexpr std::size_t max_line_bytes = std::size_t{16} << 20;

  DecodedLines(InputFile input, std::string encoding);

  [[nodiscard]] const std::string& name() const { return input_.name(); }

  /// The next line without its end (LF, CRLF or CR), valid until the next call. Throws InputError
  /// for one that is too long or is not in the encoding, and for a binary table.
  std::optional<std::string_view> next();

 private:
  void decode_more();
  [[noreturn]] void refuse(std::string_view cause) const;

  InputFile input_;
  std::string encoding_;
  std::unique_ptr<os::TextDecoder> decoder_;
  std::string undecoded_;
  std::string text_;
  std::size_t start_ = 0;
  std::size_t lines_ = 0;
  bool after_carriage_return_ = false;
  bool started_ = false;
  bool ended_ = false;
  bool invalid_ = false;
};

/// Throws InputError with the file, the line and the cause.
[[noreturn]] void refuse_line(std::string_view file, std::size_t line, std::string_view cause);

}  // namespace gramian

#endif
