#ifndef GRAMIAN_OS_TEXT_DECODER_H
#define GRAMIAN_OS_TEXT_DECODER_H

#include <memory>
#include <string>
#include <string_view>

namespace gramian::os {

/// Turns text in some encoding into UTF-8, a block at a time, with the system's own tables.
class TextDecoder {
 public:
  virtual ~TextDecoder() = default;

  /// Takes whole characters from the start of `bytes`, and appends them to `text`. Returns false if
  /// it has stopped at bytes that are not in the encoding. A character that is cut short counts as
  /// such only in the last block.
  virtual bool decode(std::string_view& bytes, bool is_last, std::string& text) = 0;
};

/// Null if the system knows no encoding of that name.
std::unique_ptr<TextDecoder> open_text_decoder(const std::string& encoding);

/// For a message: where a user finds the names that open_text_decoder() knows.
std::string_view known_encodings();

}  // namespace gramian::os

#endif
