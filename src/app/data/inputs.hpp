// A problem with its sources opened and checked, and every size known.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/common/types.hpp"

namespace tally::app {

/// Real numbers of which any slice can be made alone, from any thread. A complex element is two of them.
class Column {
 public:
  virtual ~Column() = default;
  [[nodiscard]] virtual Size size() const = 0;
  /// Writes the elements from `first` on into `out`. It cannot fail: the source was checked when opened.
  virtual void fill(Size first, Span out) const = 0;
};

using ColumnPtr = std::shared_ptr<const Column>;

/// Particles in a cube of `cells` cells a side, whose nodes are numbered (z * (cells + 1) + y) * (cells + 1) + x.
/// Particle p makes updates 8 p to 8 p + 7. Bits 0, 1 and 2 of the corner step x, y and z, and the value is
/// ((wx * wy) * wz) * charge in the problem's type, with w the fraction for a set bit and 1 - fraction otherwise.
struct Particles {
  Size cells = 0;
  ColumnPtr positions;  ///< x, y and z of each particle, in [0, cells), exact in f32
  ColumnPtr charges;
};

/// The distinct keys of a scatter, in ascending order: one for each bin.
struct Labels {
  std::vector<std::string> texts;
  bool are_integers = false;
  std::vector<std::string> headings = {};  ///< for an output: of the keys, then of each component
};

/// Rows that are read through indices: row e is weights(e) times row sources(e) of the table.
struct Gathering {
  Size rows = 0;  ///< of the table
  ColumnPtr table;
  ColumnPtr sources;  ///< -1 gives a row of zeros
  ColumnPtr weights;  ///< may be null
};

struct Inputs {
  Kind kind = Kind::reduce;
  Type type = Type::f64;
  std::optional<Type> wider_output;  ///< where the output is not of `type`
  Operation op = Operation::sum;
  bool owned = false;  ///< each rank holds one stretch of the output
  Size size = 0;       ///< elements, grid points, updates, rows or keys
  int components = 1;
  std::vector<Size> row_shape;  ///< where a row has several axes; their product is `components`
  ColumnPtr values;             ///< size * components of `type`, component fastest; null for a grid's function

  // scatter, segment and gather. For a segment, `indices` gives each row's segment and `bins` counts the segments.
  ColumnPtr indices;  ///< one that is out of range and to be dropped reads as -1
  Type index_type = Type::i32;
  Size bins = 0;
  bool per_element = false;  ///< each component of a row has an index of its own
  OutOfRange out_of_range = OutOfRange::error;
  Size dropped = 0, first_dropped = 0;
  int updates_per_element = 1;         ///< 8 for `mesh` and `particles`
  std::optional<Particles> particles;  ///< set under `fused: true`: the updates are computed on the fly
  std::optional<Gathering> gathering;  ///< set for a gather, and under `sources`: `values` is then what it stands for

  // grid
  std::vector<Size> dims;
  std::vector<int> keep;  ///< ascending
  std::optional<Function> function;

  // segment and sort
  ColumnPtr offsets;  ///< the segments' bounds as i64, ascending and within [0, size]; null for one whole sort
  bool payload = false, stable = false, descending = false;

  std::shared_ptr<const Labels> labels;  ///< set under `keys`
  std::vector<std::string> readings;     ///< what was read from each file
  std::vector<std::string> warnings;     ///< of numbers that the type altered

  [[nodiscard]] Type output_type() const { return wider_output.value_or(type); }
  /// The real type that holds every number of `values`.
  [[nodiscard]] Type term_type() const;
  /// The real numbers in a row of the values.
  [[nodiscard]] int row_numbers() const { return components * parts_of(type); }
  [[nodiscard]] int row_indices() const { return per_element ? components : 1; }
  /// The output's extents, with a last axis for the components where there are several.
  [[nodiscard]] std::vector<Size> output_shape() const;
};

}  // namespace tally::app
