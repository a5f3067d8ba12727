#include "app/run/host_threads.hpp"

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <cstring>
#include <future>
#include <thread>
#include <vector>

#include "app/run/world.hpp"
#include "tally/backend/config.hpp"
#include "tally/core/context.hpp"

namespace tally::app {
namespace {

using Host = Kokkos::DefaultHostExecutionSpace;

/// A Kokkos for a GPU often has only Serial for the host, and one thread would verify far longer than the GPU runs.
/// Beside any other host backend, threads of our own would inherit its binding to one core.
constexpr bool has_own_threads = backend::is_serial<Host>;

}  // namespace

int host_threads() {
  constexpr int most = 32;  // each may keep a table of the outputs
  static const int cores = static_cast<int>(std::thread::hardware_concurrency());
  return has_own_threads ? std::clamp(cores / world::size_on_this_host(), 1, most) : Host{}.concurrency();
}

void for_each_part(Size n, const std::function<void(int, Size, Size)>& body) {
  const int parts = host_threads();
  const auto run = [&](Size part) {
    const detail::Interval mine = detail::share(n, part, parts);
    body(static_cast<int>(part), mine.begin, mine.end);
  };
  if constexpr (has_own_threads) {
    constexpr Size repays_threads = 1 << 17;
    std::vector<std::future<void>> running(parts);
    for (int part = 0; part < parts; ++part)
      running[part] = std::async(n < repays_threads ? std::launch::deferred : std::launch::async, run, part);
    for (auto& part : running) part.get();
  } else {
    const Host host;
    Kokkos::parallel_for("tally::driver::host", Kokkos::RangePolicy(host, 0, parts), run);
    host.fence("tally::driver::host");
  }
}

void unify_nans(Span values) {
  if (!is_floating(values.type)) return;
  for_each_part(values.size, [&](int, Size begin, Size end) {
    double nan = NAN;
    for (Size i = begin; i < end; ++i) {
      if (std::isnan(values.real(i))) convert(std::span(&nan, 1), values.subspan(i, 1));
    }
  });
}

std::string fault_in_copy(Span got, Span wanted, Size first) {
  unify_nans(got);
  unify_nans(wanted);
  const std::span<std::byte> bytes = got.bytes();
  if (bytes.empty() || std::memcmp(got.data, wanted.data, bytes.size()) == 0) return "";
  const Size i = (std::ranges::mismatch(bytes, wanted.bytes()).in1 - bytes.begin()) / bytes_of(got.type);
  return "output " + std::to_string(first + i) + " is " + got.text(i) + ", not " + wanted.text(i);
}

}  // namespace tally::app
