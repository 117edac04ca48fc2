// The jobs of an approximate fit and their answers, as sections. They pass only between processes
// of one build, and are never stored.

#ifndef GRAMIAN_STORE_JOB_SECTIONS_H
#define GRAMIAN_STORE_JOB_SECTIONS_H

#include <string>

#include "gramian/front/sections.h"
#include "learn/approximate/row_source.h"

namespace gramian {

void put_problem(const ApproximateProblem& problem, Sections& sections);
ApproximateProblem get_problem(const Sections& sections);

void put_dataset(const Dataset& data, const std::string& prefix, Sections& sections);
Dataset get_dataset(const Sections& sections, const std::string& prefix);

void put_summary(const RowSummary& summary, Sections& sections);
RowSummary get_summary(const Sections& sections);

void put_cell_job(const CellJob& job, Sections& sections);
/// Requires the sections of a problem too.
CellJob get_cell_job(const Sections& sections);

void put_cell_fits(const CellFits& fits, Sections& sections);
CellFits get_cell_fits(const Sections& sections, const Kernel& kernel);

void put_pass(const LossPass& pass, Sections& sections);
LossPass get_pass(const Sections& sections);

void put_loss_sums(const LossSums& sums, Sections& sections);
LossSums get_loss_sums(const Sections& sections);

/// Only the lower triangle of a square matrix is sent, and in float unless `in_double`.
void put_triangle(const EigenMatrix& matrix, bool in_double, Sections& sections);
/// Adds that triangle to the one of `sum`, which must have the right size.
void add_triangle(const Sections& sections, EigenMatrix& sum);

/// All that feature_square() needs of them.
void put_landmarks(const Landmarks& landmarks, bool in_double, Sections& sections);
Landmarks get_landmarks(const Sections& sections);

}  // namespace gramian

#endif
