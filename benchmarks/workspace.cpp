// What a call costs with a Workspace to reuse, and with none, when it must allocate, wait and free.
#include <cstdio>

#include "tally/reduce/reduce.hpp"
#include "tally/scatter/scatter.hpp"
#include "timing.hpp"

namespace {

void compare() {
  constexpr int size = 1 << 24, bins = 1 << 20;
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<int*> indices("indices", size);
  const Kokkos::View<float*> values("values", size), out("out", bins);
  const Kokkos::View<float> total("total");
  Kokkos::parallel_for(
      size, KOKKOS_LAMBDA(int i) {
        indices(i) = static_cast<int>(i * 0x9e3779b1U >> 12);
        values(i) = Kokkos::sin(static_cast<float>(i));
      });

  const auto row = [&](const char* name, const auto& call) {
    const auto time = [&](tally::Workspace* workspace) {
      return median_ms(15, [&] {
        call(tally::Options{.workspace = workspace});
        exec.fence();
      });
    };
    tally::Workspace workspace(exec);
    const double with = time(&workspace), without = time(nullptr);
    std::printf("| %s | %zu | %.3g | %.3g |\n", name, workspace.bytes(), with, without);
  };
  std::puts("| call | extra bytes | with a workspace | with none |\n|---|---|---|---|");
  row("reduce", [&](const auto& options) { tally::reduce(exec, values, total, tally::Auto{}, options); });
  row("scatter", [&](const auto& options) { tally::scatter_add(exec, indices, values, out, tally::Auto{}, options); });
  row("exact scatter",
      [&](const auto& options) { tally::scatter_add(exec, indices, values, out, tally::Exact{}, options); });
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  compare();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
