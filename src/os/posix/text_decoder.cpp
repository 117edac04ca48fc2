#include "os/text_decoder.h"

#include <iconv.h>

#include <cerrno>
#include <cstdint>

namespace gramian::os {
namespace {

class IconvDecoder final : public TextDecoder {
 public:
  explicit IconvDecoder(iconv_t converter) : converter_(converter) {}
  IconvDecoder(const IconvDecoder&) = delete;
  IconvDecoder& operator=(const IconvDecoder&) = delete;
  ~IconvDecoder() override { iconv_close(converter_); }

  bool decode(std::string_view& bytes, bool is_last, std::string& text) override {
    constexpr auto failure = static_cast<std::size_t>(-1);
    // iconv() only reads its input, though its signature does not say so.
    char* in = const_cast<char*>(bytes.data());
    std::size_t in_left = bytes.size();
    int error = 0;
    do {
      const std::size_t size = text.size();
      std::size_t out_left = in_left + 64;
      text.resize(size + out_left);
      char* out = &text[size];
      error = iconv(converter_, &in, &in_left, &out, &out_left) == failure ? errno : 0;
      // Some encodings hold a letter back in case an accent follows.
      if (is_last && error == 0 &&
          iconv(converter_, nullptr, nullptr, &out, &out_left) == failure) {
        error = errno;
      }
      text.resize(text.size() - out_left);
    } while (error == E2BIG);
    bytes = {in, in_left};
    return error != EILSEQ && !(error == EINVAL && is_last);
  }

 private:
  iconv_t converter_;
};

}  // namespace

std::unique_ptr<TextDecoder> open_text_decoder(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return nullptr;
  return std::make_unique<IconvDecoder>(converter);
}

std::string_view known_encodings() { return "`iconv -l` lists those that --encoding takes"; }

}  // namespace gramian::os
