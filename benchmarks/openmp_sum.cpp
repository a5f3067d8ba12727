// The OpenMP SIMD loops that one would write to sum the middle axis of an A x B x C array of floats. Prints the
// milliseconds of the fastest loop that suits the shape.   usage: bench_openmp_sum A B C
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "timing.hpp"

namespace {

void sum_all(const float* values, long n, float* out) {
  float total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (long i = 0; i < n; ++i) total += values[i];
  *out += total;
}

void sum_rows(const float* values, long rows, long columns, float* out) {
#pragma omp parallel for
  for (long i = 0; i < rows; ++i) {
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (long j = 0; j < columns; ++j) total += values[i * columns + j];
    out[i] += total;
  }
}

void sum_in_blocks(const float* values, long a, long b, long c, float* out) {
  constexpr long block = 2048;
#pragma omp parallel for collapse(2)
  for (long i = 0; i < a; ++i) {
    for (long first = 0; first < c; first += block) {
      const long last = std::min(c, first + block);
      for (long j = 0; j < b; ++j) {
#pragma omp simd
        for (long k = first; k < last; ++k) out[i * c + k] += values[(i * b + j) * c + k];
      }
    }
  }
}

void sum_in_copies(const float* values, long rows, long columns, float* out) {
#pragma omp parallel for reduction(+ : out[ : columns])
  for (long i = 0; i < rows; ++i) {
#pragma omp simd
    for (long j = 0; j < columns; ++j) out[j] += values[i * columns + j];
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const long a = std::atol(argv[1]), b = std::atol(argv[2]), c = std::atol(argv[3]);
  const std::vector<float> values(a * b * c, 0.5F);
  std::vector<float> out(a * c);
  constexpr int samples = 15;
  double best = median_ms(samples, [&] {
    if (c > 1) return sum_in_blocks(values.data(), a, b, c, out.data());
    return a > 1 ? sum_rows(values.data(), a, b, out.data()) : sum_all(values.data(), b, out.data());
  });
  constexpr long fits_a_stack = 1 << 16;
  if (a == 1 && c > 1 && c <= fits_a_stack) {
    best = std::min(best, median_ms(samples, [&] { sum_in_copies(values.data(), b, c, out.data()); }));
  }
  std::printf("%g\n", best);
}
