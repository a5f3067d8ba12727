// Messages along the edges of a graph, summed at its nodes in three ways, and averaged in bfloat16.
#include <cstdio>
#include <tally/plan/plan.hpp>
#include <tally/scatter/scatter.hpp>
#include <tally/segment/segment.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  constexpr int nodes = 1000, degree = 4, width = 16;
  const Kokkos::View<int*> from("from", nodes * degree), to("to", nodes * degree), offsets("offsets", nodes + 1);
  const Kokkos::View<float*> weights("weights", nodes * degree);
  const Kokkos::View<float**, Kokkos::LayoutRight> features("features", nodes, width), sums("sums", nodes, width);
  Kokkos::deep_copy(features, 1);
  Kokkos::deep_copy(weights, 0.25);
  Kokkos::parallel_for(
      "edges", nodes * degree, KOKKOS_LAMBDA(int e) {
        to(e) = e / degree;
        from(e) = e * 7 % nodes;
        if (e % degree == 0) offsets(e / degree + 1) = e + degree;
      });

  // sums(to(e), :) += weights(e) * features(from(e), :)
  tally::scatter_add(exec, to, tally::gathered(features, from, weights), sums);

  // The same, where the edges are in the order of `to` and their offsets are known.
  tally::segment_reduce(exec, offsets, tally::gathered(features, from, weights), sums);

  // The same, where the graph stays fixed.
  tally::ScatterPlan<float> graph(exec, tally::edges(to, from, nodes, weights), nodes);
  graph.add(exec, features, sums);

  const Kokkos::View<tally::bfloat16**, Kokkos::LayoutRight> messages("messages", nodes * degree, width);
  const Kokkos::View<tally::bfloat16**, Kokkos::LayoutRight> means("means", nodes, width);
  Kokkos::deep_copy(messages, tally::bfloat16(2));

  tally::scatter_mean(exec, to, messages, means);  // added in float, and rounded once

  if (Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, means)(5, 5) != 2) return 1;
  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, sums);
  std::printf("%g\n", result(nodes - 1, width - 1));
  return result(0, 0) == 3 && result(nodes - 1, width - 1) == 3 ? 0 : 1;
}
