#include "harness.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <numeric>
#include <random>

#include "app/run/device.hpp"

namespace tally::sort_test {
namespace {

template <class Key>
using Bits = std::conditional_t<sizeof(Key) == 4, std::uint32_t, std::uint64_t>;

template <class Key>
Key make_key(Pattern pattern, Size i, Size size, std::mt19937_64& random) {
  using Limits = std::numeric_limits<Key>;
  const auto from_bits = [](std::uint64_t bits) { return std::bit_cast<Key>(static_cast<Bits<Key>>(bits)); };
  const std::uint64_t word = random(), sign = std::uint64_t{1} << (8 * sizeof(Key) - 1);
  switch (pattern) {
    case Pattern::bits:
      return from_bits(word);
    case Pattern::normal:
      return static_cast<Key>(std::normal_distribution<>(Limits::is_signed ? 0 : 1e9, 1e7)(random));
    case Pattern::sorted:
      return static_cast<Key>(i);
    case Pattern::reversed:
      return static_cast<Key>(size - 1 - i);
    case Pattern::equal:
      return 7;
    case Pattern::few:
      return static_cast<Key>(word % 5 * 1000);
    case Pattern::extremes: {
      const Key keys[] = {Limits::lowest(), Limits::max(),       Limits::infinity(), from_bits(0),
                          from_bits(sign),  from_bits(sign - 1), from_bits(~0ULL),   from_bits(~1ULL)};
      return keys[word % std::size(keys)];
    }
    case Pattern::skewed:
      return from_bits(word >> random() % 64);
    case Pattern::outlier:
      return i == size / 2 ? Limits::max() : static_cast<Key>(word % (size + 1));
    case Pattern::sawtooth:
      return static_cast<Key>(i % 256 * 4096 + i / 256 % 4096);
    default:
      return from_bits((word % 3 << (8 * sizeof(Key) - 3)) + (word >> 8) % 100000);
  }
}

/// The order as the documentation words it.
template <class Key>
bool precedes(std::uint64_t a_bits, std::uint64_t b_bits, bool descending) {
  const auto a = std::bit_cast<Key>(static_cast<Bits<Key>>(a_bits)),
             b = std::bit_cast<Key>(static_cast<Bits<Key>>(b_bits));
  if (a < b || b < a) return (a < b) != descending;
  if (std::isnan(a) != std::isnan(b)) return std::isnan(b);
  return std::isnan(a) || descending ? a_bits < b_bits : a_bits > b_bits;  // of two zeros, -0 has the larger bits
}

/// A copy on the device, with the elements `stride` apart and a filler between them.
template <class T>
class Strided {
 public:
  template <class From>
  Strided(const std::vector<From>& values, Size stride)
      : stride_(stride), host_(values.size() * stride, filler), device_(app::allocate<T>("test", host_.size() + 1)) {
    for (std::size_t i = 0; i < values.size(); ++i) host_[i * stride] = static_cast<T>(values[i]);
    app::to_device<T>(data(), host_);
  }

  /// One element past the allocation's start, so that nothing can rely on a wide alignment.
  [[nodiscard]] T* data() const { return device_.data() + 1; }

  template <class To>
  void read(std::vector<To>& values) {
    app::to_host<T>(host_, data());
    values.clear();
    Size overwritten = 0;
    for (Size i = 0; i < std::ssize(host_); i += stride_) {
      values.push_back(host_[i]);
      for (Size gap = 1; gap < stride_; ++gap) overwritten += host_[i + gap] != filler;
    }
    EXPECT_EQ(overwritten, 0) << "elements between the keys were written";
  }

 private:
  static constexpr T filler = 99;
  Size stride_;
  std::vector<T> host_;
  app::Vector<T> device_;
};

template <class Word>
void run_as(const app::SortStrategy& strategy, const Problem& problem, const Options& options, Outcome& outcome) {
  Positions positions(problem.payload ? problem.keys.size() : 0);
  std::iota(positions.begin(), positions.end(), 0);
  Strided<Word> keys(problem.keys, problem.stride);
  Strided<std::int64_t> payload(positions, problem.stride), offsets(problem.offsets.value_or(Positions{}), 1);
  std::exception_ptr error;
  try {
    outcome.report =
        strategy.call({problem.type, keys.data(), std::ssize(problem.keys), problem.payload ? payload.data() : nullptr,
                       problem.offsets ? offsets.data() : nullptr, problem.offsets ? std::ssize(*problem.offsets) : 0,
                       problem.stride},
                      options);
  } catch (...) {
    error = std::current_exception();
  }
  keys.read(outcome.keys);
  payload.read(outcome.payload);
  if (error) std::rethrow_exception(error);
}

std::vector<std::string_view> strategies_without(unsigned traits) {
  std::vector<std::string_view> names;
  for (const app::SortStrategy& row : app::sort_strategies(Type::f64)) {
    if ((row.traits & traits) == 0) names.push_back(row.name);
  }
  return names;
}

}  // namespace

Words make_keys(Type type, Pattern pattern, Size size, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  return app::with_type(type, [&]<class Key>(Key) {
    std::vector<Key> keys(size);
    for (Size i = 0; i < size; ++i) keys[i] = make_key<Key>(pattern, i, size, random);
    return words_of(keys);
  });
}

void run(std::string_view strategy, const Problem& problem, const Options& options, Outcome& outcome) {
  const auto run_words = app::bytes_of(problem.type) == 4 ? run_as<std::uint32_t> : run_as<std::uint64_t>;
  run_words(app::sort_strategy(problem.type, strategy), problem, options, outcome);
}

Outcome run(std::string_view strategy, const Problem& problem, const Options& options) {
  Outcome outcome;
  run(strategy, problem, options, outcome);
  return outcome;
}

Positions stable_order(const Problem& problem, bool descending) {
  const auto before = app::with_type(problem.type, []<class Key>(Key) { return &precedes<Key>; });
  const Positions offsets = problem.offsets.value_or(Positions{0, std::ssize(problem.keys)});
  Positions order(problem.keys.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t s = 1; s < offsets.size(); ++s) {
    std::stable_sort(order.begin() + offsets[s - 1], order.begin() + offsets[s],
                     [&](Size a, Size b) { return before(problem.keys[a], problem.keys[b], descending); });
  }
  return order;
}

testing::AssertionResult sorts(std::string_view strategy, const Problem& problem, const Options& options) {
  const Size size = std::ssize(problem.keys);
  const auto failure = [&] {
    return testing::AssertionFailure() << strategy << " on " << size << " " << app::name_of(problem.type)
                                       << " keys, payload " << problem.payload << ", team size " << options.team_size
                                       << ": ";
  };
  const Outcome outcome = run(strategy, problem, options);
  const Positions offsets = problem.offsets.value_or(Positions{0, size});
  const Positions order = stable_order(problem, options.descending);
  Words expected(size);
  for (Size i = 0; i < size; ++i) expected[i] = problem.keys[order[i]];
  const Size wrong = std::ranges::mismatch(expected, outcome.keys).in1 - expected.begin();
  if (wrong < size) return failure() << "key " << wrong << " is " << outcome.keys[wrong] << ", not " << expected[wrong];

  std::vector<bool> seen(size);
  const auto segment = [&](Size place) { return std::ranges::upper_bound(offsets, place); };
  for (Size i = 0; i < std::ssize(outcome.payload); ++i) {
    const Size from = outcome.payload[i];
    if (from < 0 || from >= size || seen[from] || problem.keys[from] != expected[i] || segment(from) != segment(i)) {
      return failure() << "payload " << i << " is " << from;
    }
    if (options.stable && from != order[i])
      return failure() << "payload " << i << " is " << from << ", not " << order[i];
    seen[from] = true;
  }
  return testing::AssertionSuccess();
}

std::vector<std::string_view> own_strategies() {
  return strategies_without(app::SortStrategy::unsafe | app::SortStrategy::baseline);
}

std::vector<std::string_view> safe_strategies() { return strategies_without(app::SortStrategy::unsafe); }

Positions offsets_of(const std::vector<Size>& lengths, Size first) {
  Positions offsets{first};
  for (const Size length : lengths) offsets.push_back(offsets.back() + length);
  return offsets;
}

}  // namespace tally::sort_test
