#include "app/data/inputs.hpp"

namespace tally::app {

std::vector<Size> Inputs::output_shape() const {
  if (kind == Kind::sort) return {size};
  std::vector<Size> shape;
  if (kind == Kind::scatter) shape.push_back(bins);
  if (kind == Kind::grid) {
    for (const int axis : keep) shape.push_back(dims[axis]);
  }
  if (components > 1) shape.push_back(components);
  return shape;
}

}  // namespace tally::app
