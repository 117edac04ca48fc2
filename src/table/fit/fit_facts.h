#ifndef GRAMIAN_TABLE_FIT_FIT_FACTS_H
#define GRAMIAN_TABLE_FIT_FIT_FACTS_H

#include <cstddef>
#include <string>

#include "table/fit/part_trainer.h"

namespace gramian {

/// What a model file keeps about a fit whose model was trained on so many rows. `cuts` says what
/// the time limit cut short, and `why_approximate` why the fit chose to approximate. Both may be
/// empty.
NamedValues<std::string> facts_of(const PartTrainer& trainer, const TableFit& fit, std::size_t rows,
                                  const std::string& cuts, const std::string& why_approximate,
                                  const Context& context);

}  // namespace gramian

#endif
