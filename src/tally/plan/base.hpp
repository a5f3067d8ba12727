// What a ScatterPlan holds, whichever strategy built it.
#pragma once

#include "tally/segment/rows.hpp"

namespace tally::detail {

template <class T, class Exec>
class PlanBase {
 public:
  virtual ~PlanBase() = default;
  /// The sizes have been checked. It allocates nothing.
  virtual void apply(const Exec& exec, const Rows<T>& rows, const Array<T>& out) const = 0;
  /// The memory that it holds.
  [[nodiscard]] virtual std::size_t bytes() const = 0;
  /// Whether apply() takes tally::gathered.
  [[nodiscard]] virtual bool gathers() const { return false; }
  /// Makes the plan read the sources and weights of `edges` from now on, from copies in its own order.
  virtual void arrange(Context<Exec>&, const Rows<T>& /*edges*/) {}
};

}  // namespace tally::detail
