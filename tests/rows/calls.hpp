// Every call on rows, on fixed Views, for the tests of what a call allocates and whether it waits.
#pragma once

#include <functional>
#include <memory>

#include "checks.hpp"

namespace tally::test::rows {

/// Calls use(call, restore) for each, and then expects the sums of one call(options). restore() resets the output.
template <class Use>
void for_every_call(const Exec& exec, Size count, int width, std::mt19937_64& random, const Use& use) {
  const auto shuffled = small_problem<float>(Pattern::zipf, count, count / 7, width, 0, random);
  const auto [sorted, offset_list] = in_segments(shuffled);
  std::vector<Size> each_row(count);
  std::iota(each_row.begin(), each_row.end(), 0);
  const auto indices = upload(shuffled.indices), offsets = upload(offset_list), sources = upload(each_row);
  const auto weights = upload(std::vector<float>(count, 1));
  const Matrix<float> values(shuffled.values, width, Layout::right), in_order(sorted.values, width, Layout::right);
  std::vector<float> wanted = shuffled.out;
  shuffled.for_terms([&](Size place, float term) { wanted[place] += term; });

  const auto check = [&](const char* name, const auto& call) {
    const Matrix<float> out(shuffled.out, width, Layout::right);
    const auto restore = [&] {
      Kokkos::deep_copy(out.view(), Matrix<float>(shuffled.out, width, Layout::right).view());
    };
    SCOPED_TRACE(name);
    use(std::function<void(const Options&)>([&](const Options& options) { call(out.view(), options); }), restore);
    Kokkos::fence();
    expect_same_bits(name, out.download(), wanted);
  };
  const auto with = [&](auto tag) {
    check("scatter", [&](auto out, auto options) { scatter<Sum>(exec, indices, values.view(), out, tag, options); });
    check("fused", [&](auto out, auto options) {
      scatter<Sum>(exec, indices, gathered(values.view(), sources, weights), out, tag, options);
    });
    check("segments",
          [&](auto out, auto options) { segment_reduce<Sum>(exec, offsets, in_order.view(), out, tag, options); });
  };
  with(Auto{});
  with(Exact{});
  check("sort_gather",
        [&](auto out, auto options) { scatter<Sum>(exec, indices, values.view(), out, SortGather{}, options); });
  ScatterPlan<float> plan(exec, indices, shuffled.bins), exact_plan(exec, indices, shuffled.bins, Exact{});
  check("plan", [&](auto out, auto options) { plan.add(exec, values.view(), out, options); });
  check("exact plan", [&](auto out, auto options) { exact_plan.add(exec, values.view(), out, options); });
}

#if defined(KOKKOS_ENABLE_CUDA)
/// Records call() from the instance's stream and replays it. Capture fails if the call waits or allocates.
template <class Call>
void replay_in_graph(const Exec& exec, const Call& call) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(exec.cuda_stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
  call();
  ASSERT_EQ(cudaStreamEndCapture(exec.cuda_stream(), &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&ready, graph, 0), cudaSuccess);
  EXPECT_EQ(cudaGraphLaunch(ready, exec.cuda_stream()), cudaSuccess);
  exec.fence();
  cudaGraphExecDestroy(ready);
  cudaGraphDestroy(graph);
}
#endif

}  // namespace tally::test::rows
