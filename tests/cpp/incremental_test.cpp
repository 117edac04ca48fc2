#include <gtest/gtest.h>

#include <limits>
#include <numeric>
#include <stop_token>

#include "data/arrays.h"
#include "gramian/front/stream_sections.h"
#include "reference.h"

namespace gramian::test {
namespace {

constexpr Formulation streamed_formulations[] = {Formulation::c_svc, Formulation::nu_svc,
                                                 Formulation::one_class, Formulation::epsilon_svr,
                                                 Formulation::nu_svr};

Dataset chunk_of(const Dataset& data, Index begin, std::size_t size) {
  std::vector<Index> rows(size);
  std::iota(rows.begin(), rows.end(), begin);
  return gather(data, rows);
}

TEST(Incremental, AWarmFitReachesItsTolerance) {
  for (const Formulation kind : streamed_formulations) {
    const Dataset data = noisy_data(120, 3, is_classifier(kind) ? 2 : 0, 1);
    Options options = {.formulation = kind, .kernel = Kernel::rbf(2)};
    const Model earlier = train(chunk_of(data, 0, 100), options);
    options.c = 2;
    const Dataset later = chunk_of(data, 20, 100);
    const Model model = train_from(earlier, later, options);
    EXPECT_LE(true_gap(later, options, model.data(), plain_rbf(2)), options.tolerance);
  }
}

TEST(Incremental, AStreamKeepsItsWeightWithinItsBudget) {
  const Context context = {.memory_budget = 10000};
  for (const Formulation kind : streamed_formulations) {
    const Dataset data = noisy_data(400, 3, is_classifier(kind) ? 2 : 0, 2);
    const Options options = {.formulation = kind, .kernel = Kernel::rbf(2)};
    SvmStream stream = start_stream(chunk_of(data, 0, 200), {2, 1, 0}, options, context);
    stream = continue_stream(stream, chunk_of(data, 200, 200), options, context);
    const std::vector<double>& weights = stream.kept.data.weights;
    EXPECT_EQ(std::accumulate(weights.begin(), weights.end(), 0.0), 400);
    EXPECT_FALSE(stream.is_exact);
    Sections sections;
    put_model(stream.model, sections);
    put_stream(stream, sections);
    EXPECT_LE(encode_sections(sections).size(), context.memory_budget);
    const auto read = get_stream(sections, stream.model);
    EXPECT_TRUE(read && read->kept.positions == stream.kept.positions);
    for (const double damage : {0.0, std::numeric_limits<double>::infinity()}) {
      sections["stream.weights"] = std::vector<double>(weights.size(), damage);
      EXPECT_THROW(get_stream(sections, stream.model), InputError);
    }
    sections["stream.weights"] = std::vector<double>{1};
    EXPECT_THROW(get_stream(sections, stream.model), InputError);
  }
}

TEST(Incremental, AStreamGoesOnFromTrainingAndRefusesWhatDoesNotSuit) {
  const Dataset data = noisy_data(100, 3, 2, 3);
  const Options options = {.formulation = Formulation::nu_svc, .kernel = Kernel::rbf(2)};
  const SvmStream stream =
      stream_after_training(train(data, options), 100, data.targets, {}, options);
  const SvmStream next = continue_stream(stream, chunk_of(data, 0, 10), options);
  const std::vector<double>& weights = next.kept.data.weights;
  EXPECT_NEAR(std::accumulate(weights.begin(), weights.end(), 0.0), 110, 1e-9);
  EXPECT_THROW(continue_stream(stream, noisy_data(10, 4, 2, 4), options), InputError);
  EXPECT_THROW(continue_stream(stream, noisy_data(50, 3, 5, 4), options), InputError);
  EXPECT_THROW(continue_stream(stream, data, Options()), InputError);
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(continue_stream(stream, data, options, {.stop = stop.get_token()}), Cancelled);
}

}  // namespace
}  // namespace gramian::test
