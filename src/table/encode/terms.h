#ifndef GRAMIAN_TABLE_ENCODE_TERMS_H
#define GRAMIAN_TABLE_ENCODE_TERMS_H

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "table/encode/encoder.h"

// What is counted in a cell. Stored vocabularies depend on it, so it must not change.

namespace gramian {

constexpr std::size_t max_kmer_length = 8;

/// A column as text, empty where a cell is missing.
TextCells read_texts(const TableColumn& column, const CellRules& rules);

/// The words of a text, or the k-mers of a sequence. Those that count by position are written as
/// 17:ACG, and have every length up to k.
std::vector<std::string> terms_of(std::string_view cell, ColumnType type,
                                  const ColumnCoding& coding);

}  // namespace gramian

#endif
