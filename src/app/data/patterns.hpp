// The generated sources. Each element is a function of its position and the seed alone.
#pragma once

#include "app/data/inputs.hpp"
#include "app/deck/source.hpp"

namespace tally::app {

inline constexpr int corners = 8;      ///< of a hexahedron or a cell
inline constexpr Size tile_side = 64;  ///< of the tiles that `horizontal` transposes
inline Size cube(Size side) { return side * side * side; }

/// `rows` times the problem's components, of its type. Not for `index`.
ColumnPtr value_pattern(const Source& source, const Inputs& problem, Size rows, Size seed);
/// Each update's own index, once for each component.
ColumnPtr index_values(const Inputs& problem);

/// Not for `mesh` and `particles`.
ColumnPtr index_pattern(const Source& source, Size size, Size bins, Size seed);
/// Where `size` is more than the mesh has, the elements come round again.
ColumnPtr mesh_indices(Size cells, Size size, bool shuffled, Size seed);

ColumnPtr particle_positions(Size cells, Size count, bool clustered, bool shuffled, Size seed);
ColumnPtr particle_indices(const Particles& particles);
/// Weight times charge. An integer charge has no weight: each corner gets all of it.
ColumnPtr particle_values(const Particles& particles, Type type, int components);

ColumnPtr even_offsets(Size size, Size length);
ColumnPtr offset_pattern(const Source& source, Size size, Size seed);
/// The segment that holds each of `size` rows, or -1 for a row outside them all.
ColumnPtr segment_numbers(const ColumnPtr& offsets, Size size);

}  // namespace tally::app
