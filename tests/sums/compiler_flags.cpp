// A program that test_flags.py compiles with unsafe floating-point flags. It prints the bits of its results.
#include <cstdio>
#include <limits>
#include <tally/reduce/reduce.hpp>
#include <tally/scatter/scatter.hpp>
#include <vector>

namespace {

using Exec = Kokkos::DefaultHostExecutionSpace;

template <class Op, class T, class Strategy>
void print(const char* name, std::vector<std::uint64_t> bits, Strategy strategy) {
  const Kokkos::View<T*, Exec> values("values", bits.size()), out("out", 1);
  for (std::size_t i = 0; i < bits.size(); ++i) values(i) = tally::detail::from_bits<T>(bits[i]);
  T total;
  tally::reduce<Op>(Exec{}, values, total, strategy);
  out(0) = values(0);
  tally::scatter<Op>(Exec{}, Kokkos::View<int*, Exec>("bins", bits.size() - 1),
                     Kokkos::subview(values, std::pair{std::size_t{1}, bits.size()}), out, strategy);
  std::printf("%s %llx %llx\n", name, static_cast<unsigned long long>(tally::detail::to_bits(total)),
              static_cast<unsigned long long>(tally::detail::to_bits(out(0))));
}

/// 1024 terms: the first, the last, and between them one repeated.
std::vector<std::uint64_t> terms(std::uint64_t first, std::uint64_t between, std::uint64_t last) {
  std::vector<std::uint64_t> bits(1024, between);
  bits.front() = first;
  bits.back() = last;
  return bits;
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  constexpr std::uint64_t one = 0x3f800000, minus = 0x80000000, nan = 0x7fc00001;
  print<tally::Min, float>("nan_min", terms(one, one, nan), tally::Auto{});
  print<tally::Max, float>("nan_max", terms(nan, one, one), tally::Auto{});
  print<tally::Min, float>("zero_min", terms(0, minus, 0), tally::Auto{});
  print<tally::Max, float>("zero_max", terms(minus, 0, minus), tally::Auto{});
  print<tally::Min, float>("negative_min", terms(one, minus | one, minus | (one + 1)), tally::Auto{});
#if defined(WITH_EXACT)
  constexpr std::uint64_t huge = 0x7149f2ca, huge_double = 0x46293e5939a08cea;  // 1e30
  print<tally::Sum, float>("sum", terms(huge, one, minus | huge), tally::Exact{});
  print<tally::Sum, float>("zero_sum", terms(minus, minus, minus), tally::Exact{});
  print<tally::Sum, double>("double_sum", terms(huge_double, 0x3ff0000000000000, minus << 32 | huge_double),
                            tally::Exact{});
#endif
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
