// Times an Exchange in f64, beside PetscSF where the build found PETSc, and counts what it sends.
//
//   usage: mpirun bench_exchange [--samples=N] PROBLEM...
//   PROBLEM is mesh:CELLS:COMPONENTS or graph:EDGES:VERTICES:EXPONENT:COMPONENTS
#include <bit>
#include <cinttypes>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>

#include "problems.hpp"
#include "runtime/exchanges.hpp"
#include "tally/mpi.hpp"
#ifdef TALLY_HAVE_PETSC
#include "petsc_peer.hpp"
#endif

static std::int64_t bytes_sent = 0, messages_sent = 0;
static bool counting = false;

// MPI's profiling interface shows what really leaves a rank. PETSc has a macro of this name.
#undef MPI_Isend
int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm among, MPI_Request* request) {
  bytes_sent += counting ? count : 0;
  messages_sent += counting ? 1 : 0;
  return PMPI_Isend(data, count, type, to, tag, among, request);
}

namespace bench {
namespace {

using tally::runtime::Exec;

template <class T>
Kokkos::View<T*> on_device(const std::vector<T>& host) {
  Kokkos::View<T*> device("bench", host.size());
  Kokkos::deep_copy(device, Kokkos::View<const T*, Kokkos::HostSpace>(host.data(), host.size()));
  return device;
}

template <class T>
T over_ranks(T value, MPI_Datatype type, MPI_Op op) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, type, op, MPI_COMM_WORLD);
  return value;
}

/// From a barrier until the slowest rank is done.
double time_ms(const std::function<void()>& work) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  work();
  Kokkos::fence();
  return over_ranks(MPI_Wtime() - start, MPI_DOUBLE, MPI_MAX) * 1e3;
}

/// The contenders take turns, so that a slow spell of the machine falls on all.
std::vector<double> medians_ms(const std::vector<std::function<void()>>& contenders, int samples) {
  std::vector<std::vector<double>> times(contenders.size());
  for (int sample = 0; sample < samples; ++sample) {
    for (std::size_t c = 0; c < contenders.size(); ++c) times[c].push_back(time_ms(contenders[c]));
  }
  std::vector<double> medians;
  for (std::vector<double>& all : times) {
    std::sort(all.begin(), all.end());
    medians.push_back(all[samples / 2]);
  }
  return medians;
}

void require_close(const char* name, const double* got, const Kokkos::View<double*, Kokkos::HostSpace>& exact) {
  for (std::size_t i = 0; i < exact.size(); ++i) {
    if (!(std::abs(got[i] - exact(i)) < 1e-7)) throw std::runtime_error(std::string(name) + " differs from Exact");
  }
}

Part make_part(const char* problem, int rank, int ranks) {
  double a = 0, b = 0, exponent = 0;
  int components = 0;
  if (std::sscanf(problem, "mesh:%lf:%d", &a, &components) == 2 && a >= 1 && a < 1290 && components > 0) {
    return mesh(std::llround(a), components, rank, ranks);
  }
  if (std::sscanf(problem, "graph:%lf:%lf:%lf:%d", &a, &b, &exponent, &components) == 4 && a >= 1 && b >= 1 &&
      b <= INT32_MAX && components > 0) {
    return graph(std::llround(a), std::llround(b), exponent, components, rank, ranks);
  }
  throw std::invalid_argument(std::string(problem) + " is not mesh:CELLS:COMPONENTS or " +
                              "graph:EDGES:VERTICES:EXPONENT:COMPONENTS, with 32-bit bins");
}

void measure(const tally::Communicator& world, const char* problem, int samples) {
  using tally::detail::packed;
  const Exec exec;
  const Part part = make_part(problem, world.rank(), world.size());
  const Size owned = std::ssize(part.names), updates = std::ssize(part.indices);
  const auto indices = on_device(part.indices);
  const auto values = on_device(part.values);
  const Kokkos::View<double*> outs[] = {Kokkos::View<double*>("auto", owned * part.components),
                                        Kokkos::View<double*>("exact", owned * part.components)};
  std::optional<tally::Exchange<Exec>> plans[2];
  std::vector<std::function<void()>> contenders;
  double set_up_ms = 0;
  Size bytes[2] = {};
  for (const int exact : {0, 1}) {
    set_up_ms = time_ms([&] { plans[exact].emplace(exec, world, indices, owned); });
    contenders.emplace_back([&, exact] {
      tally::runtime::apply_exchange(*plans[exact], exec, tally::runtime::Operation::sum, exact == 1,
                                     packed<const double>(values.data(), updates, part.components),
                                     packed(outs[exact].data(), owned, part.components));
    });
    bytes_sent = messages_sent = 0;
    counting = true;
    contenders.back()();
    counting = false;
    bytes[exact] = over_ranks(bytes_sent, MPI_INT64_T, MPI_MAX);
  }
  const Size messages = over_ranks(messages_sent, MPI_INT64_T, MPI_MAX);

  const auto exact = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, outs[1]);
  require_close("Auto", Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, outs[0]).data(), exact);
  std::uint64_t checksum = 0;
  for (Size i = 0; i < owned * part.components; ++i) {
    checksum += mix(mix(part.names[i / part.components] * part.components + i % part.components) +
                    std::bit_cast<std::uint64_t>(exact(i)));
  }
  checksum = over_ranks(checksum, MPI_UINT64_T, MPI_SUM);
#ifdef TALLY_HAVE_PETSC
  PetscPeer peer(part, plans[0]->first_bin(), plans[0]->bins());
  peer.add();
  require_close("PetscSF", peer.rows(), exact);
  contenders.emplace_back([&] { peer.add(); });
#endif

  const std::vector<double> ms = medians_ms(contenders, samples);
  if (world.rank() > 0) return;
  std::printf("%s on %d ranks, in ms: set-up %.1f, auto %.2f, exact %.2f", problem, world.size(), set_up_ms, ms[0],
              ms[1]);
  if (ms.size() > 2) std::printf(", PetscSF %.2f (%.2fx auto)", ms[2], ms[2] / ms[0]);
  std::printf("; exact / auto %.2f; checksum %016" PRIx64 "\n", ms[1] / ms[0], checksum);
  std::printf("  the busiest rank sends %" PRId64 " messages (formula %.0f) and %" PRId64
              " bytes (formula %.0f); exact %" PRId64 " bytes\n",
              messages, part.messages, bytes[0], part.ghosts * part.components * sizeof(double), bytes[1]);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const tally::Communicator world(MPI_COMM_WORLD);
  int samples = 9;
  for (int i = 1; i < argc; ++i) {
    if (std::sscanf(argv[i], "--samples=%d", &samples) != 1) bench::measure(world, argv[i], std::max(samples, 1));
  }
  Kokkos::finalize();
  MPI_Finalize();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_exchange: %s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
