// One sum over an array, beside CUB's. Both leave the result on the device and are handed their extra memory.
#include <Kokkos_Random.hpp>
#include <cstdio>
#include <cub/cub.cuh>

#include "tally/reduce/reduce.hpp"
#include "timing.hpp"

namespace {

/// Normal values, each scaled by a power of two up to this far from 1. With `cancelling`, every second is minus
/// the one before.
template <class T>
Kokkos::View<T*> make_values(std::int64_t size, int spread, bool cancelling) {
  const Kokkos::View<T*> values("values", size);
  const Kokkos::Random_XorShift64_Pool<> pool(1);
  constexpr int each = 256;
  Kokkos::parallel_for(
      size / each, KOKKOS_LAMBDA(std::int64_t block) {
        auto random = pool.get_state();
        for (std::int64_t i = block * each; i < (block + 1) * each; ++i) {
          const double scale = Kokkos::exp2(static_cast<double>(random.rand(-spread, spread + 1)));
          values(i) = cancelling && i % 2 == 1 ? -values(i - 1) : static_cast<T>(random.normal() * scale);
        }
        pool.free_state(random);
      });
  return values;
}

#if CUB_VERSION >= 300100
/// Hands CUB the same memory for each call, where it would otherwise allocate.
struct Lent {
  void* memory;
  void* allocate(cuda::stream_ref, std::size_t, std::size_t = 0) { return memory; }
  void* allocate_sync(std::size_t, std::size_t = 0) { return memory; }
  void deallocate(cuda::stream_ref, void*, std::size_t, std::size_t = 0) {}
  void deallocate_sync(void*, std::size_t, std::size_t = 0) {}
  bool operator==(const Lent&) const = default;
};
#endif

template <class T>
void compare(const char* name, std::int64_t size, int spread = 0, bool cancelling = false) {
  const Kokkos::Cuda exec;
  const Kokkos::View<T*> values = make_values<T>(size, spread, cancelling);
  const Kokkos::View<T> result("result");
  const Kokkos::View<char*> for_cub("for_cub", 16 << 20);
  tally::Workspace workspace(exec);
  const auto time = [&](const auto& call) {
    return median_ms(size < 1 << 20 ? 501 : 31, [&] {
      call();
      exec.fence();
    });
  };
  const auto ours = [&](auto tag) {
    return time([&] { tally::reduce(exec, values, result, tag, {.workspace = &workspace}); });
  };
  const double cub = time([&] {
    std::size_t bytes = for_cub.size();
    cub::DeviceReduce::Sum(for_cub.data(), bytes, values.data(), result.data(), size, exec.cuda_stream());
  });
  const double automatic = ours(tally::Auto{}), exact = ours(tally::Exact{});
  std::printf("| %s | %.4f | %.4f | %.3f | %.4f | %.2f |", name, cub, automatic, automatic / cub, exact, exact / cub);
#if CUB_VERSION >= 300100
  namespace execution = cuda::execution;
  const auto environment =
      cuda::std::execution::env{cuda::stream_ref{exec.cuda_stream()},
                                cuda::std::execution::prop{cuda::mr::get_memory_resource, Lent{for_cub.data()}},
                                execution::require(execution::determinism::gpu_to_gpu)};
  std::printf(
      " %.4f", time([&] {
        static_cast<void>(cub::DeviceReduce::Sum(values.data(), result.data(), static_cast<int>(size), environment));
      }));
#endif
  std::puts(" |");
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  std::printf("CUB %d\n\n| values | CUB | auto | over CUB | exact | over CUB | CUB, reproducible |\n", CUB_VERSION);
  std::puts("|---|---|---|---|---|---|---|");
  constexpr std::int64_t large = std::int64_t{1} << 28;
  compare<float>("2^28 f32", large);
  compare<double>("2^28 f64", large);
  compare<float>("32768 f32", 32768);
  compare<float>("2^28 f32, wide", large, 40);
  compare<double>("2^28 f64, wide", large, 200);
  compare<float>("2^28 f32, cancelling", large, 20, true);
  compare<double>("2^28 f64, cancelling", large, 40, true);
}
