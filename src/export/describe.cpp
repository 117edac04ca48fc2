#include "export/describe.h"

#include <fmt/format.h>

#include <algorithm>

#include "export/class_rule.h"
#include "export/precision.h"
#include "export/samples.h"
#include "gramian/error.h"
#include "gramian/front/text.h"
#include "table/fit/table_model.h"

namespace gramian {
namespace {

std::size_t exported_width(const ExportSource& source) {
  if (source.table) return source.table->features();
  const Rows& centres = source.machine.centres();
  const std::size_t least = std::max(centres.columns(), features_named_by(source.machine.kernel()));
  if (source.features == 0) return least;
  // Only sparse centres leave the width open.
  if (source.features < least || (source.features > least && !centres.is_sparse())) {
    throw InputError(fmt::format("the rows are said to have {} features, but the model uses {}",
                                 source.features, least));
  }
  return source.features;
}

ValueRule value_rule(const ExportSource& source, std::size_t functions) {
  return {source.table ? source.table->data().target_scale : TargetScale{}, source.amplitude,
          source.has_flat_target && functions == 1};
}

void name_columns_by_position(PortableInputs& inputs) {
  for (InputColumn& column : inputs.columns) {
    column.name = fmt::format("x{}", parse_whole_number(column.name, 1, INT32_MAX) - 1);
  }
}

}  // namespace

PortableModel describe_for_export(const ExportSource& source) {
  const Expansion& expansion = source.machine.expansion();
  require_portable(expansion.kernel());
  const std::size_t features = exported_width(source);
  PortableModel model;
  model.kernel_text = shorten_weights(expansion.kernel().str());
  model.inputs = source.table ? portable_inputs(*source.table) : PortableInputs{features};
  if (features == 0 || expansion.offsets().empty()) {
    throw InputError("a model without features or without outputs cannot be exported");
  }
  OrderedClasses classes;
  if (classifies(source.machine)) {
    classes = ordered_classes(source);
    model.rule = classes.rule;
  } else {
    for (std::size_t f = 0; f < expansion.offsets().size(); ++f) classes.functions.push_back({f});
    model.rule = value_rule(source, classes.functions.size());
  }
  model.sums = portable_sums(expansion, classes.functions, features);
  const Samples samples = take_samples(source, classes, model);
  model.samples = samples.answers;
  model.float_suffices = does_float_suffice(model, samples.spreads);
  if (source.has_numbered_columns) name_columns_by_position(model.inputs);
  return model;
}

}  // namespace gramian
