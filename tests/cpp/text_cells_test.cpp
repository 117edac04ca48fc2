// The compact cells, and each short cut that rests on them, against plain strings.

#include "gramian/text_cells.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <set>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "table/cells/cells.h"
#include "table/cells/narrow_integers.h"
#include "table/cells/numbers.h"
#include "table/encode/encoder.h"
#include "table/encode/feature_blocks.h"
#include "table/read/csv_records.h"

namespace gramian {
namespace text_cells_test {
namespace {

using Strings = std::vector<std::string>;

Strings strings_of(const TextCells& cells) { return {cells.begin(), cells.end()}; }

std::string pick(const Strings& choices, std::mt19937_64& random) {
  return choices[random() % choices.size()];
}

std::string random_digits(std::size_t most, std::mt19937_64& random) {
  std::string digits(random() % (most + 1), '0');
  for (char& digit : digits) digit = "00123456789"[random() % 11];
  return digits;
}

/// Numbers in many spellings, and strings that are nearly numbers.
Strings random_cells(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Strings cells(count);
  for (std::string& cell : cells) {
    const std::size_t most = std::array{1, 3, 12, 24}[random() % 4];
    cell = pick({"", "", "", "", "-", "-", "+", "$", "(", "é"}, random);
    cell += random_digits(most, random);
    cell += pick({"", ".", ".", ",", ",", "-"}, random);
    cell += random_digits(most, random);
    cell +=
        pick({"", "", "", "", "", "e5", "E-07", "e+99", "e-400", "e", "%", ".5", {'\0'}}, random);
  }
  return cells;
}

TEST(TextCells, GiveBackEveryStringAndEverySelection) {
  const Strings plain = random_cells(5000, 1);
  const TextCells cells = plain;
  EXPECT_EQ(strings_of(cells), plain);
  std::mt19937_64 random(2);
  std::vector<Index> rows(300);
  for (Index& row : rows) row = static_cast<Index>(random() % rows.size());
  EXPECT_EQ(strings_of(cells.select(rows)), gather(plain, rows));
  EXPECT_EQ(strings_of(cells.select(rows).select(rows)), gather(gather(plain, rows), rows));
  EXPECT_TRUE(TextCells().select(rows).empty());
}

TEST(TextCells, ChangeWithoutChangingTheirCopies) {
  TextCells first = {"007", "b"};
  TextCells copy = first;
  TextCells chosen = first.select(std::vector<Index>{1});
  first.push_back("1.0");
  copy.push_back("1.00");
  chosen.push_back("-0");
  EXPECT_EQ(strings_of(first), (Strings{"007", "b", "1.0"}));
  EXPECT_EQ(strings_of(copy), (Strings{"007", "b", "1.00"}));
  EXPECT_EQ(strings_of(chosen), (Strings{"b", "-0"}));
}

TEST(TextCells, CountTheDistinctStringsInOrder) {
  const Strings plain = random_cells(3000, 3);
  const DistinctCells found = TextCells(plain).distinct();
  const Strings values = strings_of(found.values);
  EXPECT_EQ(gather(values, found.places), plain);
  EXPECT_EQ(values.size(), std::set(plain.begin(), plain.end()).size());
  EXPECT_LT(values.size(), plain.size());
  EXPECT_TRUE(std::ranges::is_sorted(found.first_rows));
  for (std::size_t k = 0; k < values.size(); k += 7) {
    EXPECT_EQ(found.counts[k], std::ranges::count(plain, values[k]));
    EXPECT_EQ(found.first_rows[k], std::ranges::find(plain, values[k]) - plain.begin());
  }
}

TEST(TextCells, HaveTheDecimalsThatParsingGivesToTheLastBit) {
  Strings plain = random_cells(10000, 4);
  // Halfway between two doubles, beside that, and the longest that are divided as whole numbers.
  append({"9007199254740993", "9007199254740993.001", "4503599627370497.5", "4503599627370496.500",
          "4503599627370496.501", "9999999999999999999", ".9999999999999999999", "-0.0"},
         plain);
  const TextCells cells = plain;
  for (const char mark : {'.', ','}) {
    const std::vector<double> values = cells.decimals(mark);
    std::vector<Index> others;
    for (std::size_t row = 0; row < plain.size(); ++row) {
      if (std::isnan(values[row])) {
        others.push_back(static_cast<Index>(row));
        continue;
      }
      const Amount parsed = parse_amount(plain[row], mark).value_or(Amount{0, "no number"});
      ASSERT_EQ(parsed.symbol, "") << plain[row];
      ASSERT_EQ(std::bit_cast<std::uint64_t>(values[row]),
                std::bit_cast<std::uint64_t>(parsed.value))
          << plain[row];
    }
    EXPECT_EQ(cells.non_decimal_rows(mark), others);
    EXPECT_GT(plain.size() - others.size(), 1000);
  }
}

TEST(TextCells, LeaveEveryCellThatIsNamedAsMissingToBeReadAsText) {
  Strings plain = random_cells(2000, 5);
  append({"9,999", "9999", "9999.0", "-1,50", "-1.5", "0", "-0,0"}, plain);
  const CellRules rules = {.missing = {"9999", "-1,5", "0", plain[0], plain[1]}};
  for (const char mark : {'.', ','}) {
    const std::vector<Index> rows = rows_to_read_as_text({"x", plain, {}, mark}, rules);
    EXPECT_LT(rows.size(), plain.size());
    for (Index row = 0; row < std::ssize(plain); ++row) {
      ASSERT_TRUE(!rules.lacks_number(plain[row]) || std::ranges::binary_search(rows, row))
          << plain[row];
    }
  }
}

TEST(TextCells, GiveTheTypesWarningsAndFeaturesOfCellsThatAreReadAsText) {
  const auto outcome = [](const Strings& cells, char mark) {
    const Table table = {.columns = {{"x", cells, {}, mark}}};
    std::vector<Warning> warnings;
    std::string text;
    try {
      const auto specs = infer_columns(table, "", {}, {.missing = {"77"}}, warnings);
      const Matrix rows = as_matrix(fit_encoder(table, specs).encode(table, warnings));
      text = fmt::format("{}; {}; {}; {}", name_of(specs[0].type), specs[0].reason,
                         specs[0].missing, fmt::join(rows.values, " "));
    } catch (const InputError& error) {
      text = error.what();
    }
    for (const Warning& warning : warnings) text += '\n' + warning.message;
    std::erase(text, '+');
    return text;
  };
  std::mt19937_64 random(6);
  for (int trial = 0; trial < 100; ++trial) {
    const char mark = trial % 2 == 0 ? '.' : ',';
    Strings plain(40);
    for (std::string& cell : plain) {
      cell =
          std::to_string(100 + random() % 500) + (trial % 3 == 0 ? "" : mark + std::string("25"));
    }
    for (int odd = 0; odd < 3; ++odd) {
      const std::string cell = pick({"", "NA", "none", "77", "9999", "5%", "$5", "x"}, random);
      plain[random() % plain.size()] = cell;
    }
    // A plus sign changes no number, but makes its cell no plain decimal.
    Strings with_signs = plain;
    for (std::string& cell : with_signs) {
      if (parse_bare_number(cell)) cell.insert(cell.begin(), '+');
    }
    ASSERT_EQ(TextCells(with_signs).non_decimal_rows(mark).size(), plain.size());
    EXPECT_EQ(outcome(plain, mark), outcome(with_signs, mark));
  }
}

TEST(TextCells, AreEncodedAlikeOnAnyNumberOfThreads) {
  std::mt19937_64 random(8);
  Table table = {.columns = {{"number"}, {"category"}}};
  for (int row = 0; row < 10000; ++row) {
    table.columns[0].cells.push_back("0." + random_digits(6, random));
    table.columns[1].cells.push_back(pick({"red", "green", ""}, random));
  }
  const auto encoded = [&](int threads) {
    std::vector<Warning> warnings;
    const Encoder encoder =
        fit_encoder(table, {{"number"}, {"category", ColumnType::category}}, {.threads = threads});
    return as_matrix(encoder.encode(table, warnings)).values;
  };
  EXPECT_EQ(encoded(1), encoded(2));
}

TEST(NarrowIntegers, WidenEachBlockAsItNeeds) {
  std::vector<std::uint64_t> plain(NarrowIntegers::block_size + 100, 255);
  plain[3] = 256;
  plain[70] = 65536;
  plain[NarrowIntegers::block_size - 1] = std::uint64_t{1} << 32;
  plain[NarrowIntegers::block_size + 5] = ~std::uint64_t{0};
  NarrowIntegers narrow;
  for (const std::uint64_t value : plain) narrow.push_back(value);
  ASSERT_EQ(narrow.size(), plain.size());
  for (std::size_t k = 0; k < plain.size(); ++k) ASSERT_EQ(narrow[k], plain[k]);
}

TEST(RecordSplitter, CutsALineWithoutQuotesAsItCutsOneWithThem) {
  std::mt19937_64 random(7);
  for (const char separator : {',', '\t', ';'}) {
    RecordSplitter splitter("t.csv", {separator});
    for (int trial = 0; trial < 300; ++trial) {
      std::string line = "a";
      line += separator;
      for (int k = 0; k < 6; ++k) line += pick({"", " ", "\t", ",", ";", "1", "é"}, random);
      const Record simple = splitter.add_line(line, 1).value_or(Record{});
      line.replace(0, 1, "\"a\"");
      ASSERT_GT(simple.cells.size(), 1);
      ASSERT_EQ(simple.cells, splitter.add_line(line, 1).value_or(Record{}).cells) << line;
    }
  }
}

TEST(FeatureBlocks, LieSideBySideAndWarnOnceWhetherDenseOrSparse) {
  for (const std::size_t width : {2, 100}) {
    const auto write = [](BlockWriter& block, std::vector<Warning>& warnings) {
      block.add(1, 5);
      block.end_row();
      block.end_row();
      block.add(0, 6);
      block.add(1, 7);
      block.end_row();
      warnings.push_back({Warning::Kind::data, "odd"});
    };
    const std::vector<FeatureBlock> blocks = {
        {width, write, true}, {width, write, false}, {width, write, true}};
    std::vector<Warning> warnings;
    const Rows rows = side_by_side(blocks, 3, warnings);
    Matrix expected = zeros(3, 3 * width);
    for (std::size_t first = 0; first < 3 * width; first += width) {
      row_of(expected, 0)[first + 1] = 5;
      row_of(expected, 2)[first] = 6;
      row_of(expected, 2)[first + 1] = 7;
    }
    EXPECT_EQ(as_matrix(rows).values, expected.values);
    EXPECT_EQ(rows.storage().is_sparse(), width == 100);
    EXPECT_EQ(warnings.size(), 3);
  }
}

}  // namespace
}  // namespace text_cells_test
}  // namespace gramian
