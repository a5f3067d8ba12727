#include "app/data/columns.hpp"
#include "app/data/patterns.hpp"
#include "app/data/random.hpp"

namespace tally::app {
namespace {

ColumnPtr mixed_offsets(Size size, Size seed) {
  // The lengths repeat after this many segments, so that any offset can be computed alone.
  constexpr Size period = 4096;
  // Short inputs get shorter segments, so that they still have many.
  const auto longest = static_cast<double>(std::clamp<Size>(size / 16, 2, 65536));
  const RandomBits random(seed, RandomBits::segments);
  std::vector<Size> starts{0};
  while (std::ssize(starts) <= period && starts.back() <= size) {
    const double length = portable_exp(to_unit(random(std::ssize(starts))) * portable_log(longest + 1));
    starts.push_back(starts.back() + std::max<Size>(1, static_cast<Size>(length)));
  }
  const Size span = starts.back(), count = std::ssize(starts) - 1;
  const Size segments =
      size / span * count + (std::lower_bound(starts.begin(), starts.end(), size % span) - starts.begin());
  return column_of<Size>(segments + 1, [=](Size i) { return std::min(i / count * span + starts[i % count], size); });
}

/// Where part i of `parts` equal parts of `size` begins. These are the runs of the indices `sorted`.
Size part_begin(Size i, Size parts, Size size) { return static_cast<Size>((__int128_t{i} * size + parts - 1) / parts); }

/// Every eighth segment has an equal share of half of the rows, and the middle one has the other half too.
ColumnPtr lopsided_offsets(Size size, Size count) {
  constexpr Size apart = 8;
  return column_of<Size>(count + 1, [=](Size i) {
    const Size shares = part_begin((i + apart - 1) / apart, (count + apart - 1) / apart, size / 2);
    return shares + (i > count / 2 ? size - size / 2 : 0);
  });
}

/// The number of offsets that are at most `row`.
Size offsets_up_to(const Column& offsets, Size row) {
  Size low = 0;
  for (Size high = offsets.size(); low < high;) {
    const Size middle = (low + high) / 2;
    Size offset = 0;
    offsets.fill(middle, std::span(&offset, 1));
    if (offset <= row) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace

ColumnPtr even_offsets(Size size, Size length) {
  return column_of<Size>((size + length - 1) / length + 1, [=](Size i) { return std::min(i * length, size); });
}

ColumnPtr offset_pattern(const Source& source, Size size, Size seed) {
  if (source.pattern == "mixed") return mixed_offsets(size, seed);
  constexpr Size usual_length = 16;
  const Size count = source.count.value_or(std::max<Size>(size / usual_length, 1));
  if (count == 0) reject(source.where, "'count' must be at least 1 for {} segments", source.pattern);
  if (source.pattern == "lopsided") return lopsided_offsets(size, count);
  return column_of<Size>(count + 1, [=](Size i) { return part_begin(i, count, size); });
}

ColumnPtr segment_numbers(const ColumnPtr& offsets, Size size) {
  return column_of_slices<Size>(size, [offsets](Size first, std::span<Size> out) {
    std::array<Size, buffer_length> ends;
    Size done = 0;
    for (Size next = offsets_up_to(*offsets, first); next < offsets->size() && done < std::ssize(out);) {
      const auto part = std::span(ends).first(std::min(buffer_length, offsets->size() - next));
      offsets->fill(next, part);
      for (const Size end : part) {
        const Size stop = std::min(end - first, std::ssize(out));
        std::fill(out.begin() + done, out.begin() + stop, next++ - 1);
        done = stop;
      }
    }
    std::fill(out.begin() + done, out.end(), -1);
  });
}

}  // namespace tally::app
