#include "app/run/sums/slice.hpp"

#include <vector>

#include "tally/core/context.hpp"

namespace tally::app {

void Slice::fill(const Column& column, Size first, Span out) const {
  for_each_part(out.size, [&](int, Size i, Size end) {
    while (i < end) {
      const Size run = std::min(end - i, count - (first + i) % count);
      column.fill(in_whole(first + i), out.subspan(i, run));
      i += run;
    }
  });
}

void Slice::add_whole(Checksum& checksum, Type type, const std::function<void(Size, Span)>& read) const {
  constexpr Size piece = Size{1} << 22;
  const Size width = bytes_of(type);
  const Buffer buffer(type, std::min(piece, size()));
  for (Size first = 0; first < blocks * whole; first += piece) {
    const Size length = std::min(piece, blocks * whole - first), from = before(first);
    const Span mine = buffer.first(before(first + length) - from);
    read(from, mine);
    if (world::size() == 1) {
      checksum.add(mine.bytes());
      continue;
    }
    std::vector<Size> words(length * width / sizeof(Size) + 1);  // each byte is zero on all ranks but one
    const Span all(type, words.data(), length);
    for (Size i = 0; i < mine.size; ++i) convert(mine.subspan(i, 1), all.subspan(in_whole(from + i) - first, 1));
    world::add_up(words);
    checksum.add(all.bytes());
  }
}

Part::Part(const Inputs& inputs) {
  if (inputs.kind != Kind::grid) {
    const detail::Interval mine = detail::share(inputs.size, world::rank(), world::size(), inputs.updates_per_element);
    items = {1, inputs.size, mine.begin, mine.size()};
    return;
  }
  if (inputs.components > 1) {
    grid.extent[grid.last_axis] = grid.whole[grid.last_axis] = inputs.components;
    grid.keep = 1U << grid.last_axis--;
  }
  const int first_axis = grid.last_axis + 1 - static_cast<int>(inputs.dims.size());
  std::ranges::copy(inputs.dims, grid.extent + first_axis);
  std::ranges::copy(inputs.dims, grid.whole + first_axis);
  for (const int axis : inputs.keep) grid.keep |= 1U << (first_axis + axis);

  int cut = -1;
  for (int a = 0; a <= grid.last_axis; ++a) {
    if ((grid.keep >> a & 1) == 0 && (cut < 0 || grid.whole[a] > grid.whole[cut])) cut = a;
  }
  items = {1, inputs.size, 0, inputs.size};
  can_be_cut = cut >= 0;
  if (world::size() == 1 || !can_be_cut) return;
  const detail::Interval mine = detail::share(grid.whole[cut], world::rank(), world::size());
  grid.first[cut] = mine.begin;
  grid.extent[cut] = mine.size();
  items = {1, grid.whole[cut], mine.begin, mine.size()};
  for (int a = 0; a < cut; ++a) items.blocks *= grid.whole[a];
  for (int a = cut + 1; a <= grid.last_axis; ++a) items = items.times(grid.whole[a]);
}

void Part::places(const Inputs& inputs, Size first, std::span<Size> places) const {
  if (inputs.kind == Kind::reduce) return std::fill(places.begin(), places.end(), 0);
  if (inputs.kind != Kind::grid) {
    const int width = inputs.row_indices();
    items.times(width).fill(*inputs.indices, first, places);
    for (Size i = 0; i < std::ssize(places) && width > 1; ++i)
      places[i] = places[i] < 0 ? -1 : places[i] * width + (first + i) % width;
    return;
  }
  for_each_part(std::ssize(places), [&](int, Size i, Size end) {
    constexpr int last = GridPart::axes - 1;
    while (i < end) {
      Size place = 0, stride = 1, number = first + i;
      for (int a = last; a >= 0; number /= grid.extent[a--]) {
        if ((grid.keep >> a & 1) == 0) continue;
        place += number % grid.extent[a] * stride;
        stride *= grid.extent[a];
      }
      const Size run = std::min(end - i, grid.extent[last] - (first + i) % grid.extent[last]);
      for (Size j = 0; j < run; ++j) places[i++] = place + (grid.keep >> last & 1) * j;
    }
  });
}

}  // namespace tally::app
