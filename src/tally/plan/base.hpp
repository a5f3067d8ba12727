// What a ScatterPlan holds, whichever strategy built it.
#pragma once

#include "tally/primitives/convert.hpp"
#include "tally/segment/rows.hpp"

namespace tally::detail {

template <class T, class Exec>
class PlanBase {
 public:
  virtual ~PlanBase() = default;
  /// The sizes have been checked. The output has the running type, unless the plan gathers.
  virtual void apply(Context<Exec> context, const Rows<T>& rows, const AnyArray<T>& out) const = 0;
  /// The memory that it holds.
  [[nodiscard]] virtual std::size_t bytes() const = 0;
  /// Whether apply() takes tally::gathered, and outputs of 16 bits.
  [[nodiscard]] virtual bool gathers() const { return false; }
  /// Makes the plan read the sources and weights of `edges` from now on, from copies in its own order.
  virtual void arrange(Context<Exec>&, const Rows<T>& /*edges*/) {}
};

}  // namespace tally::detail
