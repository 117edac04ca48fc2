// Sections on their way between processes of one build. Unlike a file, a message has no version and
// no checksum, since the connection sees to it that the bytes arrive whole.

#ifndef GRAMIAN_STORE_MESSAGES_H
#define GRAMIAN_STORE_MESSAGES_H

#include <string>
#include <string_view>

#include "gramian/front/sections.h"

namespace gramian {

std::string encode_message(const Sections& sections);
/// Throws InputError if the message is incomplete.
Sections decode_message(std::string_view bytes);

}  // namespace gramian

#endif
