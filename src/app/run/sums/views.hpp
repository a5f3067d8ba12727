// A problem of any kind but sort, on the device.
#pragma once

#include <string>

#include "app/run/device.hpp"
#include "app/run/sums/reference.hpp"
#include "app/run/sums/slice.hpp"
#include "runtime/any_sums.hpp"

namespace tally::app {

/// Binds a strategy to the operands, and builds any plan.
using Prepare = std::function<Call(const AnyOperands&, const Options&)>;

class SumViews {
 public:
  SumViews(const Inputs& inputs, const Part& part);
  /// The device memory that the constructor takes.
  static Size bytes(const Inputs& inputs, const Part& part);

  [[nodiscard]] const AnyOperands& operands() const { return operands_; }
  /// A function's terms are read as the device evaluates them.
  [[nodiscard]] TermReader terms() const;
  /// Of the indices and then the terms. Every rank must call it.
  [[nodiscard]] std::string input_checksum() const;
  /// Each input and output byte of the whole problem once.
  [[nodiscard]] Size bytes_moved() const;

  /// Puts the probe's zeros and ones in the place of the terms, or with no rounds, the terms back. Weights
  /// become ones meanwhile.
  void use(Probe probe);
  void clear_output() const;
  /// Copies real numbers of the output to the host, from `first` on.
  void read_output(Size first, Span numbers) const;
  [[nodiscard]] std::uint64_t output_fingerprint() const;

 private:
  /// Uninitialised device memory that lives as long as this.
  AnyArray take(const std::string& label, Type type, Size rows, int columns = 1);
  IndexArray upload_indices(const std::string& label, const Column& column, const Slice& slice, int columns = 1);
  void upload_particles();
  void upload_values() const;

  Inputs inputs_;
  Part part_;
  std::vector<Vector<std::byte>> memory_;
  AnyArray values_, probe_values_;
  AnyOperands operands_;
};

/// In elements, of which a complex one is two real numbers.
Size output_count(const Inputs& inputs);
/// The real numbers that go together to one row of the output. To a grid, components are one more axis.
int row_width(const Inputs& inputs);

}  // namespace tally::app
