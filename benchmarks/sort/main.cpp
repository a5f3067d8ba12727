// Times tally's sorts beside their peers on the same keys, and checks every result. docs/sort.md has the method.
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <exception>
#include <map>
#include <stdexcept>
#include <string>

#include "contenders.hpp"
#include "kernel_times.hpp"
#include "keys.hpp"
#include "particles.hpp"

namespace sort_benchmark {
namespace {

constexpr const char* usage =
    "usage: sort_benchmark [random|patterns|payload|segments|sizes|fill|memory|particles|argsort]... "
    "[--bits=N] [--samples=N] [--gib=N] [--kernels]";

struct Settings {
  int bits = on_host ? 24 : 28;  ///< a whole array has 2^bits keys
  int samples = 7;
  int gib = 1;  ///< the array of `fill`
  bool kernels = false;
};

struct Case {
  Size size;
  Pattern pattern = Pattern::random;
  std::vector<std::string> strategies = {"auto"};
  bool payload = false;
  bool with_peers = true;
  std::string segments = {};  ///< a length, or "mixed"
};

/// Mixed lengths are spread evenly in their logarithm, from 1 to 2^14.
Vector<int> make_offsets(const Case& shape) {
  if (shape.segments.empty()) return {};
  std::vector<int> offsets{0};
  while (offsets.back() < shape.size) {
    const double fraction = static_cast<double>(mix(offsets.size())) * 0x1p-64;
    const Size length = shape.segments == "mixed" ? std::lround(std::exp2(14 * fraction)) : std::stol(shape.segments);
    offsets.push_back(static_cast<int>(std::min(shape.size, offsets.back() + length)));
  }
  const auto view = allocate<int>(std::ssize(offsets));
  Kokkos::deep_copy(view, Kokkos::View<int*, Kokkos::HostSpace>(offsets.data(), offsets.size()));
  return view;
}

/// The median time of `call` in milliseconds, after one to warm up. `prepare` and `check` are not timed.
double median_ms(int samples, const std::function<void()>& prepare, const std::function<void()>& call,
                 const std::function<void()>& check) {
  std::vector<double> times;
  for (int sample = -1; sample < samples; ++sample) {
    prepare();
    const Kokkos::Timer timer;
    call();
    Kokkos::fence();
    if (sample >= 0) times.push_back(1e3 * timer.seconds());
    check();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// Throws where a result is wrong.
template <class Key>
double measure(const Contender<Key>& contender, const Arrays<Key>& arrays, Pattern pattern, int samples) {
  generate(arrays, pattern);
  const std::uint64_t hash = survey(arrays).hash;
  Arrays<Key> sorted;
  const auto check = [&] {
    const Survey after = survey(sorted);
    if (after.hash != hash) throw std::runtime_error(contender.name + " lost or repeated keys");
    if (after.descents > 0) throw std::runtime_error(contender.name + " left keys out of order");
  };
  return median_ms(samples, [&] { generate(arrays, pattern); }, [&] { sorted = contender.sort(); }, check);
}

void print_time(const std::string& work, Size size, const std::string& sort, double ms) {
  std::printf("%-21s %11lld %-9s %10.3f", work.c_str(), static_cast<long long>(size), sort.c_str(), ms);
}

/// Prints a row for each contender, and returns the last one's time over the fastest peer's.
template <class Key>
double run(const Case& shape, const Settings& settings) {
  const Arrays<Key> arrays{allocate<Key>(shape.size), allocate<Word<Key>>(shape.payload ? shape.size : 0),
                           make_offsets(shape)};
  std::string work = (std::is_integral_v<Key> ? "u" : "f") + std::to_string(8 * sizeof(Key)) + " ";
  work += pattern_names[static_cast<int>(shape.pattern)];
  if (shape.payload) work += " + payload";
  if (!shape.segments.empty()) work += " / " + shape.segments;

  double best_peer = NAN, ms = NAN;
  const auto row = [&](const Contender<Key>& contender) {
    ms = measure(contender, arrays, shape.pattern, settings.samples);
    print_time(work, shape.size, contender.name, ms);
    if (contender.extra_bytes) std::printf(" %9.1f", static_cast<double>(contender.extra_bytes()) / (1 << 20));
  };
  for (const Contender<Key>& peer : shape.with_peers ? peers(arrays) : std::vector<Contender<Key>>{}) {
    row(peer);
    std::puts("");
    best_peer = std::fmin(best_peer, ms);
  }
  for (const std::string& strategy : shape.strategies) {
    const Contender<Key> contender = tally_contender(strategy, arrays);
    row(contender);
    if (!std::isnan(best_peer)) std::printf(" %6.2f", ms / best_peer);
    std::puts("");
    if (!settings.kernels) continue;
    generate(arrays, shape.pattern);
    print_kernel_times(contender.sort);
  }
  return ms / best_peer;
}

void run_each_type(const Case& shape, const Settings& settings) {
  run<std::uint32_t>(shape, settings);
  run<std::uint64_t>(shape, settings);
  run<double>(shape, settings);
}

template <class Key>
void run_segments(Size size, const Settings& settings) {
  double product = 1;
  for (const char* segments : {"32", "1000", "mixed"})
    product *= run<Key>({.size = size, .segments = segments}, settings);
  if (!std::isnan(product)) std::printf("%-63s %6.2f\n", "geometric mean", std::cbrt(product));
}

/// With any memory, and under the default cap.
void run_memory(Size largest, const Settings& settings) {
  for (const Size wanted : {100'000, 1'000'000, 10'000'000, 200'000'000}) {
    Case shape{.size = std::min(wanted, largest), .strategies = {"uncapped", "auto"}};
    for (const bool payload : {false, true}) {
      shape.payload = payload;
      run<tally::half>(shape, settings);
      run<float>(shape, settings);
      run_each_type(shape, settings);
    }
    shape.pattern = Pattern::narrow;
    run<std::uint32_t>(shape, settings);
    if (wanted >= largest) break;
  }
}

void run_particles(Size size, Disorder disorder, const Settings& settings) {
  const ParticleCells cell_of{disorder, size, static_cast<int>(size / 100 + 1)};
  Particles particles{allocate<int>(size), {}};
  for (Vector<double>& array : particles.arrays) array = allocate<double>(size);
  const auto row = [&](const std::string& name, const std::function<void()>& sort) {
    const auto check = [&] {
      if (!is_sorted(particles, cell_of, name == "stable"))
        throw std::runtime_error(name + " did not sort the particles");
    };
    const double ms = median_ms(settings.samples, [&] { generate(particles, cell_of); }, sort, check);
    print_time(std::string("particles ") + disorder_names[static_cast<int>(disorder)], size, name, ms);
    std::puts("");
    generate(particles, cell_of);
    if (settings.kernels) print_kernel_times(sort);
  };
  CountScanFill by_hand(size, cell_of.cells);
  row("binsort", [&] { bin_sort(particles, cell_of.cells); });
  row("fill", [&] { by_hand.sort(particles, false); });
  row("fill+swap", [&] { by_hand.sort(particles, true); });
  row("stable", [&, sort = tally_particle_sort()] { sort(particles); });
}

void run_argsort(Size size, const Settings& settings) {
  const Arrays<double> arrays{allocate<double>(size), {}, {}};
  const auto order = allocate<Size>(size);
  const auto check = [&] {
    if (!is_stable_order(arrays.keys, order)) throw std::runtime_error("argsort gave a wrong order");
  };
  generate(arrays, Pattern::random);
  const auto call = [&, sort = tally_argsort()] { sort(arrays.keys, order); };
  print_time("f64 random", size, "argsort",
             median_ms(settings.samples, [&] { Kokkos::deep_copy(order, 0); }, call, check));
  std::puts("");
  if (settings.kernels) print_kernel_times(call);
}

void run_suite(const std::string& suite, const Settings& settings) {
  const Size size = Size{1} << settings.bits, smaller = std::min(size, Size{1} << 24);
  if (suite == "random") {
    run_each_type({.size = size}, settings);
    if (!on_host) run<std::uint64_t>({.size = smaller, .strategies = {"bitonic"}}, settings);
  } else if (suite == "patterns") {
    for (std::size_t p = 0; p < pattern_names.size(); ++p) {
      run_each_type({.size = size, .pattern = static_cast<Pattern>(p), .with_peers = false}, settings);
    }
  } else if (suite == "payload") {
    run_each_type({.size = size, .payload = true}, settings);
  } else if (suite == "segments") {
    run_segments<std::uint32_t>(smaller, settings);
    run_segments<std::uint64_t>(smaller, settings);
    run_segments<double>(smaller, settings);
  } else if (suite == "sizes") {
    for (Size keys = 1 << 12; keys < size; keys *= 4) {
      run<std::uint64_t>({.size = keys, .strategies = {"bitonic", "partition", "radix"}}, settings);
    }
  } else if (suite == "memory") {
    run_memory(size, settings);
  } else if (suite == "particles") {
    for (const Disorder disorder : {Disorder::shuffled, Disorder::drifted, Disorder::strayed}) {
      run_particles(std::min<Size>(size, 10'000'000), disorder, settings);
    }
  } else if (suite == "argsort") {
    run_argsort(std::min<Size>(size, 10'000'000), settings);
  } else if (suite == "fill") {
    run<std::uint64_t>({.size = Size{settings.gib} << 27, .with_peers = false}, settings);
  } else {
    throw std::invalid_argument(usage);
  }
}

void run_all(const std::vector<std::string>& arguments) {
  Settings settings;
  const std::map<std::string, int*> numbers{
      {"--bits", &settings.bits}, {"--samples", &settings.samples}, {"--gib", &settings.gib}};
  std::vector<std::string> suites;
  for (const std::string& argument : arguments) {
    const std::size_t equals = argument.find('=');
    if (const auto number = numbers.find(argument.substr(0, equals)); number != numbers.end()) {
      *number->second = std::atoi(argument.substr(equals + 1).c_str());
      if (*number->second < 1 || settings.bits > 30) throw std::invalid_argument(usage);
    } else if (argument == "--kernels") {
      settings.kernels = true;
    } else {
      suites.push_back(argument);
    }
  }
  if (suites.empty()) suites = {"random", "patterns", "payload", "segments"};
  std::printf("%s, %d threads\n%-21s %11s %-9s %10s %9s %6s\n", Exec::name(), Exec{}.concurrency(), "work", "keys",
              "sort", "ms", "extra MiB", "/ peer");
  for (const std::string& suite : suites) run_suite(suite, settings);
}

}  // namespace
}  // namespace sort_benchmark

int main(int argc, char** argv) {
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
    sort_benchmark::run_all({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sort_benchmark: %s\n", error.what());
    return 1;
  }
}
