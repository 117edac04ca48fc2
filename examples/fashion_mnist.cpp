// Trains on the 60,000 images of Fashion-MNIST and classifies its 10,000 test images.

#include <gramian/gramian.h>
#include <zlib.h>

#include <chrono>
#include <cstddef>
#include <exception>
#include <iomanip>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
constexpr std::size_t pixels_per_image = 784;

/// The bytes of a gzipped idx file, after its header: a magic number and a size for each dimension.
std::vector<unsigned char> read_idx(const std::string& path, int dimensions) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw std::runtime_error("cannot open " + path);
  const auto read = [&](std::size_t count) {
    std::vector<unsigned char> bytes(count);
    if (gzfread(bytes.data(), 1, count, file.get()) != count) {
      throw std::runtime_error(path + " is cut short");
    }
    return bytes;
  };
  const auto read_number = [&] {
    std::size_t number = 0;
    for (const unsigned char byte : read(4)) number = number * 256 + byte;
    return number;
  };
  if (read_number() != 0x800U + dimensions) throw std::runtime_error(path + " is not an idx file");
  std::size_t size = 1;
  for (int i = 0; i < dimensions; ++i) size *= read_number();
  return read(size);
}

gramian::Dataset read_images(const std::string& stem) {
  const auto bytes = read_idx(stem + "-images-idx3-ubyte.gz", 3);
  const auto labels = read_idx(stem + "-labels-idx1-ubyte.gz", 1);
  if (bytes.size() != labels.size() * pixels_per_image) {
    throw std::runtime_error(stem + " does not have one label for each image");
  }
  const auto pixels = std::make_shared<std::vector<float>>(bytes.begin(), bytes.end());
  for (float& pixel : *pixels) pixel /= 255;
  return {.rows = gramian::Rows::view(*pixels, pixels_per_image, pixels),
          .targets = {labels.begin(), labels.end()}};
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string folder = argc > 1 ? argv[1] : "/usr/share/datasets/fashion-mnist";
  const gramian::Dataset training = read_images(folder + "/train");
  const gramian::Dataset test = read_images(folder + "/t10k");
  std::cout << std::fixed << std::setprecision(2) << "Training on " << training.rows.size()
            << " images (RBF kernel, C = 10, gamma = 0.02)" << std::endl;

  auto start = Clock::now();
  const gramian::Model model =
      gramian::train(training, {.kernel = gramian::Kernel::rbf(0.02), .c = 10});
  std::cout << "Trained in " << seconds_since(start) << " s, with "
            << model.data().support_vectors.size() << " support vectors" << std::endl;

  start = Clock::now();
  const std::vector<double> predictions = model.predict(test.rows);
  std::cout << "Predicted " << predictions.size() << " images in " << seconds_since(start)
            << " s\n";

  std::size_t right = 0;
  for (std::size_t i = 0; i < predictions.size(); ++i) right += predictions[i] == test.targets[i];
  std::cout << "Accuracy: " << 100.0 * right / predictions.size() << "%\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
