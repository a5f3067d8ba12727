// The caller's memory and the size query, under every strategy.
#include <map>

#include "harness.hpp"
#include "tally/core/call.hpp"

namespace tally::test {
namespace {

using Bytes = Vector<std::byte>;

/// Problems that make each family take memory. Scatters have few bins, many bins, and a hot bin among many.
std::vector<Case<double>> hungry_problems() {
  std::mt19937_64 random(40);
  constexpr Size count = detail::on_host<Exec> ? 120000 : 300000;  // a GPU sums fewer exactly in scratch alone
  std::vector<Case<double>> all;
  const auto add = [&](Kind kind, Size outputs) -> Case<double>& {
    return all.emplace_back(Case<double>{
        .kind = kind, .values = small_numbers<double>(count, random), .out = small_numbers<double>(outputs, random)});
  };
  add(Kind::reduce, 1);
  app::GridPart& grid = add(Kind::grid, 6).grid;
  grid.extent[3] = count / 6, grid.extent[4] = 6, grid.keep = 1 << 4;
  for (const auto& [bins, hot] : {std::pair{3000, false}, {200000, false}, {200000, true}}) {
    Case<double>& problem = add(Kind::scatter, bins);
    for (Size i = 0; i < count; ++i) problem.indices.push_back(hot && i % 8 > 0 ? 5 : random() % bins);
    problem.spacing = hot ? 2 : 1;
  }
  return all;
}

/// Builds a plan if the row is one, and makes one call.
Report call_with(const app::SumStrategy<double>& row, const Bound<double>& bound, const Options& options) {
  return row.prepare(bound.operands, options)(options);
}

int kokkos_allocations = 0, kokkos_launches = 0;

/// Counts tally's allocations and everyone's launches while it lives.
struct Counting {
  Kokkos::Tools::Experimental::EventSet old = Kokkos::Tools::Experimental::get_callbacks();
  Counting() {
    namespace Tools = Kokkos::Tools::Experimental;
    kokkos_allocations = kokkos_launches = 0;
    Tools::set_allocate_data_callback([](Kokkos::Tools::SpaceHandle, const char* label, const void*, std::uint64_t) {
      kokkos_allocations += std::string_view(label) == "tally::workspace" ? 1 : 0;
    });
    const auto count = [](const char*, std::uint32_t, std::uint64_t*) { ++kokkos_launches; };
    Tools::set_begin_parallel_for_callback(count);
    Tools::set_begin_parallel_reduce_callback(count);
    Tools::set_begin_parallel_scan_callback(count);
  }
  ~Counting() { Kokkos::Tools::Experimental::set_callbacks(old); }
};

TEST(Workspace, ABufferOfTheQueriedSizeServes) {
  for (const Case<double>& problem : hungry_problems()) {
    const std::vector<double> wanted = run("atomic", problem);
    for_rows<double>(
        problem.kind,
        [&](const auto& row) {
          const Bound<double> bound(problem);
          std::size_t bytes = 0;
          {
            const Counting counting;
            bytes = workspace_bytes([&](const Options& options) { call_with(row, bound, options); });
            EXPECT_EQ(kokkos_launches + kokkos_allocations, 0);
          }
          EXPECT_EQ(bound.out(), problem.out);

          constexpr Size margin = 1001;  // odd, so that the buffer is not aligned
          const Bytes memory = on_device(std::vector(bytes + 2 * margin, std::byte{77}));
          Workspace workspace(Exec{}, memory.data() + margin, bytes);
          const Counting counting;
          call_with(row, bound, {.workspace = &workspace});
          EXPECT_EQ(kokkos_allocations, 0);
          EXPECT_TRUE(same(bound.out(), wanted));
          std::vector<std::byte> margins = on_host(memory);
          margins.erase(margins.begin() + margin, margins.end() - margin);
          EXPECT_THAT(margins, testing::Each(std::byte{77}));
        },
        SumTraits::plan);
  }
}

TEST(Workspace, TheQueriedSizeServesExactSumsOfAnyRange) {
  Case<double> problem{.indices = {0, 0, 0, 0, 1}, .values = {1e300, 1e-300, -1e300, 0, INFINITY}, .out = {0, 0, 3}};
  const auto row = row_named<double>(Kind::scatter, "exact");
  const Bound<double> bound(problem);
  Workspace workspace(Exec{}, Bytes("buffer", workspace_bytes([&](const Options& o) { call_with(row, bound, o); })));
  call_with(row, bound, {.workspace = &workspace});
  EXPECT_THAT(bound.out(), ElementsAre(1e-300, INFINITY, 3));
}

TEST(Workspace, ASmallBufferLeavesAutoAWayAndRefusesTheRest) {
  Workspace none(Exec{}, nullptr, 0);
  for (Case<double>& problem : hungry_problems()) {
    const std::vector<double> wanted = run("atomic", problem);
    problem.options.workspace = &none;
    EXPECT_TRUE(same(run("auto", problem), wanted));
    if (problem.kind == Kind::reduce) continue;
    const Bound<double> bound(problem);
    EXPECT_THAT([&] { call_with(row_named<double>(problem.kind, "exact"), bound, problem.options); },
                ThrowsMessage<WorkspaceExceeded>(HasSubstr("workspace_bytes")));
    EXPECT_EQ(bound.out(), problem.out);
  }
}

TEST(Workspace, AllMemoryComesFromTheCallersAllocatorAndGoesBack) {
  std::map<void*, Bytes> live;
  int allocations = 0;
  const Allocator allocator{[&](std::size_t bytes) -> void* {
                              const Bytes block("callers", bytes);
                              ++allocations;
                              return live.emplace(block.data(), block).first->first;
                            },
                            [&](void* data, std::size_t bytes) {
                              EXPECT_EQ(live.at(data).size(), bytes);
                              live.erase(data);
                            }};
  for (const Case<double>& problem : hungry_problems()) {
    const std::vector<double> wanted = run("atomic", problem);
    for_rows<double>(
        problem.kind,
        [&](const auto& row) {
          EXPECT_THAT(live, testing::IsEmpty());
          const Bound<double> bound(problem);
          Workspace workspace(Exec{}, allocator);
          const Counting counting;
          const app::Call call = row.prepare(bound.operands, {.workspace = &workspace});
          call({.workspace = &workspace});
          EXPECT_TRUE(same(bound.out(), wanted));
          const int warm = allocations;
          call({.workspace = &workspace});
          EXPECT_EQ(allocations, warm);
          EXPECT_EQ(kokkos_allocations, 0);
        },
        SumTraits::plan);
  }
  EXPECT_GT(allocations, 0);
}

TEST(Workspace, ABadAllocatorIsReportedBeforeAnyWrite) {
  const Case<double> problem = hungry_problems().back();
  const Bound<double> bound(problem);
  const Bytes memory("memory", 1 << 20);
  const auto call_from = [&](std::byte* given) {
    Workspace workspace(Exec{}, Allocator{[=](std::size_t) { return given; }, [](void*, std::size_t) {}});
    call_with(row_named<double>(Kind::scatter, "exact"), bound, {.workspace = &workspace});
  };
  EXPECT_THROW(call_from(nullptr), std::bad_alloc);
  EXPECT_THAT([&] { call_from(memory.data() + 4); }, ThrowsMessage<std::invalid_argument>(HasSubstr("not aligned")));
  EXPECT_THROW(Workspace(Exec{}, Allocator{}), std::invalid_argument);
  EXPECT_EQ(bound.out(), problem.out);
}

TEST(Workspace, LastingMemoryStaysClearOfLaterCallsUntilItIsFreed) {
  detail::Allocation lasting;
  std::byte* taken = nullptr;
  const auto call = [&](const Options& options, Size take, std::size_t keep) {
    detail::call("test", Exec{}, "test", options, 1 << 20, [&](detail::Context<Exec> context) {
      taken = context.take<std::byte>(take);
      if (keep > 0) lasting = context.allocate(keep);
    });
  };
  const Bytes buffer("buffer", workspace_bytes([&](const Options& options) { call(options, 1024, 4096); }));
  Workspace workspace(Exec{}, buffer);
  const Options options{.workspace = &workspace};
  call(options, 1024, 4096);
  EXPECT_LE(taken + 1024, lasting.as<std::byte>());
  EXPECT_LE(lasting.as<std::byte>() + 4096, buffer.data() + buffer.size());
  EXPECT_THROW(call(options, 2048, 0), WorkspaceExceeded);
  lasting = {};
  EXPECT_NO_THROW(call(options, 5120, 0));
  EXPECT_THROW(call(options, 2048, 4096), WorkspaceExceeded);
}

TEST(Workspace, OwnersMemoryDoesNotGrowWithTheComponents) {
  if (!app::runs_on_host) GTEST_SKIP() << "owner runs on hosts";
  std::mt19937_64 random(41);
  constexpr int components = 512, updates = 16400, bins = 200;
  Case<float> problem{.values = small_numbers<float>(components * updates, random),
                      .out = std::vector<float>(components * bins),
                      .components = components};
  for (int i = 0; i < updates; ++i) problem.indices.push_back(random() % bins);
  const std::vector<float> wanted = run("serial", problem);
  Workspace workspace(Exec{});
  problem.options.workspace = &workspace;
  EXPECT_TRUE(same(run("owner", problem), wanted));
  EXPECT_LE(workspace.bytes(), std::size_t{2} << 20);  // these updates wake at most two threads
}

}  // namespace
}  // namespace tally::test
