// The parts of a model file that let a support vector machine learn from further chunks.

#ifndef GRAMIAN_FRONT_STREAM_SECTIONS_H
#define GRAMIAN_FRONT_STREAM_SECTIONS_H

#include <optional>

#include "gramian/front/sections.h"
#include "gramian/incremental.h"

namespace gramian {

/// Adds the sections "stream.*". The stream's model is left to put_model().
void put_stream(const SvmStream& stream, Sections& sections);

/// The stream of the `model` that was read from these sections, if they have one.
std::optional<SvmStream> get_stream(const Sections& sections, const Model& model);

}  // namespace gramian

#endif
