#ifndef GRAMIAN_IO_ENCODER_SECTIONS_H
#define GRAMIAN_IO_ENCODER_SECTIONS_H

#include "io/sections.h"
#include "table/encoder.h"

namespace gramian {

/// The sections "encoder.*".
void put_encoder(const Encoder& encoder, Sections& sections);
Encoder get_encoder(const Sections& sections);

}  // namespace gramian

#endif
