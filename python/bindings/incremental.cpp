#include "gramian/incremental.h"

#include "arrays.h"
#include "call.h"
#include "gramian/front/stream_sections.h"

namespace gramian::python {
namespace {

Model train_warm(const Model& earlier, const Rows& rows, const InputArray<double>& targets,
                 const InputArray<double>& weights, const Options& options, const Call& call) {
  const Dataset data = {rows, to_vector(targets), to_vector(weights)};
  return run(call, operations(rows.size(), rows),
             [&](const Context& context) { return train_from(earlier, data, options, context); });
}

SvmStream learn_first_chunk(const InputArray<double>& classes, const Rows& rows,
                            const InputArray<double>& targets, const InputArray<double>& weights,
                            const Options& options, const Call& call) {
  const Dataset chunk = {rows, to_vector(targets), to_vector(weights)};
  const std::vector<double> labels = to_vector(classes);
  return run(call, long_work,
             [&](const Context& context) { return start_stream(chunk, labels, options, context); });
}

SvmStream learn_next_chunk(const SvmStream& stream, const Rows& rows,
                           const InputArray<double>& targets, const InputArray<double>& weights,
                           const Options& options, const Call& call) {
  const Dataset chunk = {rows, to_vector(targets), to_vector(weights)};
  return run(call, long_work, [&](const Context& context) {
    return continue_stream(stream, chunk, options, context);
  });
}

SvmStream stream_of_fit(const Model& model, std::size_t rows, const InputArray<double>& targets,
                        const InputArray<double>& weights, const Options& options) {
  return stream_after_training(model, rows, {targets.data(), targets.size()},
                               {weights.data(), weights.size()}, options);
}

}  // namespace

void bind_incremental(nb::module_& module) {
  nb::class_<SvmStream>(module, "SvmStream")
      .def("model", [](const SvmStream& stream) { return stream.model; })
      .def_prop_ro("rows_seen", [](const SvmStream& stream) { return stream.kept.rows_seen; })
      .def_ro("is_exact", &SvmStream::is_exact);
  module.def("train_from", train_warm);
  module.def("start_stream", learn_first_chunk);
  module.def("continue_stream", learn_next_chunk);
  module.def("stream_after_training", stream_of_fit);
  module.def("put_stream", put_stream, WithoutGil());
  module.def("get_stream", get_stream, WithoutGil());
}

}  // namespace gramian::python
