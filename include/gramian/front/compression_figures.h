// The names under which the program's JSON and Python's compression_ give the same figures.

#ifndef GRAMIAN_FRONT_COMPRESSION_FIGURES_H
#define GRAMIAN_FRONT_COMPRESSION_FIGURES_H

#include <string>

#include "gramian/compress.h"

namespace gramian {

/// Sets `figures[name]` for each figure.
template <class Dictionary>
void put_figures(const Compression& compression, Dictionary& figures) {
  const auto add = [&](const std::string& name, auto member) {
    figures[(name + "_before").c_str()] = compression.before.*member;
    figures[(name + "_after").c_str()] = compression.after.*member;
  };
  add("vectors", &ModelFigures::vectors);
  add("bytes", &ModelFigures::bytes);
  add("seconds_per_row", &ModelFigures::seconds_per_row);
  add("score", &ModelFigures::score);
  figures["metric"] = compression.metric;
  figures["agreement"] = compression.agreement;
  figures["held_out_rows"] = compression.held_out_rows;
}

}  // namespace gramian

#endif
