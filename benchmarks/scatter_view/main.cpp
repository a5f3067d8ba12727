// Times whole steps of three applications and the scalar suite with Kokkos's ScatterView and with tally's.
//
//     bench_scatter_view [--bits=N] [--samples=N] [--only=TEXT] [--sweep]
//
// The suite has 2^N updates, and the applications scale with it. --sweep adds shapes around the suite's.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "assembly.hpp"
#include "deposition.hpp"
#include "histogram.hpp"
#include "pair_forces.hpp"

namespace {

using Plain = WithTally<tally::compat::ScatterSum>;
using Exact = WithTally<tally::compat::ScatterExactSum>;

struct Settings {
  int bits = tally::detail::on_host<Exec> ? 24 : 26, samples = 7;
  std::string only;
  bool sweep = false;
};

struct Contender {
  std::function<void()> step;
  std::function<std::vector<double>()> result;
  std::function<double()> extra_bytes;
  std::vector<double> times = {};

  [[nodiscard]] double median_ms() {
    std::ranges::sort(times);
    return times[times.size() / 2];
  }
};

template <class Application, class... Arguments>
Contender contender(const Arguments&... arguments) {
  const auto application = std::make_shared<Application>(arguments...);
  return {[=] { application->step(); },
          [=] {
            std::vector<double> values;
            application->for_outputs([&](const auto& output) { output.append_to(values); });
            return values;
          },
          [=] {
            double bytes = 0;
            application->for_outputs([&](const auto& output) { bytes += output.extra_bytes(); });
            return bytes;
          }};
}

void require_close(const std::string& name, const std::vector<double>& got, const std::vector<double>& wanted) {
  double largest = 0;
  for (const double value : wanted) largest = std::max(largest, std::abs(value));
  const auto close = [&](double a, double b) { return std::abs(a - b) <= 1e-11 * largest; };
  if (largest == 0 || !std::ranges::equal(got, wanted, close)) throw std::runtime_error(name + ": the results differ");
}

class Table {
 public:
  explicit Table(Settings settings) : settings_(std::move(settings)) {
    std::printf("%s, concurrency %d; median ms of a whole step\n\n", Exec::name(), Exec().concurrency());
    std::printf("| case | Kokkos | tally | times as fast | Kokkos's extra MiB | tally's | exact | over Kokkos |\n");
    std::printf("|---|---|---|---|---|---|---|---|\n");
  }

  [[nodiscard]] bool wants(const std::string& name) const { return name.find(settings_.only) != std::string::npos; }

  /// Kokkos's contender comes first. They take turns, so that a busy machine slows all alike.
  void add(const std::string& name, std::vector<Contender> contenders) {
    for (int sample = -2; sample < settings_.samples; ++sample) {
      for (Contender& each : contenders) {
        const Kokkos::Timer timer;
        each.step();
        Kokkos::fence();
        if (sample >= 0) each.times.push_back(1e3 * timer.seconds());
      }
    }
    const std::vector<double> wanted = contenders[0].result();
    for (std::size_t i = 1; i < contenders.size(); ++i) require_close(name, contenders[i].result(), wanted);

    const double theirs = contenders[0].median_ms(), ours = contenders[1].median_ms();
    gains_.push_back(theirs / ours);
    std::printf("| %s | %.3f | %.3f | %.2f | %.2f | %.2f |", name.c_str(), theirs, ours, theirs / ours,
                contenders[0].extra_bytes() / 0x1p20, contenders[1].extra_bytes() / 0x1p20);
    if (contenders.size() > 2) {
      std::printf(" %.3f | %.2f |\n", contenders[2].median_ms(), contenders[2].median_ms() / theirs);
    } else {
      std::printf(" | |\n");
    }
    std::fflush(stdout);
    contenders.clear();
    tally::compat::release_spare_memory();  // or it would count as the next case's
  }

  template <template <class> class Application, class... Arguments>
  void add_application(const std::string& name, const Arguments&... arguments) {
    if (!wants(name)) return;
    add(name, {contender<Application<WithKokkos>>(arguments...), contender<Application<Plain>>(arguments...),
               contender<Application<Exact>>(arguments...)});
  }

  void add_histogram(int bins, Pattern pattern) {
    const char* patterns[] = {"uniform", "zipf", "sorted"};
    const std::string name = std::to_string(bins) + " bins, " + patterns[static_cast<int>(pattern)];
    if (!wants(name)) return;
    const Updates updates(1 << settings_.bits, bins, pattern);
    add(name, {contender<Histogram<WithKokkos>>(updates), contender<Histogram<Plain>>(updates)});
  }

  void summarise(const char* what) {
    if (gains_.empty()) return;
    double logarithms = 0;
    for (const double gain : gains_) logarithms += std::log(gain);
    std::printf("| %s: geometric mean, and worst | | | %.2f, %.2f | | | | |\n", what,
                std::exp(logarithms / static_cast<double>(gains_.size())), std::ranges::min(gains_));
    gains_.clear();
  }

 private:
  Settings settings_;
  std::vector<double> gains_;
};

/// The density moves the particles, so one bit that differs in any step changes this.
void print_checksum() {
  const Contender run = contender<Deposition<Exact>>(1 << 15, 8, false);
  for (int step = 0; step < 100; ++step) run.step();
  unsigned long long checksum = 0;
  for (const double value : run.result()) checksum = std::rotl(checksum, 7) * 31 + tally::detail::to_bits(value);
  std::printf("\nchecksum of 100 exact particle steps: %016llx\n", checksum);
}

void run(const Settings& settings) {
  Table table(settings);
  const int size = 1 << settings.bits;
  const auto deposit = [&](int per_cell) {
    for (const bool sorted : {true, false}) {
      const std::string name =
          "deposition, " + std::to_string(per_cell) + " a cell, " + (sorted ? "" : "un") + "sorted";
      table.add_application<Deposition>(name, size / 4, per_cell, sorted);
    }
  };
  const auto suite = [&](int bins) {
    for (const Pattern pattern : {Pattern::uniform, Pattern::zipf, Pattern::sorted}) table.add_histogram(bins, pattern);
  };
  deposit(64);
  table.add_application<PairForces>("pair forces", size / 64);
  table.add_application<Assembly>("assembly", size / 64);
  table.add_histogram(1, Pattern::uniform);
  for (const int bins : {256, 8192, 1 << 20, size}) suite(bins);
  table.summarise("suite");
  if (settings.sweep) {
    deposit(4), deposit(1000);
    for (const int bins : {13, 100'003, 150'001}) suite(bins);
    for (const int run_length : {2, 3, 8}) table.add_histogram(size / run_length, Pattern::sorted);
    table.summarise("sweep");
  }
  print_checksum();
}

Settings parse(int argc, char** argv) {
  Settings settings;
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i], value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--bits=")) {
      settings.bits = std::stoi(value);
    } else if (argument.starts_with("--samples=")) {
      settings.samples = std::stoi(value);
    } else if (argument.starts_with("--only=")) {
      settings.only = value;
    } else if (argument == "--sweep") {
      settings.sweep = true;
    } else {
      throw std::invalid_argument("usage: bench_scatter_view [--bits=N] [--samples=N] [--only=TEXT] [--sweep]");
    }
  }
  if (settings.bits < 10 || settings.bits > 30 || settings.samples < 1) {
    throw std::invalid_argument("--bits must be 10 to 30, and --samples 1 or more");
  }
  return settings;
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  run(parse(argc, argv));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_scatter_view: %s\n", error.what());
  return 1;
}
