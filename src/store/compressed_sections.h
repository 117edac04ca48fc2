#ifndef GRAMIAN_STORE_COMPRESSED_SECTIONS_H
#define GRAMIAN_STORE_COMPRESSED_SECTIONS_H

#include "gramian/compress.h"
#include "gramian/front/sections.h"

namespace gramian {

/// The sections "compression.*".
void put_compression(const Compression& compression, Sections& sections);
Compression get_compression(const Sections& sections);

}  // namespace gramian

#endif
