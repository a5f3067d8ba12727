// A problem of any kind but sort, on the device.
#pragma once

#include <string>

#include "app/run/device.hpp"
#include "app/run/sums/reference.hpp"
#include "app/run/sums/slice.hpp"
#include "runtime/sums.hpp"

namespace tally::app {

template <class T>
class SumViews {
 public:
  SumViews(const Inputs& inputs, const Part& part);
  /// The device memory that the constructor takes.
  static Size bytes(const Inputs& inputs, const Part& part);

  [[nodiscard]] const Operands<T>& operands() const { return operands_; }
  /// A function's terms are read as the device evaluates them.
  [[nodiscard]] TermReader<T> terms() const;
  /// Of the indices and then the terms. Every rank must call it.
  [[nodiscard]] std::string input_checksum() const;
  /// Each input and output byte of the whole problem once.
  [[nodiscard]] Size bytes_moved() const;

  /// Puts the probe's zeros and ones in the place of the terms, or with no rounds, the terms back. Weights
  /// become ones meanwhile.
  void use(Probe probe);
  void clear_output() const;

 private:
  void upload_values() const;

  Inputs inputs_;
  Part part_;
  Vector<T> values_, probe_values_, out_, positions_, charges_, weights_;
  Vector<std::byte> indices_, sources_;
  Operands<T> operands_;
};

Size output_count(const Inputs& inputs);
/// The terms that go together to one row of the output. To a grid, components are one more axis.
int row_width(const Inputs& inputs);

}  // namespace tally::app
