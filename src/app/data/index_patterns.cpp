#include "app/data/columns.hpp"
#include "app/data/patterns.hpp"
#include "app/data/random.hpp"

namespace tally::app {
namespace {

/// floor(i * bins / size), carrying the remainder instead of dividing each time.
ColumnPtr sorted_indices(Size size, Size bins) {
  return column_of_slices<Size>(size, [=](Size first, std::span<Size> out) {
    const __int128_t product = __int128_t{first} * bins;
    auto bin = static_cast<Size>(product / size);
    auto remainder = static_cast<Size>(product % size);
    const Size whole = bins / size, part = bins % size;
    for (Size& index : out) {
      index = bin;
      remainder += part;
      const bool carry = remainder >= size;
      bin += whole + carry;
      remainder -= carry ? size : 0;
    }
  });
}

ColumnPtr vertical_indices(Size size, Size bins) {
  return column_of_slices<Size>(size, [=](Size first, std::span<Size> out) {
    Size bin = first % bins;
    for (Size& index : out) {
      index = bin;
      bin = bin + 1 == bins ? 0 : bin + 1;
    }
  });
}

ColumnPtr horizontal_indices(Size size, Size bins) {
  constexpr Size tile = tile_side * tile_side;
  return column_of<Size>(size, [stride = bins / tile_side](Size i) {
    const Size number = i / tile;
    return stride * (i % tile / tile_side) + (number < stride ? number : number % stride);
  });
}

}  // namespace

ColumnPtr index_pattern(const Source& source, Size size, Size bins, Size seed) {
  const std::string& name = source.pattern;
  const RandomBits random(seed, RandomBits::indices);
  if (name == "uniform") return column_of<Size>(size, [=](Size i) { return to_below(random(i), bins); });
  if (name == "sorted") return sorted_indices(size, bins);
  if (name == "vertical") return vertical_indices(size, bins);
  if (name == "horizontal") return horizontal_indices(size, bins);
  if (name == "experts") {
    return column_of<Size>(size, [=, shuffle = Shuffle(size, random)](Size i) { return shuffle(i) % bins; });
  }
  if (name != "zipf" && name != "graph") throw std::logic_error("no generator for the indices " + name);
  const ZipfRanks ranks(bins, name == "graph" ? 0.5 : source.exponent);
  const Shuffle spread(bins, RandomBits(0, RandomBits::order));
  return column_of_slices<Size>(size, [=](Size first, std::span<Size> out) {
    // Two short loops overlap their iterations better than one long one.
    for (Size done = 0; done < std::ssize(out); done += buffer_length) {
      const auto part = out.subspan(done, std::min(buffer_length, std::ssize(out) - done));
      for (Size& index : part) index = ranks(random(first++));
      for (Size& index : part) index = spread(index);
    }
  });
}

ColumnPtr even_offsets(Size size, Size length) {
  return column_of<Size>((size + length - 1) / length + 1, [=](Size i) { return std::min(i * length, size); });
}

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

}  // namespace tally::app
