#ifndef GRAMIAN_TABLE_TARGET_H
#define GRAMIAN_TABLE_TARGET_H

#include <string>
#include <vector>

#include "table/table_model.h"

namespace gramian {

struct InferredTask {
  TableTask task = TableTask::classification;
  std::string reason = {};
};

/// Classes or regression. Throws InputError for a column that is neither.
InferredTask infer_task(const Table& table, const TableColumn& target);

/// The distinct labels, in the order of their values if they are numbers.
std::vector<std::string> find_classes(const Table& table, const TableColumn& target);

/// The label "normal" if there is one, and otherwise the commonest.
std::string find_normal_label(const Table& table, const TableColumn& target);

/// Places in `classes`: NaN where the label is missing, and -1 where it is not among them.
std::vector<double> read_classes(const Table& table, const TableColumn& target,
                                 const std::vector<std::string>& classes);

/// 0 for the normal label, 1 for any other, and NaN where it is missing.
std::vector<double> read_anomalies(const Table& table, const TableColumn& target,
                                   const std::string& normal_label);

/// The rows whose target is not NaN. Warns of the others, and throws InputError if there is none.
std::vector<Index> rows_with_target(const Table& table, const std::string& name,
                                    const std::vector<double>& targets,
                                    std::vector<Warning>& warnings);

}  // namespace gramian

#endif
