#include <gmock/gmock.h>

#include "gramian/compress.h"
#include "gramian/front/sections.h"
#include "reference.h"

namespace gramian::test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string bytes_of(const Model& model) {
  Sections sections;
  put_model(model, sections);
  return encode_sections(sections);
}

Model model_from(const std::string& bytes) { return get_model(decode_sections(bytes, "m")); }

TEST(ModelFile, ALoadedModelPredictsTheSameBits) {
  Dataset data = noisy_data(150, 4, 3, 1);
  std::vector<float> floats(600);
  for (std::size_t k = 0; k < floats.size(); ++k) floats[k] = std::sin(static_cast<float>(k));
  for (const Rows& rows : {data.rows, random_text(150, 2e9, 1), Rows::view(floats, 4)}) {
    data.rows = rows;
    const Model model =
        train(data, {.kernel = Kernel::parse("0.1*rbf(gamma=0.3) + poly*linear + 2"),
                     .probability = true,
                     .max_iterations = 20});
    const Model loaded = model_from(bytes_of(model));
    EXPECT_EQ(bytes_of(loaded), bytes_of(model));
    EXPECT_EQ(loaded.data().warnings.at(0).message, model.data().warnings.at(0).message);
    EXPECT_EQ(loaded.evaluate(rows, {.probabilities = true}).probabilities.values,
              model.evaluate(rows, {.probabilities = true}).probabilities.values);
  }
}

TEST(ModelFile, ACompressedModelIsReadBackAndItsPartsMustAgree) {
  const Dataset data = noisy_data(60, 2, 2, 1);
  const CompressedModel small = compress(train(data, {.probability = true}), data, {.vectors = 3});
  const std::filesystem::path path = testing::TempDir() + "compressed.gramian";
  save_model(small, path);
  EXPECT_EQ(load_compressed_model(path).probabilities(data.rows).values,
            small.probabilities(data.rows).values);
  const Sections sound = load_sections(path);
  std::filesystem::remove(path);
  const Sections faults = {{"compressed.classes", std::vector<double>{0, 1, 2}},
                           {"compressed.sigmoids", std::vector<double>{1, 0, 1, 0}},
                           {"compressed.machine", "pca"},
                           {"compression.counts", std::vector<std::int64_t>{9, -3, 9, 9, 9}}};
  for (const auto& [name, content] : faults) {
    Sections wrong = sound;
    wrong[name] = content;
    EXPECT_THROW(get_compressed_model(wrong), InputError) << name;
  }
}

TEST(ModelFile, EveryCutAndEveryChangedByteIsRefused) {
  const std::string bytes = bytes_of(train(noisy_data(10, 2, 2, 1), {}));
  for (std::size_t at = 1; at < bytes.size(); ++at) {
    EXPECT_THAT([&] { model_from(bytes.substr(0, at)); },
                ThrowsMessage<InputError>(HasSubstr("incomplete")));
    std::string changed = bytes;
    changed[at] ^= 0x10;
    EXPECT_THROW(model_from(changed), InputError);
  }
}

TEST(ModelFile, ANewerVersionIsRefusedByNumber) {
  std::string bytes = bytes_of(train(noisy_data(10, 2, 2, 1), {}));
  bytes[12] = 99;
  EXPECT_THAT([&] { model_from(bytes); }, ThrowsMessage<InputError>(HasSubstr("version 99")));
}

TEST(ModelFile, CountsAreCheckedEvenUnderARightChecksum) {
  Sections sections;
  put_model(train(noisy_data(10, 2, 2, 1), {}), sections);
  sections["svm.rho"] = std::vector<double>{1, 2};
  EXPECT_THAT([&] { model_from(encode_sections(sections)); },
              ThrowsMessage<InputError>(HasSubstr("rho")));
}

}  // namespace
}  // namespace gramian::test
