#include "app/run/sort/verify.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <vector>

#include "app/run/host_threads.hpp"
#include "runtime/mix.hpp"

namespace tally::app {
namespace {

template <class Key>
using Bits = std::conditional_t<sizeof(Key) == 4, std::uint32_t, std::uint64_t>;

template <class Key>
bool comes_before(Key a, Key b, bool descending) {
  if constexpr (std::is_floating_point_v<Key>) {
    if (std::isnan(a)) return std::isnan(b) && std::bit_cast<Bits<Key>>(a) < std::bit_cast<Bits<Key>>(b);
    if (std::isnan(b)) return true;
    if (a == b) return std::signbit(a) != std::signbit(b) && std::signbit(a) != descending;
  }
  return descending ? b < a : a < b;
}

template <class Key>
bool is_nan_or_minus_zero(Key key) {
  return std::isnan(key) || (key == 0 && std::signbit(key));
}

template <class Key>
std::vector<std::uint64_t> sorted_bits(std::span<Key> keys) {
  std::vector<std::uint64_t> bits(keys.size());
  std::ranges::transform(keys, bits.begin(), [](Key key) { return std::bit_cast<Bits<Key>>(key); });
  std::sort(bits.begin(), bits.end());
  return bits;
}

/// Keys of 16 bits as keys of 32 in the same order. Each NaN keeps its own bits.
Buffer widened(Span keys) {
  Buffer wide(is_floating(keys.type) ? Type::f32 : Type::i32, keys.size);
  convert(keys, wide.span());
  for (Size i = 0; i < keys.size && is_floating(keys.type); ++i) {
    const std::uint32_t bits = keys.as<std::uint16_t>()[i];
    float& key = wide.span().as<float>()[i];
    if (std::isnan(key)) key = std::bit_cast<float>((bits & 0x8000) << 16 | 0x7fc00000 | bits);
  }
  return wide;
}

Size count_missing(const std::vector<std::uint64_t>& wanted, const std::vector<std::uint64_t>& found) {
  std::vector<std::uint64_t> missing;
  std::ranges::set_difference(wanted, found, std::back_inserter(missing));
  return std::ssize(missing);
}

}  // namespace

template <class Key>
void SortSummary::add_typed(std::span<const Key> keys, std::span<const std::int64_t> payload) {
  struct Part {
    std::uint64_t keys = 0, pairs = 0;
    Size descents = 0, first_descent = 0, first_unstable = 0;
    bool unusual = false;
  };
  std::vector<Part> parts(host_threads());
  for_each_part(std::ssize(keys), [&](int number, Size begin, Size end) {
    Part part;
    auto next = std::upper_bound(offsets_.begin(), offsets_.end(), seen_ + begin);
    for (Size i = begin; i < end; ++i) {
      const Size place = seen_ + i;
      while (next != offsets_.end() && *next <= place) ++next;
      // A key outside every segment must stay where it is, as if it were a segment by itself.
      const Size segment = next == offsets_.begin() || next == offsets_.end() ? place : next[-1];
      const std::uint64_t hash = mix(mix(segment) + std::bit_cast<Bits<Key>>(keys[i]));
      part.keys += hash;
      if (!payload.empty()) part.pairs += mix(hash + payload[i]);
      part.unusual |= is_nan_or_minus_zero(keys[i]);
      const Key previous = i > 0 ? keys[i - 1] : std::bit_cast<Key>(static_cast<Bits<Key>>(last_key_));
      if (place == segment) continue;
      if (comes_before(keys[i], previous, order_.descending) && part.descents++ == 0) part.first_descent = place;
      const bool overtook = !payload.empty() && payload[i] < (i > 0 ? payload[i - 1] : last_payload_);
      if (overtook && part.first_unstable == 0 && !comes_before(previous, keys[i], order_.descending))
        part.first_unstable = place;
    }
    parts[number] = part;
  });
  for (const Part& part : parts) {
    keys_ += part.keys;
    pairs_ += part.pairs;
    if (descents_ == 0) first_descent_ = part.first_descent;
    if (first_unstable_ == 0) first_unstable_ = part.first_unstable;
    descents_ += part.descents;
    unusual_ |= part.unusual;
  }
  seen_ += std::ssize(keys);
  if (!keys.empty()) last_key_ = std::bit_cast<Bits<Key>>(keys.back());
  if (!payload.empty()) last_payload_ = payload.back();
}

void SortSummary::add(Span keys, std::span<const std::int64_t> payload) {
  if (bytes_of(keys.type) == 2) return add(widened(keys).span(), payload);
  with_type(keys.type, [&]<class Key>(Key) { add_typed<Key>(keys.as<Key>(), payload); });
}

std::string SortSummary::fault(const SortSummary& input) const {
  if (keys_ != input.keys_) return "keys were lost, repeated or moved out of their segment";
  if (pairs_ != input.pairs_) return "payloads were parted from their keys";
  if (descents_ > 0) {
    return "keys out of order: " + std::to_string(descents_) + ", the first at position " +
           std::to_string(first_descent_);
  }
  if (!order_.stable || first_unstable_ == 0) return {};
  return "equal keys changed places, the first at position " + std::to_string(first_unstable_);
}

RaceDamage race_damage(Span before, Span after) {
  const auto bits_of = [](Span keys) {
    return with_type(keys.type, [&]<class Key>(Key) { return sorted_bits(keys.as<Key>()); });
  };
  const std::vector<std::uint64_t> had = bits_of(before), has = bits_of(after);
  return {count_missing(had, has), count_missing(has, had)};
}

}  // namespace tally::app
