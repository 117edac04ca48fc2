#ifndef GRAMIAN_STORE_CELL_SECTIONS_H
#define GRAMIAN_STORE_CELL_SECTIONS_H

#include <span>
#include <string>
#include <vector>

#include "gramian/front/sections.h"
#include "model/cell_tree.h"

namespace gramian {

// Each function writes or reads the sections whose names start with `prefix` and a dot.

void put_cell_tree(const CellTree& tree, const std::string& prefix, Sections& sections);
CellTree get_cell_tree(const Sections& sections, const std::string& prefix);

/// At least one expansion, each without cells and with equally many functions. They share a few
/// arrays, since there may be thousands.
void put_expansions(std::span<const Expansion> all, const std::string& prefix, Sections& sections);
std::vector<Expansion> get_expansions(const Sections& sections, const std::string& prefix,
                                      const Kernel& kernel);

/// An expansion that has cells.
void put_cells(const Expansion& expansion, const std::string& prefix, Sections& sections);
Expansion get_cells(const Sections& sections, const std::string& prefix, const Kernel& kernel);

}  // namespace gramian

#endif
