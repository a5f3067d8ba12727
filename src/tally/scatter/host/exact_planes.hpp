// Planes of digits (exact/digits.hpp) for every finite number, so that a host reads the terms only once. A plane that
// no term reaches costs only its clearing and rounding, which is little where the output is small.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "tally/exact/digits.hpp"
#include "tally/scatter/sources.hpp"

namespace tally::detail {

/// Nothing where the output is too large. A sample places the planes so that most terms fit the top one that they
/// reach.
template <class Exec, UpdateSource Source, class T>
std::optional<Digits<T>> whole_digits(const Context<Exec>& context, const Source& source, const Array<T>& out) {
  constexpr Size updates_per_word = 16;  // clearing, merging and rounding a word cost as much as reading a few of these
  constexpr Size samples = 128, outliers = 2;
  constexpr int headroom = 1;  // for terms larger than the sample's, and one bit that rounding may carry
  const Size words = out.size() * Digits<T>::most_planes(source.size()) * threads_for(context.exec, source.size());
  if (words * updates_per_word > source.size() * out.columns ||
      2 * words * sizeof(std::int64_t) > context.available() || source.size() < least_per_thread) {
    return std::nullopt;
  }
  ExponentRange<T> whole = ExponentRange<T>::whole();
  whole.terms = source.size();
  std::vector<int> tops;
  auto note = [&](Size, int, T term) {
    ExponentRange<T> range;
    range.include(term);
    if (range.has_finite_nonzero()) tops.push_back(range.top());
  };
  for (Size s = 0; s < samples && !context.measuring(); ++s) source.visit(share(source.size(), s, samples).begin, note);
  std::ranges::sort(tops, std::greater{});
  const int top = tops.empty() ? 0 : tops[tops.size() * outliers / samples];
  return Digits<T>(whole, context.rounding).aligned_to(top + headroom + 1);
}

}  // namespace tally::detail
