// Meshes and particles: items that each update the eight nodes of one cell of a cube.
#include "app/data/columns.hpp"
#include "app/data/patterns.hpp"
#include "app/data/random.hpp"

namespace tally::app {
namespace {

/// Fills a slice of a column whose items each own `width` elements. make(item, elements) writes all of one item's.
template <class T, class Make>
void fill_items(Size first, std::span<T> out, Size width, const Make& make) {
  std::vector<T> cut;
  for (Size item = first / width, skip = first % width; !out.empty(); ++item, skip = 0) {
    const Size count = std::min(width - skip, std::ssize(out));
    if (count < width) cut.resize(width);
    make(item, count < width ? cut.data() : out.data());
    if (count < width) std::copy_n(cut.begin() + skip, count, out.begin());
    out = out.subspan(count);
  }
}

/// Hands out a column's items in rising order, filling a buffer at a time.
template <class T>
class ItemReader {
 public:
  ItemReader(const Column& column, Size width, Size end_item) : column_(column), width_(width), end_item_(end_item) {}

  const T* operator()(Size item) {
    if (item >= first_ + count_) {
      first_ = item;
      count_ = std::min(buffer_length / width_ + 1, end_item_ - item);
      buffer_.resize(count_ * width_);
      column_.fill(item * width_, std::span(buffer_));
    }
    return &buffer_[(item - first_) * width_];
  }

 private:
  const Column& column_;
  Size width_, end_item_, first_ = 0, count_ = 0;
  std::vector<T> buffer_;
};

Size end_item(Size first, std::size_t count, Size width) { return (first + static_cast<Size>(count) - 1) / width + 1; }

void write_nodes(Size cells, Size x, Size y, Size z, Size* nodes) {
  const Size side = cells + 1;
  for (int corner = 0; corner < corners; ++corner) {
    nodes[corner] = ((z + (corner >> 2)) * side + y + (corner >> 1 & 1)) * side + x + (corner & 1);
  }
}

/// How particles are spread over the cells along one axis.
class AxisDensity {
 public:
  AxisDensity(Size cells, bool clustered) : bounds_(cells + 1), guide_(guide_length) {
    for (Size cell = 0; cell < cells; ++cell) {
      const double x = (static_cast<double>(cell) + 0.5) / static_cast<double>(cells);
      bounds_[cell + 1] = bounds_[cell] + (clustered ? 0.005 + peak(x - 0.3) + 0.5 * peak(x - 0.72) : 1);
    }
    const double total = bounds_.back();
    for (double& bound : bounds_) bound /= total;
    for (int slot = 0, cell = 0; slot < guide_length; ++slot) {
      while (bounds_[cell + 1] <= static_cast<double>(slot) / guide_length) ++cell;
      guide_[slot] = cell;
    }
  }

  /// The cell that holds the quantile. The quantile becomes its place within that cell, which keeps the order.
  Size take_cell(double& quantile) const {
    quantile = std::min(quantile, 1 - 0x1p-53);
    Size cell = guide_[static_cast<int>(quantile * guide_length)];
    while (bounds_[cell + 1] <= quantile) ++cell;
    quantile = (quantile - bounds_[cell]) / (bounds_[cell + 1] - bounds_[cell]);
    return cell;
  }

 private:
  static constexpr int guide_length = 2048;  // starting points that leave the search a step or two

  static double peak(double distance) {
    constexpr double width = 0.04;
    const double bell = 1 / (1 + distance * distance / (width * width));
    return bell * bell;
  }

  std::vector<double> bounds_;
  std::vector<int> guide_;
};

template <class T>
void write_terms(const float* position, const T* charges, int components, T* terms) {
  std::array<std::array<T, 2>, 3> weights{{{1, 1}, {1, 1}, {1, 1}}};
  if constexpr (std::is_floating_point_v<T>) {
    for (int axis = 0; axis < 3; ++axis) {
      const T fraction = position[axis] - static_cast<float>(static_cast<int>(position[axis]));
      weights[axis] = {1 - fraction, fraction};
    }
  }
  for (int corner = 0; corner < corners; ++corner) {
    const T weight = (weights[0][corner & 1] * weights[1][corner >> 1 & 1]) * weights[2][corner >> 2];
    for (int c = 0; c < components; ++c) *terms++ = weight * charges[c];
  }
}

}  // namespace

ColumnPtr mesh_indices(Size cells, Size size, bool shuffled, Size seed) {
  const Size elements = cube(cells);
  const Shuffle shuffle(elements, RandomBits(seed, RandomBits::order));
  return column_of_slices<Size>(size, [=](Size first, std::span<Size> out) {
    fill_items(first, out, corners, [&](Size item, Size* nodes) {
      if (item >= elements) item %= elements;
      const Size element = shuffled ? shuffle(item) : item;
      const Size row = element / cells;
      write_nodes(cells, element % cells, row % cells, row / cells, nodes);
    });
  });
}

ColumnPtr particle_positions(Size cells, Size count, bool clustered, bool shuffled, Size seed) {
  const RandomBits random(seed, RandomBits::indices);
  const Shuffle shuffle(count, RandomBits(seed, RandomBits::order));
  // The cell and the fraction share f32's 24 bits.
  const int fraction_bits = std::min(21, 24 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(cells - 1))));
  const auto step = static_cast<float>(power_of_two(-fraction_bits));
  return column_of_slices<float>(
      3 * count, [=, density = AxisDensity(cells, clustered)](Size first, std::span<float> out) {
        fill_items(first, out, 3, [&](Size item, float* position) {
          // The k-th particle by cell sits at the k-th quantile of the density, so sorted order needs no sort.
          const Size rank = shuffled ? shuffle(item) : item;
          double quantile = (static_cast<double>(rank) + to_unit(random(2 * rank))) / static_cast<double>(count);
          std::uint64_t bits = random(2 * rank + 1);
          for (int axis = 2; axis >= 0; --axis, bits >>= fraction_bits) {
            const auto fraction = static_cast<Size>(bits & ((1U << fraction_bits) - 1));
            position[axis] = static_cast<float>(density.take_cell(quantile) << fraction_bits | fraction) * step;
          }
        });
      });
}

ColumnPtr particle_indices(const Particles& particles) {
  return column_of_slices<Size>(particles.positions->size() / 3 * corners, [=](Size first, std::span<Size> out) {
    ItemReader<float> positions(*particles.positions, 3, end_item(first, out.size(), corners));
    fill_items(first, out, corners, [&](Size item, Size* nodes) {
      const float* at = positions(item);
      write_nodes(particles.cells, static_cast<Size>(at[0]), static_cast<Size>(at[1]), static_cast<Size>(at[2]), nodes);
    });
  });
}

ColumnPtr particle_values(const Particles& particles, Type type, int components) {
  components *= parts_of(type);
  const auto as = [&]<class T>(T) {
    return column_of_slices<T>(particles.charges->size() * corners, [=](Size first, std::span<T> out) {
      const Size width = corners * components, end = end_item(first, out.size(), width);
      ItemReader<float> positions(*particles.positions, 3, end);
      ItemReader<T> charges(*particles.charges, components, end);
      fill_items(first, out, width,
                 [&](Size item, T* terms) { write_terms(positions(item), charges(item), components, terms); });
    });
  };
  return converted(!is_floating(type) ? as(Size{}) : part_of(type) == Type::f64 ? as(double{}) : as(float{}), type);
}

}  // namespace tally::app
