#include "io/libsvm/sparse_reader.h"

#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/huge_pages.h"

// A pipeline: in each round one task reads block n + 1, several parse block n, and two gather the
// rows of block n - 1. Its buffers are reused, so only the result grows with the file.

namespace gramian {
namespace {

constexpr std::size_t piece_bytes = std::size_t{32} << 10;
constexpr std::size_t max_pieces = LineReader::block_bytes / piece_bytes;

/// Aligned, since threads keep moving the vectors' ends.
struct alignas(128) Piece {
  std::string_view text;
  SparseLines rows;
  std::optional<std::string> error;

  void parse(const LineFormat& format) {
    try {
      parse_sparse_lines(text, format, rows);
    } catch (const InputError& cause) {
      error = cause.what();
    }
  }
};

struct Block {
  std::array<Piece, max_pieces> storage;
  std::span<Piece> pieces;

  void cut(std::string_view text) {
    const std::size_t bytes = std::max(piece_bytes, text.size() / max_pieces + 1);
    std::size_t count = 0;
    while (!text.empty()) storage[count++].text = take_lines(text, bytes);
    pieces = std::span(storage).first(count);
  }
};

/// `expected_growth` is the ratio of the file to the text so far. Room that is never used is never
/// resident.
template <class T>
void make_room(std::vector<T>& values, std::size_t more, double expected_growth) {
  const std::size_t needed = values.size() + more;
  if (needed <= values.capacity()) return;
  std::vector<T> larger;
  larger.reserve(static_cast<std::size_t>(static_cast<double>(needed) * expected_growth));
  // Page faults would otherwise cost about as much as parsing.
  prefer_huge_pages(larger.data(), larger.capacity() * sizeof(T));
  larger.assign(values.begin(), values.end());
  values = std::move(larger);
}

/// Appends one array of each piece.
template <class T>
void gather(std::span<const Piece> pieces, std::vector<T> SparseLines::*array,
            double expected_growth, SparseLines& all) {
  std::vector<T>& target = all.*array;
  std::size_t more = 0;
  for (const Piece& piece : pieces) more += (piece.rows.*array).size();
  make_room(target, more, expected_growth);
  for (const Piece& piece : pieces) {
    target.insert(target.end(), (piece.rows.*array).begin(), (piece.rows.*array).end());
  }
}

void gather_row_bounds(std::span<const Piece> pieces, double expected_growth, SparseLines& all) {
  std::size_t more = 0;
  for (const Piece& piece : pieces) more += piece.rows.rows();
  make_room(all.offsets, more, expected_growth);
  make_room(all.line_of_row, more, expected_growth);
  for (const Piece& piece : pieces) {
    const std::int64_t first_entry = all.offsets.back();
    for (std::size_t row = 0; row < piece.rows.rows(); ++row) {
      all.offsets.push_back(first_entry + piece.rows.offsets[row + 1]);
      all.line_of_row.push_back(all.lines + piece.rows.line_of_row[row]);
    }
    all.lines += piece.rows.lines;
    all.columns = std::max(all.columns, piece.rows.columns);
  }
}

double growth_to_expect(std::size_t bytes_parsed, std::size_t file_bytes) {
  // Bounded, so that a huge file whose first lines mislead cannot ask for absurd amounts.
  constexpr double least = 2;
  constexpr double most = 256;
  const double ratio = static_cast<double>(file_bytes) / static_cast<double>(bytes_parsed + 1);
  return std::clamp(1.25 * ratio, least, most);
}

/// A failure to read waits until the lines before it have been checked.
struct ReadAhead {
  std::string_view text;
  std::exception_ptr failure;

  void read(LineReader& reader) {
    text = {};
    if (failure) return;
    try {
      text = reader.next_block();
    } catch (const Error&) {
      failure = std::current_exception();
    }
  }
};

}  // namespace

SparseLines read_sparse_lines(LineReader& reader, const LineFormat& format,
                              const Runtime& runtime) {
  SparseLines all;
  all.lines = reader.line_number();
  std::vector<Block> blocks(2);
  ReadAhead ahead;
  ahead.read(reader);
  std::size_t bytes_parsed = 0;
  for (std::size_t round = 0;; ++round) {
    const std::span<const Piece> parsed = blocks[(round + 1) % 2].pieces;
    const std::size_t bytes = ahead.text.size();
    if (bytes == 0 && parsed.empty()) break;
    blocks[round % 2].cut(ahead.text);
    const std::span<Piece> pieces = blocks[round % 2].pieces;
    const double growth = growth_to_expect(bytes_parsed, reader.input().size_hint());

    // The long tasks come first, and the pieces fill in around them.
    constexpr std::size_t long_tasks = 3;
    const std::size_t tasks = long_tasks + pieces.size();
    const std::size_t width = std::max(pieces.size(), parsed.size()) > 2 ? tasks : 1;
    runtime.for_each_job(tasks, width, [&](std::size_t task) {
      if (task == 0) {
        ahead.read(reader);
      } else if (task == 1) {
        gather(parsed, &SparseLines::values, growth, all);
      } else if (task == 2) {
        gather(parsed, &SparseLines::indices, growth, all);
        gather(parsed, &SparseLines::leading, growth, all);
        gather_row_bounds(parsed, growth, all);
      } else {
        pieces[task - long_tasks].parse(format);
      }
    });
    bytes_parsed += bytes;

    std::size_t lines = all.lines;
    for (const Piece& piece : pieces) {
      lines += piece.rows.lines;
      if (piece.error) reader.refuse(lines + 1, *piece.error);
    }
  }
  try {
    if (ahead.failure) std::rethrow_exception(ahead.failure);
  } catch (const BadLine& bad) {
    reader.refuse(all.lines + 1, bad.what());
  }
  return all;
}

}  // namespace gramian
