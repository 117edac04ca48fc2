#include "gramian/front/stream_sections.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "learn/svm/stream_learner.h"

namespace gramian {

void put_stream(const SvmStream& stream, Sections& sections) {
  const KeptRows& kept = stream.kept;
  sections["stream.state"] =
      std::vector<std::int64_t>{kept.rows_seen, kept.is_complete ? 1 : 0, stream.is_exact ? 1 : 0};
  sections["stream.dilution"] = std::vector<double>{kept.dilution};
  sections["stream.targets"] = kept.data.targets;
  sections["stream.weights"] = kept.data.weights;
  // After an ordinary fit the kept rows are the support vectors, which the file has already.
  if (kept.data.rows.size() == 0 && !stream.model.data().support_indices.empty()) return;
  put_rows(kept.data.rows, "stream.rows", sections);
  sections["stream.positions"] = kept.positions;
}

std::optional<SvmStream> get_stream(const Sections& sections, const Model& model) {
  if (!sections.contains("stream.state")) return std::nullopt;
  const auto& state = sized_section<std::vector<std::int64_t>>(sections, "stream.state", 3);
  KeptRows kept;
  kept.rows_seen = state[0];
  kept.is_complete = state[1] != 0;
  kept.dilution = sized_section<std::vector<double>>(sections, "stream.dilution", 1)[0];
  kept.data.targets = section<std::vector<double>>(sections, "stream.targets");
  kept.data.weights = section<std::vector<double>>(sections, "stream.weights");
  if (sections.contains("stream.positions")) {
    kept.data.rows = get_rows(sections, "stream.rows");
    kept.positions = section<std::vector<std::int64_t>>(sections, "stream.positions");
  } else {
    const ModelData& data = model.data();
    kept.data.rows = data.support_vectors.select({});
    kept.positions.assign(data.support_indices.begin(), data.support_indices.end());
  }
  SvmStream stream = {model, std::move(kept), state[2] != 0};
  check_stream(stream);
  return stream;
}

}  // namespace gramian
