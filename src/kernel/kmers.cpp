#include "kernel/kmers.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace gramian {
namespace {

using Features = std::vector<std::pair<std::string, double>>;

/// How many k-mers lie within m substitutions of both of two that differ in `apart` places.
double shared_neighbours(int k, int m, int apart, double alphabet) {
  double count = 0;
  // Of the places where the two agree, `changed` differ from both. Of the others, `as_first` follow
  // the first, `as_second` the second, and the rest neither.
  for (int changed = 0; changed <= std::min(m, k - apart); ++changed) {
    for (int as_first = 0; as_first <= apart; ++as_first) {
      for (int as_second = 0; as_first + as_second <= apart; ++as_second) {
        if (changed + apart - std::min(as_first, as_second) > m) continue;
        count += binomial(k - apart, changed) * std::pow(alphabet - 1, changed) *
                 binomial(apart, as_first) * binomial(apart - as_first, as_second) *
                 std::pow(std::max(alphabet - 2, 0.0), apart - as_first - as_second);
      }
    }
  }
  return count;
}

void add_gapped(const KmerSpec& spec, std::span<const std::string_view> symbols, Features& out) {
  const auto k = static_cast<std::size_t>(spec.k);
  std::vector<char> blank(k);
  std::fill_n(blank.rbegin(), spec.gaps, 1);
  do {
    for (std::size_t start = 0; start + k <= symbols.size(); ++start) {
      std::string key;
      // No UTF-8 text holds the byte 0xff.
      for (std::size_t i = 0; i < k; ++i) key += blank[i] != 0 ? "\xff" : symbols[start + i];
      out.emplace_back(std::move(key), 1);
    }
  } while (std::next_permutation(blank.begin(), blank.end()));
}

void add_positional(const KmerSpec& spec, std::span<const std::string_view> symbols,
                    Features& out) {
  const double degree = spec.k;
  for (std::size_t start = 0; start < symbols.size(); ++start) {
    const auto place = static_cast<std::uint32_t>(start);
    std::string key(reinterpret_cast<const char*>(&place), sizeof(place));
    for (int k = 1; k <= spec.k && start + k <= symbols.size(); ++k) {
      key += symbols[start + k - 1];
      out.emplace_back(key, std::sqrt(2 * (degree - k + 1) / (degree * (degree + 1))));
    }
  }
}

}  // namespace

std::vector<std::pair<double, KmerSpec>> kmer_terms(const KernelNode& leaf) {
  const bool positional = leaf.op == KernelOp::weighted_degree;
  KmerSpec spec = {static_cast<int>(leaf.value(positional ? "degree" : "k")), 0, positional,
                   leaf.value("fold_case") != 0, leaf.value("reverse_complement") != 0};
  if (leaf.op != KernelOp::mismatch) return {{1, spec}};

  // Two k-mers that differ in h places agree under C(k - h, g - h) of the patterns of g gaps. So
  // weights for g = 2m down to 0 can give each h its count, with no neighbourhood ever listed.
  const auto m = static_cast<int>(leaf.value("m"));
  const double alphabet = std::max(leaf.value("alphabet"), 1.0);
  std::vector<std::pair<double, KmerSpec>> terms;
  for (spec.gaps = std::min(2 * m, spec.k); spec.gaps >= 0; --spec.gaps) {
    double weight = shared_neighbours(spec.k, m, spec.gaps, alphabet);
    for (const auto& [earlier, wider] : terms) {
      weight -= earlier * binomial(spec.k - spec.gaps, wider.gaps - spec.gaps);
    }
    terms.emplace_back(weight, spec);
  }
  return terms;
}

Features count_kmers(const KmerSpec& spec, std::string_view text) {
  Features found;
  const auto add = [&](std::string_view strand) {
    (spec.positional ? add_positional : add_gapped)(spec, symbols_of(strand), found);
  };
  std::string strand = spec.fold_case ? folded(text) : std::string(text);
  add(strand);
  if (spec.reverse_complement) {
    std::reverse(strand.begin(), strand.end());
    std::transform(strand.begin(), strand.end(), strand.begin(), complement);
    add(strand);
  }
  std::sort(found.begin(), found.end());
  Features merged;
  for (auto& feature : found) {
    if (!merged.empty() && merged.back().first == feature.first) {
      merged.back().second += feature.second;
    } else {
      merged.push_back(std::move(feature));
    }
  }
  return merged;
}

std::vector<std::string_view> symbols_of(std::string_view text) {
  std::vector<std::string_view> symbols;
  for (std::size_t begin = 0, end = 1; begin < text.size(); begin = end++) {
    while (end < text.size() && (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80) ++end;
    symbols.push_back(text.substr(begin, end - begin));
  }
  return symbols;
}

std::string folded(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c + 'a' - 'A') : c;
  return lower;
}

char complement(char symbol) {
  constexpr std::string_view from = "ACGTRYKMBVDHSWNacgtrykmbvdhswn-";
  constexpr std::string_view to = "TGCAYRMKVBHDSWNtgcayrmkvbhdswn-";
  const std::size_t at = from.find(symbol);
  return at == std::string_view::npos ? '\0' : to[at];
}

}  // namespace gramian
