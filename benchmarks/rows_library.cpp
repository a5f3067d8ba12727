// tally's calls on rows of float or bfloat16, for rows.py to run on the same tensors as PyTorch.
#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <string_view>

#include "tally/plan/plan.hpp"
#include "tally/scatter/scatter.hpp"
#include "tally/segment/segment.hpp"

using Exec = Kokkos::DefaultExecutionSpace;
template <class T>
using List = Kokkos::View<const T*, Exec, Kokkos::MemoryUnmanaged>;
template <class T>
using Matrix = Kokkos::View<T**, Kokkos::LayoutStride, Exec, Kokkos::MemoryUnmanaged>;

struct Tensor {
  void* data;
  std::int64_t rows, columns, row_stride, column_stride;

  template <class T>
  [[nodiscard]] Matrix<T> view() const {
    return Matrix<T>(static_cast<T*>(data), Kokkos::LayoutStride(rows, row_stride, columns, column_stride));
  }
};

struct Operands {
  Tensor values, out, where;
  std::int64_t count, element_bytes;
  const std::int32_t *indices, *offsets, *sources;  ///< without sources, the values are not gathered
  const float* weights;
};

namespace {

using Call = std::function<tally::Report()>;

template <class T, class Strategy>
Call prepare(std::string_view call, const Operands& operands) {
  const List<std::int32_t> indices(operands.indices, operands.count), sources(operands.sources, operands.count);
  const List<std::int32_t> offsets(operands.offsets, operands.out.rows + 1);
  const List<float> weights(operands.weights, operands.count);
  const Matrix<T> values = operands.values.view<T>(), out = operands.out.view<T>();
  const auto workspace = std::make_shared<tally::Workspace>(Exec{});
  const auto with_rows = [=](const auto& use) -> Call {
    return [=] {
      const tally::Options options{.workspace = workspace.get()};
      return sources.data() ? use(tally::gathered(values, sources, weights), options) : use(values, options);
    };
  };
  constexpr bool exact = std::is_same_v<Strategy, tally::Exact>;
  if (call == "mean") {
    return
        [=] { return tally::scatter_mean(Exec{}, indices, values, out, Strategy{}, {.workspace = workspace.get()}); };
  }
  if (call == "argmax") {
    return [=, where = operands.where.view<std::int64_t>()] {
      return tally::scatter_arg<tally::Max>(Exec{}, indices, values, out, where, tally::Auto{},
                                            {.workspace = workspace.get()});
    };
  }
  if (call == "segments") {
    return with_rows([=](const auto& rows, const tally::Options& options) {
      return tally::segment_reduce(Exec{}, offsets, rows, out, Strategy{}, options);
    });
  }
  if (call == "plan") {
    using Plan = tally::ScatterPlan<T>;
    const std::conditional_t<exact, tally::Exact, tally::Sorted> tag;
    const auto plan =
        sources.data() ? std::make_shared<Plan>(Exec{}, tally::edges(indices, sources, operands.values.rows, weights),
                                                operands.out.rows, tag)
                       : std::make_shared<Plan>(Exec{}, indices, operands.out.rows, tag);
    return [=] { return plan->add(Exec{}, values, out, {.workspace = workspace.get()}); };
  }
  return with_rows([=](const auto& rows, const tally::Options& options) {
    return tally::scatter_add(Exec{}, indices, rows, out, Strategy{}, options);
  });
}

/// The loop that a user would write, which the compiler vectorises.
tally::Report plain_loop(const Operands& operands) {
  const std::int64_t width = operands.values.columns;
  for (std::int64_t i = 0; i < operands.count; ++i) {
    float* __restrict to = static_cast<float*>(operands.out.data) + operands.indices[i] * width;
    const float* __restrict from = static_cast<const float*>(operands.values.data) + i * width;
    for (std::int64_t c = 0; c < width; ++c) to[c] += from[c];
  }
  return {"loop"};
}

Call prepared;

}  // namespace

extern "C" {

/// Starts Kokkos, and returns whether it runs on a GPU.
bool rows_start() {
  Kokkos::initialize();
  return !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;
}

void rows_stop() {
  prepared = nullptr;
  Kokkos::finalize();
}

/// Readies "scatter", "mean", "argmax", "segments", "plan" or "loop", with the
/// strategy of that name.
void rows_prepare(const char* call, const char* strategy, const Operands* operands) {
  prepared = nullptr;
  if (std::string_view(call) == "loop") prepared = [operands = *operands] { return plain_loop(operands); };
  const auto choose = [&]<class... Tags>(Tags...) {
    const bool halves = operands->element_bytes == 2;
    ((prepared = Tags::name != strategy ? prepared
                 : halves               ? prepare<tally::bfloat16, Tags>(call, *operands)
                                        : prepare<float, Tags>(call, *operands)),
     ...);
  };
  choose(tally::Auto{}, tally::Exact{});
}

/// Makes the call, for which the caller waits as for PyTorch's. Returns the name of the strategy that ran.
const char* rows_run() { return prepared().strategy.data(); }
}
