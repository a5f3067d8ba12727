#include "app/data/columns.hpp"
#include "app/data/patterns.hpp"
#include "app/data/random.hpp"

namespace tally::app {
namespace {

constexpr Size index_stride = 4099;  // a prime, and more than a page of floats
constexpr Size drifting_window = 40000;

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
  if (name == "strided") return column_of<Size>(size, [=](Size i) { return i * index_stride % bins; });
  if (name == "drifting") {
    const Size window = std::min(drifting_window, bins);
    return column_of_slices<Size>(
        size, [=, starts = sorted_indices(size, bins - window + 1)](Size first, std::span<Size> out) {
          starts->fill(first, out);
          for (Size& index : out) index += to_below(random(first++), window);
        });
  }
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

}  // namespace tally::app
