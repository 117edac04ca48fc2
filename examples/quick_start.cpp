// Learns which points of the plane lie inside the unit circle.

#include <gramian/gramian.h>

#include <cstddef>
#include <iostream>
#include <vector>

int main() try {
  std::vector<double> points;
  std::vector<double> labels;
  for (int i = -10; i <= 10; ++i) {
    for (int j = -10; j <= 10; ++j) {
      const double x = i / 5.0;
      const double y = j / 5.0;
      points.insert(points.end(), {x, y});
      labels.push_back(x * x + y * y < 1 ? 1 : -1);
    }
  }

  const gramian::Dataset data{.rows = gramian::Rows::dense(points, 2), .targets = labels};
  const gramian::Model model = gramian::train(data, {.kernel = gramian::Kernel::rbf(1), .c = 10});
  std::cout << model.data().support_vectors.size() << " support vectors\n";

  const std::vector<double> queries = {0.2, 0.1, 1.5, -1.5};
  const std::vector<double> answers = model.predict(gramian::Rows::dense(queries, 2));
  for (std::size_t i = 0; i < answers.size(); ++i) {
    std::cout << '(' << queries[2 * i] << ", " << queries[2 * i + 1] << ") is "
              << (answers[i] > 0 ? "inside" : "outside") << '\n';
  }
} catch (const gramian::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
