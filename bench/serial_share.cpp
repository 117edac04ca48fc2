// Measures the share of a fit that is spent outside parallel loops. That share limits the gain from
// any number of cores.
//
// Usage: serial_share FILE C GAMMA [ROWS]
//
// This file takes the place of src/base/thread_pool.cpp. Its pool runs each loop on the calling
// thread, so the result does not depend on the cores of this machine.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <vector>

#include "data/row_storage.h"
#include "gramian/gramian.h"
#include "os/thread_pool.h"

namespace gramian {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// The fit is cut into tasks as it would be for this many threads.
constexpr int planned_threads = 16;

Seconds time_in_loops;

class TimingPool final : public ThreadPool {
 public:
  void run(std::size_t count, const std::function<void(std::size_t)>& task) override {
    const Clock::time_point start = Clock::now();
    ++depth_;
    for (std::size_t i = 0; i < count; ++i) task(i);
    if (--depth_ == 0) time_in_loops += Clock::now() - start;
  }

 private:
  int depth_ = 0;
};

void measure(const std::vector<std::string>& arguments) {
  Dataset data = read_libsvm_data(arguments[0]);
  if (arguments.size() > 3) {
    data.targets.resize(std::min<std::size_t>(data.targets.size(), std::stoul(arguments[3])));
    data.rows = data.rows.select(all_indices(data.targets.size()));
  }
  const Options options = {.kernel = Kernel::rbf(std::stod(arguments[2])),
                           .c = std::stod(arguments[1])};
  time_in_loops = {};
  const Clock::time_point start = Clock::now();
  const Model model = train(data, options, {.threads = planned_threads});
  const Seconds total = Clock::now() - start;
  fmt::print(
      "{} rows, {} support vectors: {:.2f} s on one thread, {:.1f}% outside parallel loops\n",
      data.rows.size(), model.data().support_indices.size(), total.count(),
      100 * (1 - time_in_loops / total));
}

}  // namespace

ThreadPool* gramian_new_thread_pool(std::size_t /*threads*/) { return new TimingPool; }

}  // namespace gramian

int main(int count, char** arguments) {
  try {
    if (count != 4 && count != 5)
      throw std::invalid_argument("usage: serial_share FILE C GAMMA [ROWS]");
    gramian::measure({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
