// Checks a sort a piece at a time, on the host, with no code in common with the strategies.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "app/common/types.hpp"

namespace tally::app {

/// A stable order is checked on the payload, which must be each key's original position.
struct SortOrder {
  bool stable = false, descending = false;
};

/// What an array's pieces, added in order, show.
class SortSummary {
 public:
  /// `offsets` bound the segments, and must outlive the summary.
  explicit SortSummary(std::span<const std::int64_t> offsets, SortOrder order = {})
      : offsets_(offsets), order_(order) {}

  /// `payload` is as long as `keys`, or empty.
  void add(Span keys, std::span<const std::int64_t> payload);

  /// Why this is not `input` sorted; empty where it is.
  [[nodiscard]] std::string fault(const SortSummary& input) const;

  /// Of the keys, and of the keys with their payloads. Those of an array's parts add up to the whole's.
  [[nodiscard]] std::array<Size, 2> hashes() const { return {static_cast<Size>(keys_), static_cast<Size>(pairs_)}; }
  [[nodiscard]] Size descents() const { return descents_; }
  [[nodiscard]] bool has_nan_or_minus_zero() const { return unusual_; }

 private:
  template <class Key>
  void add_typed(std::span<const Key> keys, std::span<const std::int64_t> payload);

  std::span<const std::int64_t> offsets_;
  SortOrder order_;
  Size seen_ = 0;
  std::uint64_t last_key_ = 0;
  std::int64_t last_payload_ = 0;
  /// Sums of hashes, which no order within a segment changes: of the keys, and of the keys with their payloads.
  std::uint64_t keys_ = 0, pairs_ = 0;
  Size descents_ = 0, first_descent_ = 0;
  Size first_unstable_ = 0;  ///< 0 where equal keys have all kept their order
  bool unusual_ = false;
};

struct RaceDamage {
  Size lost = 0, repeated = 0;
};

/// The keys of `before` that `after` lacks, and the keys that `after` has in excess.
RaceDamage race_damage(Span before, Span after);

}  // namespace tally::app
