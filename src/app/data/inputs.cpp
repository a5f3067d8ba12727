#include "app/data/inputs.hpp"

namespace tally::app {

Type Inputs::term_type() const { return part_of(gathering && gathering->weights ? running_type(output_type()) : type); }

std::vector<Size> Inputs::output_shape() const {
  if (kind == Kind::sort) return {size};
  std::vector<Size> shape;
  if (kind == Kind::scatter || kind == Kind::segment) shape.push_back(bins);
  if (kind == Kind::gather) shape.push_back(size);
  if (kind == Kind::grid) {
    for (const int axis : keep) shape.push_back(dims[axis]);
  }
  shape.insert(shape.end(), row_shape.begin(), row_shape.end());
  if (components > 1 && row_shape.empty()) shape.push_back(components);
  return shape;
}

}  // namespace tally::app
