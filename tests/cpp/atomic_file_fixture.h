#ifndef GRAMIAN_TESTS_ATOMIC_FILE_FIXTURE_H
#define GRAMIAN_TESTS_ATOMIC_FILE_FIXTURE_H

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>

#include "gramian/front/files.h"

namespace gramian {

class AtomicFileTest : public testing::Test {
 protected:
  void SetUp() override {
    folder = testing::TempDir() + "gramian-" + std::to_string(std::random_device()()) + "-Zoë-表";
    ASSERT_TRUE(std::filesystem::create_directory(folder));
    path = folder / "out";
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  static void save(const std::filesystem::path& to, std::string_view text) {
    AtomicFile file(to);
    file.write(text);
    file.commit();
  }
  [[nodiscard]] std::string content() const {
    std::ifstream in(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(in), {}};
  }
  [[nodiscard]] auto files() const {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  }

  std::filesystem::path folder;
  std::filesystem::path path;
};

}  // namespace gramian

#endif
