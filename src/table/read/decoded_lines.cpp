#include "table/read/decoded_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gramian/front/text.h"
#include "io/stream/line_reader.h"
#include "table/read/other_formats.h"

namespace gramian {

void refuse_line(std::string_view file, std::size_t line, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", line_location(file, line), cause));
}

DecodedLines::DecodedLines(InputFile input, std::string encoding)
    : input_(std::move(input)),
      encoding_(std::move(encoding)),
      decoder_(os::open_text_decoder(encoding_)) {
  if (decoder_) return;
  throw InputError(
      fmt::format("{} is not a known encoding; {}", quote_word(encoding_), os::known_encodings()));
}

void DecodedLines::refuse(std::string_view cause) const { refuse_line(name(), lines_ + 1, cause); }

void DecodedLines::decode_more() {
  constexpr std::size_t block_bytes = std::size_t{64} << 10;
  text_.erase(0, std::exchange(start_, 0));
  const std::size_t kept = undecoded_.size();
  undecoded_.resize(kept + block_bytes);
  const std::size_t count = input_.read({&undecoded_[kept], block_bytes});
  ended_ = count < block_bytes;
  if (!std::exchange(started_, true)) refuse_binary_table({undecoded_.data(), count}, name());

  std::string_view rest(undecoded_.data(), kept + count);
  invalid_ = !decoder_->decode(rest, ended_, text_);
  undecoded_ = std::string(rest);
}

std::optional<std::string_view> DecodedLines::next() {
  std::size_t length = 0;
  while (true) {
    if (start_ < text_.size() && std::exchange(after_carriage_return_, false) &&
        text_[start_] == '\n') {
      ++start_;
    }
    const std::string_view rest = std::string_view(text_).substr(start_);
    length = static_cast<std::size_t>(std::find_if(rest.begin() + length, rest.end(), is_line_end) -
                                      rest.begin());
    if (length > max_line_bytes) {
      refuse(fmt::format("the line is longer than the limit of {} MiB", max_line_bytes >> 20));
    }
    if (length < rest.size()) break;
    if (invalid_) {
      refuse(
          fmt::format("the bytes at {} are not {} text; name the file's encoding with --encoding, "
                      "such as windows-1252 or UTF-16",
                      quote_word(undecoded_.substr(0, 8)), encoding_));
    }
    if (ended_) {
      if (rest.empty()) return std::nullopt;
      text_ += '\n';
    } else {
      decode_more();
    }
  }
  std::string_view line(&text_[start_], length);
  after_carriage_return_ = text_[start_ + length] == '\r';
  start_ += length + 1;
  if (lines_ == 0) {
    constexpr std::string_view byte_order_mark = "\uFEFF";
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    if (line.find('\0') != std::string_view::npos) {
      refuse(
          "this is not text; export a workbook as CSV, or name an encoding with --encoding, such "
          "as UTF-16LE");
    }
  }
  ++lines_;
  return line;
}

}  // namespace gramian
