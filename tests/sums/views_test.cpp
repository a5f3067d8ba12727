// Layouts, strides, instances and thread counts, under every strategy.
#include <set>

#include "harness.hpp"
#include "tally/grid/grid.hpp"

namespace tally::test {
namespace {

using detail::Array;
using runtime::Strided;

/// Numbers on the device for a View to stride over, with a copy on the host.
template <class T>
struct Pool {
  Pool(std::vector<T> numbers) : host(std::move(numbers)), device(on_device(host)) {}
  std::vector<T> host;
  Vector<T> device;
};

struct Strides {
  Size row, column;
};

TEST(Views, ScatterReadsAndWritesAnyStrides) {
  std::mt19937_64 random(30);
  constexpr Size updates = 20001, bins = 300;
  for (const int columns : {1, 3}) {
    // LayoutLeft, gaps on both axes, a broadcast row, a broadcast column, a broadcast scalar, and sliding windows.
    for (const Strides in : {Strides{1, updates}, {7, 2}, {0, 1}, {1, 0}, {0, 0}, {2, 2}}) {
      for (const Strides to : {Strides{1, bins}, {columns, 1}, {2, 2 * bins + 1}}) {
        const Size index_stride = in.row == 7 ? 2 : in.column == 0 && in.row == 1 ? 0 : 1;
        std::vector<std::int32_t> numbers(2 * updates);
        for (auto& bin : numbers) bin = static_cast<std::int32_t>(random() % bins);
        const Pool<std::int32_t> indices(numbers);
        const Pool<float> values(small_numbers<float>(7 * updates, random));
        const std::vector<float> before = small_numbers<float>(7 * bins, random);
        std::vector<float> wanted = before;
        for (Size i = 0; i < updates * columns; ++i) {
          const Size row = i / columns, c = i % columns;
          wanted[indices.host[row * index_stride] * to.row + c * to.column] +=
              values.host[row * in.row + c * in.column];
        }
        for_rows<float>(Kind::scatter, [&](const auto& row) {
          const Vector<float> out = on_device(before);
          app::Operands<float> operands;
          operands.indices = Array<const std::int32_t>{indices.device.data(), updates, index_stride};
          operands.values = Array<float>{values.device.data(), updates, in.row, columns, in.column};
          operands.out = Array<float>{out.data(), bins, to.row, columns, to.column};
          row.prepare(operands, {})({});
          EXPECT_TRUE(same(on_host(out), wanted))
              << columns << " columns, from " << in.row << ", " << in.column << " to " << to.row << ", " << to.column;
        });
      }
    }
  }
}

TEST(Views, ReduceReadsABroadcast) {
  const Case<double> problem{.kind = Kind::reduce, .values = {1, 100}, .out = {0}};
  for (const Size count : {2, 100000}) {
    for_rows<double>(Kind::reduce, [&](const auto& row) {
      Bound<double> bound(problem);
      bound.operands.values = Array<const double>{bound.operands.values.plain().data, count, 0};
      row.prepare(bound.operands, {})({});
      EXPECT_THAT(bound.out(), ElementsAre(count));
    });
  }
}

TEST(Views, GridReadsAnyStrides) {
  std::mt19937_64 random(31);
  constexpr Size rows = 300, columns = 68;
  const Pool<float> values(small_numbers<float>(3 * rows * columns, random));
  for (const Strides in : {Strides{1, rows}, {3 * columns, 2}, {0, 1}, {1, 0}, {0, 0}, {1, 1}}) {
    const Strided<float**> view(values.device.data(), Kokkos::LayoutStride(rows, in.row, columns, in.column));
    for (unsigned keep = 0; keep < 4; ++keep) {
      const Size kept_rows = (keep & 1) != 0 ? rows : 1, kept_columns = (keep & 2) != 0 ? columns : 1;
      std::vector<float> wanted(kept_rows * kept_columns);
      for (Size i = 0; i < rows * columns; ++i) {
        const Size r = i / columns, c = i % columns;
        wanted[r % kept_rows + c % kept_columns * kept_rows] += values.host[r * in.row + c * in.column];
      }
      const auto check = [&](auto strategy) {
        const Vector<float> out("out", wanted.size());
        const Kokkos::View<float**, Kokkos::LayoutLeft> left(out.data(), kept_rows, kept_columns);
        accumulate(Exec{}, {rows, columns}, Keep{keep}, view, left, strategy);
        EXPECT_TRUE(same(on_host(out), wanted)) << strategy.name << ": " << in.row << ", " << in.column << ", " << keep;
      };
      check(Auto{});
      check(Exact{});
    }
  }
}

TEST(Views, AnOutputThatOverlapsItselfIsRefused) {
  const auto refused = ThrowsMessage<std::invalid_argument>(HasSubstr("overlaps itself"));
  const Case<float> problem{.indices = {0, 1}, .values = {1, 2, 3, 4}, .out = {5, 5, 5, 5}, .components = 2};
  for (const Strides to : {Strides{0, 1}, {1, 0}, {1, 1}}) {
    for_rows<float>(Kind::scatter, [&](const auto& row) {
      Bound<float> bound(problem);
      bound.operands.out = Array<float>{bound.operands.out.plain().data, 2, to.row, 2, to.column};
      EXPECT_THAT([&] { row.prepare(bound.operands, {})({}); }, refused);
      EXPECT_EQ(bound.out(), problem.out);
    });
    const Vector<float> values("values", 4), out("out", 4);
    const Strided<float**> in(values.data(), Kokkos::LayoutStride(2, 2, 2, 1));
    const Strided<float**> folded(out.data(), Kokkos::LayoutStride(2, to.row, 2, to.column));
    EXPECT_THAT([&] { accumulate(Exec{}, {2, 2}, keep<0, 1>, in, folded); }, refused);
  }
}

TEST(Views, OverlapAgreesWithListingEveryByte) {
  std::mt19937_64 random(32);
  const auto any_layout = [&] {
    detail::Layout layout;
    for (int a = 0; a < 3; ++a) layout.append(1 + random() % 3, random() % 14);
    return layout;
  };
  const auto bytes_of = [](const detail::Layout& layout, Size first, Size size) {
    std::set<Size> bytes;
    for (Size i = 0; i < layout.size() * size; ++i) bytes.insert(first + layout.offset(i / size) * size + i % size);
    return bytes;
  };
  const char memory[1024] = {};
  for (int trial = 0; trial < 5000; ++trial) {
    const detail::Layout a = any_layout(), b = any_layout();
    const Size a_size = 4 << random() % 2, a_first = random() % 30 * 4, b_first = random() % 30 * 4;
    const std::set<Size> of_a = bytes_of(a, a_first, a_size), of_b = bytes_of(b, b_first, 4);
    const bool shared = std::ranges::any_of(of_b, [&](Size byte) { return of_a.contains(byte); });
    ASSERT_EQ(detail::overlap(memory + a_first, a, a_size, memory + b_first, b, 4), shared) << trial;
    ASSERT_EQ(detail::overlaps_itself(a), std::ssize(of_a) < a.size() * a_size) << trial;
  }
}

/// Sums of ones, which every kind takes.
Case<float> ones(Kind kind, Size count) {
  Case<float> problem{
      .kind = kind, .indices = std::vector<std::int64_t>(count), .values = std::vector<float>(count, 1), .out = {0}};
  problem.grid.extent[4] = count;
  return problem;
}

/// An instance that the default one does not wait for. On a GPU it has a stream of its own.
Exec second_instance() {
#if defined(KOKKOS_ENABLE_CUDA)
  static cudaStream_t stream = nullptr;
  if (!stream) {
    EXPECT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  }
  return Exec(stream);
#else
  return Kokkos::Experimental::partition_space(Exec{}, std::vector{1})[0];
#endif
}

/// Sets the values to one, but on a GPU only after a delay in which work on any other stream would read zeros.
void fill_late(const Exec& exec, float* values, Size count) {
  const int steps = app::runs_on_host ? 1 : 1 << 22;
  Kokkos::parallel_for(
      "test::delay", detail::Range<Exec>(exec, 0, 1), KOKKOS_LAMBDA(Size) {
        for (int step = 0; step < steps; ++step) *static_cast<volatile float*>(values) = 0;
      });
  detail::fill("test::fill", exec, values, count, 1.0F);
}

std::set<std::uint32_t> instances_seen;

TEST(Instances, WorkRunsOnTheOneGiven) {
  namespace Tools = Kokkos::Tools::Experimental;
  constexpr Size count = 100000;
  const Exec exec = second_instance();
  for (const Kind kind : {Kind::reduce, Kind::grid, Kind::scatter}) {
    Case<float> problem = ones(kind, count);
    problem.values.assign(count, 0);
    for_rows<float>(kind, [&](const auto& row) {
      Bound<float> bound(problem);
      Kokkos::fence();
      bound.operands.exec = exec;
      Workspace workspace(exec);
      const app::Call call = row.prepare(bound.operands, {});
      call({.workspace = &workspace});  // adds zeros, and warms the workspace so that the next call need not wait
      fill_late(exec, const_cast<float*>(bound.operands.values.plain().data), count);
      call({.workspace = &workspace});
      exec.fence();
      EXPECT_THAT(bound.out(), ElementsAre(count));

      // Tools' callbacks make Kokkos fence, so they watch a call of their own.
      const std::shared_ptr<void> stop(nullptr, [old = Tools::get_callbacks()](void*) { Tools::set_callbacks(old); });
      instances_seen.clear();
      Tools::set_begin_parallel_for_callback([](const char* label, std::uint32_t instance, std::uint64_t*) {
        if (std::string_view(label).starts_with("tally::")) instances_seen.insert(instance);
      });
      call({.workspace = &workspace});
      EXPECT_THAT(instances_seen, testing::Each(Tools::device_id(exec)));
    });
  }
}

/// Larger than any GPU's launch parameters.
struct Table {
  float term[10000];
  KOKKOS_FUNCTION float operator()(Size i) const { return term[i]; }
};

struct CopyLastTerm {
  Table table;
  float* out;
  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team&) const {
    *out = table(9999);
  }
};

TEST(Instances, AFunctorMayBeOfAnySize) {
  Table table{};
  std::iota(std::begin(table.term), std::end(table.term), -5000.0F);
  const Vector<float> out("out", 1);
  backend::launch_indirect<backend::largest_team, 1>("test", Exec{}, {1, team_sizes[0]},
                                                     CopyLastTerm{table, out.data()});
  EXPECT_THAT(on_host(out), ElementsAre(4999));
  accumulate<Min>(Exec{}, {10000}, keep<>, table, out);
  EXPECT_THAT(on_host(out), ElementsAre(-5000));
}

#if defined(KOKKOS_ENABLE_OPENMP)
TEST(Instances, FewerThreadsThanAskedGiveTheSumOrAnError) {
  if (!app::runs_on_host) GTEST_SKIP() << "the default instance is not OpenMP's";
  const std::shared_ptr<void> restore(nullptr,
                                      [old = omp_get_max_active_levels()](void*) { omp_set_max_active_levels(old); });
  omp_set_max_active_levels(0);
  constexpr Size count = 100000;
  for (const Kind kind : {Kind::reduce, Kind::grid, Kind::scatter}) {
    const Case<float> problem = ones(kind, count);
    for_rows<float>(
        kind,
        [&](const auto& row) {
          const Bound<float> bound(problem);
          try {
            row.prepare(bound.operands, {})({});
            EXPECT_THAT(bound.out(), ElementsAre(count));
          } catch (const Unsupported& error) {
            if (std::string_view(error.what()).find("OMP_MAX_ACTIVE_LEVELS") == std::string_view::npos) throw;
            EXPECT_THAT(row.name, testing::Not(testing::AnyOf("auto", "exact")));
            EXPECT_THAT(bound.out(), ElementsAre(0));
          }
        },
        SumTraits::plan);
  }
}
#endif

}  // namespace
}  // namespace tally::test
