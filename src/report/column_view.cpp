#include "report/column_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "table/cells/dates.h"

namespace gramian::report {
namespace {

constexpr std::size_t most_lanes = 24;
/// The lane of the categories that have no feature.
constexpr const char* other_category = "(other)";

double coordinate(Point point, std::size_t dimension) { return dimension == 0 ? point.x : point.y; }

std::string time_text(double days) {
  const int second = std::min(static_cast<int>(86400 * (days - std::floor(days))), 86399);
  return fmt::format("{} {:02}:{:02}:{:02}", date_text(days), second / 3600, second / 60 % 60,
                     second % 60);
}

Rows indexed_rows(const std::vector<Index>& indices, const std::vector<Point>& points) {
  std::vector<std::int64_t> offsets = {0};
  std::vector<Index> columns;
  std::vector<double> values;
  for (const Point point : points) {
    for (std::size_t dimension = 0; dimension < indices.size(); ++dimension) {
      columns.push_back(indices[dimension]);
      values.push_back(coordinate(point, dimension));
    }
    offsets.push_back(static_cast<std::int64_t>(values.size()));
  }
  return Rows::sparse(std::move(offsets), std::move(columns), std::move(values),
                      static_cast<std::size_t>(indices.back()) + 1);
}

}  // namespace

std::optional<ColumnView> ColumnView::of(const Encoder& encoder) {
  if (encoder.indexed) {
    const std::size_t count = encoder.feature_count();
    if (encoder.indexed->unit_length || count == 0 || count > 2) return std::nullopt;
    ColumnView view(&encoder);
    view.features_ = encoder.features();
    for (const Feature& feature : view.features_) {
      view.columns_.push_back({.name = feature.name, .first_feature = view.columns_.size()});
    }
    return view;
  }
  std::vector<std::size_t> used;
  for (std::size_t i = 0; i < encoder.columns.size(); ++i) {
    if (encoder.columns[i].type != ColumnType::ignored) used.push_back(i);
  }
  return slice(encoder, used, {});
}

std::optional<ColumnView> ColumnView::slice(const Encoder& encoder,
                                            const std::vector<std::size_t>& places, Table others) {
  if (places.empty() || places.size() > 2) return std::nullopt;
  ColumnView view(&encoder);
  for (const std::size_t place : places) {
    const ColumnSpec& column = encoder.columns[place];
    const ColumnCoding& coding = encoder.codings[place];
    if (coding.is_cycles_only) return std::nullopt;  // Its features do not tell the date.
    if (column.type == ColumnType::text || column.type == ColumnType::sequence ||
        encoder.width(place) == 0 || coding.terms.size() > most_lanes) {
      return std::nullopt;
    }
    std::size_t first_feature = 0;
    for (std::size_t i = 0; i < place; ++i) first_feature += encoder.width(i);
    view.columns_.push_back({column.name, column.type, coding.terms, first_feature});
    std::erase_if(others.columns, [&](const TableColumn& own) { return own.name == column.name; });
  }
  view.features_ = encoder.features();
  view.others_ = std::move(others);
  return view;
}

ColumnView ColumnView::of_features(const std::vector<std::string>& names) {
  ColumnView view(nullptr);
  for (const std::string& name : names) {
    view.columns_.push_back({.name = name, .first_feature = view.features_.size()});
    view.features_.push_back({name});
  }
  return view;
}

double ColumnView::value_in(const Shown& column, const std::vector<Rows::Entry>& row) const {
  const auto users_value = [&](std::size_t feature) {
    const auto entry = std::ranges::find(row, static_cast<Index>(feature), &Rows::Entry::column);
    return features_[feature].users_value(entry == row.end() ? 0 : entry->value);
  };
  if (column.type != ColumnType::category) return users_value(column.first_feature);
  std::size_t lane = 0;
  while (lane < column.categories.size() && users_value(column.first_feature + lane) < 0.5) ++lane;
  return static_cast<double>(lane);
}

std::vector<Point> ColumnView::place(const Rows& rows) const {
  std::vector<Point> points(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::vector<Rows::Entry> entries = rows.entries(row);
    points[row].x = value_in(columns_[0], entries);
    if (dimensions() == 2) points[row].y = value_in(columns_[1], entries);
  }
  return points;
}

Rows ColumnView::rows_at(const std::vector<Point>& points) const {
  if (encoder_ == nullptr) {
    std::vector<double> values;
    for (const Point point : points) {
      for (std::size_t d = 0; d < dimensions(); ++d) values.push_back(coordinate(point, d));
    }
    return Rows::dense(std::move(values), dimensions());
  }
  Table table = {.source = "the picture"};
  if (!others_.columns.empty()) table = others_.select(std::vector<Index>(points.size(), 0));
  std::vector<Warning> far_from_training;
  if (encoder_->indexed) {
    table.features = indexed_rows(encoder_->indexed->indices, points);
    return encoder_->encode(table, far_from_training);
  }
  for (std::size_t dimension = 0; dimension < dimensions(); ++dimension) {
    const Shown& shown = columns_[dimension];
    TableColumn& column = table.columns.emplace_back(TableColumn{shown.name});
    for (const Point point : points) {
      const double value = coordinate(point, dimension);
      if (shown.type == ColumnType::number) {
        column.numbers.push_back(value);
      } else if (shown.type == ColumnType::date) {
        column.cells.push_back(time_text(value));
      } else {
        const auto lane = static_cast<std::size_t>(std::lround(std::max(value, 0.0)));
        const bool is_known = lane < shown.categories.size();
        column.cells.push_back(is_known ? shown.categories[lane] : other_category);
      }
    }
  }
  return encoder_->encode(table, far_from_training);
}

Axis ColumnView::axis(std::size_t dimension, const std::vector<Point>& points) const {
  const Shown& column = columns_[dimension];
  std::vector<double> values;
  values.reserve(points.size());
  for (const Point point : points) values.push_back(coordinate(point, dimension));
  if (column.type != ColumnType::category) {
    Axis axis = {.label = column.name, .is_date = column.type == ColumnType::date};
    axis.cover(values);
    return axis;
  }
  std::vector<std::string> lanes = column.categories;
  std::ranges::replace(lanes, std::string(), std::string("(missing)"));
  if (std::ranges::count(values, static_cast<double>(lanes.size())) > 0) {
    lanes.emplace_back(other_category);
  }
  return Axis::of_lanes(column.name, std::move(lanes));
}

}  // namespace gramian::report
