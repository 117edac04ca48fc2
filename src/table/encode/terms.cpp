#include "table/encode/terms.h"

#include "table/cells/cells.h"
#include "table/cells/labels.h"
#include "table/cells/unicode_text.h"

namespace gramian {

TextCells read_texts(const TableColumn& column, const CellRules& rules) {
  const TextCells cells =
      column.cells.empty() ? read_labels_as_spelled(column, rules) : column.cells;
  TextCells texts;
  for (const std::string& text : cells) {
    const bool missing =
        rules.form == CellForm::version_1 ? is_missing(text) : rules.lacks_label(text);
    texts.push_back(missing ? std::string_view() : text);
  }
  return texts;
}

std::vector<std::string> terms_of(std::string_view cell, ColumnType type,
                                  const ColumnCoding& coding) {
  if (type == ColumnType::text) return words_of(cell);
  std::vector<std::string> symbols;
  for (const char c : cell) {
    if ((c & 0xC0) != 0x80 || symbols.empty()) symbols.emplace_back();
    symbols.back() += c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  }
  const bool by_position = coding.sequence_length > 0;
  std::vector<std::string> kmers;
  for (std::size_t start = 0; start < symbols.size(); ++start) {
    std::string kmer = by_position ? std::to_string(start + 1) + ':' : "";
    for (std::size_t k = 1; k <= coding.kmer_length && start + k <= symbols.size(); ++k) {
      kmer += symbols[start + k - 1];
      if (by_position || k == coding.kmer_length) kmers.push_back(kmer);
    }
  }
  return kmers;
}

}  // namespace gramian
