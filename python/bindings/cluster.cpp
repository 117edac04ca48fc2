
#include "gramian/front/cluster.h"

#include <algorithm>

#include "arrays.h"
#include "call.h"
#include "gramian/front/partitioned.h"

namespace gramian::python {
namespace {

struct OpenShard {
  std::function<void(int socket)> serve;
};

nb::bytes fit_part(const Dataset& data, const Options& options, std::size_t part, std::size_t parts,
                   const Call& call) {
  return to_bytes(run(call, long_work, [&](const Context& context) {
    return train_part(data, options, part, parts, context);
  }));
}

Model join(const Dataset& data, const Options& options, const nb::list& parts, const Call& call) {
  const std::vector<std::string> strings = to_strings(parts);
  return run(call, long_work,
             [&](const Context& context) { return join_parts(data, options, strings, context); });
}

/// Its connect() also gets a function to call now and then, which raises once the fit is cancelled.
ShardKeeper keeper_in_python(const nb::object& shards, const std::stop_token& stop) {
  const auto check_stop = [stop] {
    if (stop.stop_requested()) throw Cancelled();
  };
  return {
      [&shards, check_stop](std::size_t shard, int losses) {
        const nb::gil_scoped_acquire held;
        return nb::cast<int>(shards.attr("connect")(shard, losses, nb::cpp_function(check_stop)));
      },
      [&shards, check_stop](std::size_t shard) {
        check_stop();
        const nb::gil_scoped_acquire held;
        return nb::cast<bool>(shards.attr("is_alive")(shard));
      },
      [&shards](std::size_t shard) {
        const nb::gil_scoped_acquire held;
        return nb::cast<std::string>(shards.attr("describe")(shard));
      }};
}

Model fit_sharded(const InputArray<Index>& shard_of_row, const nb::object& shards,
                  const InputArray<double>& targets, const InputArray<double>& weights,
                  const Options& options, const Call& call) {
  return run(call, long_work, [&](const Context& context) {
    return train_sharded(
        {to_vector(shard_of_row), exchange_on_sockets(keeper_in_python(shards, context.stop)),
         to_vector(targets), to_vector(weights)},
        options, context);
  });
}

std::string_view view_of_bytes(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// Dask sends an array without the copies that bytes would need, so large answers are arrays.
using Message = InputArray<std::uint8_t>;

std::string_view view_of_message(const Message& message) {
  return {reinterpret_cast<const char*>(message.data()), message.size()};
}

OutputArray<std::uint8_t> to_message(std::string bytes) {
  auto held = std::make_unique<std::string>(std::move(bytes));
  const nb::capsule owner(held.get(),
                          [](void* text) noexcept { delete static_cast<std::string*>(text); });
  std::string& kept = *held.release();
  return OutputArray<std::uint8_t>(kept.data(), {kept.size()}, owner);
}

/// Calls the keeper's method of this name, which returns a list of messages.
auto method_with_messages(const nb::object& keeper, const char* name) {
  return [&keeper, name](const std::string& job, std::size_t count) {
    const nb::gil_scoped_acquire held;
    std::vector<std::string> answers;
    for (const nb::handle answer : keeper.attr(name)(to_bytes(job), count)) {
      answers.emplace_back(view_of_message(nb::cast<Message>(answer)));
    }
    return answers;
  };
}

PartitionKeeper partitions_in_python(const nb::object& keeper) {
  PartitionKeeper wrapped;
  wrapped.ask = [&keeper](const std::string& job) {
    const nb::gil_scoped_acquire held;
    return std::string(view_of_bytes(nb::cast<nb::bytes>(keeper.attr("ask")(to_bytes(job)))));
  };
  wrapped.fit_cells = method_with_messages(keeper, "fit_cells");
  wrapped.share_out = method_with_messages(keeper, "share_out");
  return wrapped;
}

template <class AnyOptions>
auto fit_partitioned(const nb::object& keeper, const AnyOptions& options, const Call& call) {
  return run(call, long_work, [&](const Context& context) {
    return train_partitioned(partitions_in_python(keeper), options, context);
  });
}

nb::bytes answer_for(const nb::bytes& job, const Partition& partition, const Call& call) {
  const std::string_view asked = view_of_bytes(job);
  return to_bytes(run(call, long_work, [&](const Context& context) {
    return answer_job(asked, partition, context);
  }));
}

nb::bytes merged_answer(const nb::list& answers) {
  const std::vector<std::string> strings = to_strings(answers);
  std::string merged;
  {
    const nb::gil_scoped_release released;
    merged = merge_answers(strings);
  }
  return to_bytes(merged);
}

nb::list pieces_for_cells(const nb::bytes& job, const Partition& partition, std::size_t groups,
                          const Call& call) {
  const std::string_view asked = view_of_bytes(job);
  std::vector<std::string> pieces = run(call, long_work, [&](const Context& context) {
    return split_for_cells(asked, partition, groups, context);
  });
  nb::list list;
  for (std::string& piece : pieces) list.append(to_message(std::move(piece)));
  return list;
}

OutputArray<std::uint8_t> fitted_cells(const nb::bytes& job, const std::vector<Message>& pieces,
                                       const Call& call) {
  const std::string_view asked = view_of_bytes(job);
  std::vector<std::string_view> views(pieces.size());
  std::ranges::transform(pieces, views.begin(), view_of_message);
  return to_message(run(call, long_work, [&](const Context& context) {
    return fit_cell_group(asked, views, context);
  }));
}

OutputArray<std::uint8_t> share_of_answer(const nb::bytes& job, std::size_t share,
                                          std::size_t shares, const Call& call) {
  const std::string_view asked = view_of_bytes(job);
  return to_message(run(call, long_work, [&](const Context& context) {
    return answer_share(asked, share, shares, context);
  }));
}

void bind_partitions(nb::module_& module) {
  nb::class_<Partition>(module, "Partition")
      .def(nb::new_([](const Rows& rows, const InputArray<double>& targets,
                       const InputArray<double>& weights, std::int64_t first_row) {
        Partition partition;
        partition.data = {rows, to_vector(targets), to_vector(weights)};
        partition.first_row = first_row;
        return partition;
      }));
  module.def("train_partitioned", &fit_partitioned<Options>);
  module.def("train_partitioned", &fit_partitioned<LogisticOptions>);
  module.def("train_partitioned", [](const nb::object& keeper, const RidgeOptions& options,
                                     std::size_t targets, const Call& call) {
    return run(call, long_work, [&](const Context& context) {
      return train_partitioned(partitions_in_python(keeper), options, targets, context);
    });
  });
  module.def("answer_job", answer_for);
  module.def("answer_share", share_of_answer);
  module.def("to_message",
             [](const Sections& sections) { return to_message(encode_sections(sections)); });
  module.def("from_message", [](const Message& message) {
    return decode_sections(view_of_message(message), "the model from the workers");
  });
  module.def("merge_answers", merged_answer);
  module.def("split_for_cells", pieces_for_cells);
  module.def("fit_cell_group", fitted_cells);
}

}  // namespace

void bind_cluster(nb::module_& module) {
  module.attr("has_shard_sockets") = has_shard_sockets();
  nb::class_<OpenShard>(module, "Shard")
      .def("__init__",
           [](OpenShard* shard, const Rows& rows, const Call& call) {
             new (shard) OpenShard{open_shard(rows, context_of(call))};
           })
      .def(
          "serve", [](const OpenShard& shard, int socket) { shard.serve(socket); }, WithoutGil());
  module.def("train_part", fit_part);
  module.def("join_parts", join);
  module.def("train_sharded", fit_sharded);
  bind_partitions(module);
}

}  // namespace gramian::python
