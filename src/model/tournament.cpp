#include "model/tournament.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace gramian {
namespace {

/// The class with the most wins is the one with the fewest losses. So a class is out as soon as it
/// has lost more pairs than the leader, and most classes lose at once to the few strongest.
class Tournament {
 public:
  Tournament(std::size_t classes, std::size_t most_pairs,
             const std::function<PairValue(ClassPair)>& value_of)
      : classes_(classes), most_pairs_(most_pairs), value_of_(value_of) {}

  std::optional<std::size_t> run() {
    const std::size_t favourite = knockout_winner();
    Record leader = {favourite};
    std::vector<Result> against_favourite(classes_);
    for (std::size_t other = 0; other < classes_; ++other) {
      if (other == favourite) continue;
      against_favourite[other] = play(favourite, other);
      leader.add(against_favourite[other]);
    }
    if (!finite_) return std::nullopt;
    if (leader.possible_losses == 0) return favourite;

    // The classes that did best against the favourite are the most likely to beat the others.
    std::vector<std::size_t> order(classes_);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](std::size_t other) { return against_favourite[other].margin; });
    for (const std::size_t challenger : order) {
      if (challenger == favourite) continue;
      if (played_ >= most_pairs_) return std::nullopt;
      Record record = {challenger};
      record.add(against_favourite[challenger].reversed());
      for (auto other = order.begin(); other != order.end() && !leader.beats(record); ++other) {
        if (*other != challenger && *other != favourite) record.add(play(challenger, *other));
      }
      if (leader.beats(record)) continue;
      if (!record.beats(leader)) return std::nullopt;
      leader = record;
    }
    return finite_ ? std::optional(leader.number) : std::nullopt;
  }

 private:
  /// One pair, as one of its classes sees it. If the pair is in doubt, it has neither won nor lost.
  struct Result {
    double margin = 0;
    bool won = false;
    bool lost = false;

    [[nodiscard]] Result reversed() const { return {-margin, lost, won}; }
  };

  struct Record {
    std::size_t number;
    std::size_t sure_losses = 0;
    std::size_t possible_losses = 0;

    void add(Result result) {
      sure_losses += result.lost ? 1 : 0;
      possible_losses += result.won ? 0 : 1;
    }
    /// Requires that this class has played all its pairs. A tie goes to the earlier class.
    [[nodiscard]] bool beats(const Record& other) const {
      return std::pair(possible_losses, number) < std::pair(other.sure_losses, other.number);
    }
  };

  Result play(std::size_t own, std::size_t other) {
    const auto [value, error] = value_of_({std::min(own, other), std::max(own, other)});
    ++played_;
    finite_ = finite_ && std::isfinite(value);
    const Result of_first = {value, value > error, value <= -error};
    return own < other ? of_first : of_first.reversed();
  }

  /// A class that wins all its pairs is always found this way.
  std::size_t knockout_winner() {
    std::size_t winner = 0;
    for (std::size_t other = 1; other < classes_; ++other) {
      if (play(winner, other).margin <= 0) winner = other;
    }
    return winner;
  }

  std::size_t classes_;
  std::size_t most_pairs_;
  const std::function<PairValue(ClassPair)>& value_of_;
  std::size_t played_ = 0;
  bool finite_ = true;
};

}  // namespace

std::optional<std::size_t> find_most_voted(std::size_t classes, std::size_t most_pairs,
                                           const std::function<PairValue(ClassPair)>& value_of) {
  return Tournament(classes, most_pairs, value_of).run();
}

}  // namespace gramian
