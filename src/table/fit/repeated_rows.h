#ifndef GRAMIAN_TABLE_FIT_REPEATED_ROWS_H
#define GRAMIAN_TABLE_FIT_REPEATED_ROWS_H

#include <cstddef>
#include <span>
#include <vector>

#include "table/encode/encoder.h"

// A model that has learnt a row by heart also gets the row's copies right. So a score or a
// calibration on held-out rows is honest only if copies stay on one side of the split.

namespace gramian {

constexpr std::size_t fewest_rows_to_hold_out = 15;

/// How many rows must stay with an earlier, equal row in every split. Where they cannot, this warns
/// and gives 0. `originals` is from first_equal_rows().
std::size_t count_copies(const Encoder& encoder, const Rows& rows, std::span<const Index> originals,
                         std::vector<Warning>& warnings);

/// Unties the copies of a row that is far commoner than the others, as a row of blanks may be. New
/// data will have that row too, and together its copies would swamp one side of a split.
void release_usual_rows(std::span<Index> originals);

/// Groups replace the rule for copies, so a copy in another group can cross a split. There may be
/// no groups.
void warn_of_copies_across_groups(std::span<const Index> originals, std::span<const Index> groups,
                                  std::vector<Warning>& warnings);

}  // namespace gramian

#endif
