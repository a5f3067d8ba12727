// The public calls on Views, and what a profiler sees of them.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>
#include <set>
#include <string>

#include "app/run/allocations.hpp"
#include "app/run/device.hpp"
#include "harness.hpp"
#include "tally/core/half.hpp"
#include "tally/sort/group_by.hpp"
#include "tally/sort/sort.hpp"

namespace tally::sort_test {
namespace {

using app::Exec;
using testing::ElementsAre;

template <class T>
app::Vector<T> device_copy(const std::vector<T>& values) {
  const auto view = app::allocate<T>("test", std::ssize(values));
  app::to_device<T>(view.data(), values);
  return view;
}

template <class T>
std::vector<T> host_copy(const app::Vector<T>& view) {
  std::vector<T> values(view.size());
  app::to_host<T>(values, view.data());
  return values;
}

/// A View of the elements as rows of two.
auto column(const app::Vector<int>& elements, int index) {
  const Kokkos::View<int* [2], Kokkos::LayoutRight, Exec::memory_space> rows(elements.data(), elements.size() / 2);
  return Kokkos::subview(rows, Kokkos::ALL, index);
}

TEST(SortViews, StridedKeysLeaveTheOtherColumn) {
  const Problem problem{Type::i32, {3, 1, 2}, false, {}, 2};
  for (const auto strategy : own_strategies()) EXPECT_TRUE(sorts(strategy, problem));
  EXPECT_THROW(run("kokkos", problem), Unsupported);

  const auto elements = device_copy<int>({3, 9, 1, 8, 2, 7});
  tally::sort(Exec{}, column(elements, 0), Bitonic{});
  EXPECT_THAT(host_copy(elements), ElementsAre(1, 9, 2, 8, 3, 7));
}

TEST(SortViews, OneColumnMayBeThePayloadOfAnother) {
  const auto elements = device_copy<int>({3, 9, 1, 8, 2, 7});
  tally::sort(Exec{}, column(elements, 0), column(elements, 1));
  EXPECT_THAT(host_copy(elements), ElementsAre(1, 8, 2, 7, 3, 9));
}

TEST(SortViews, NarrowPayloadOfAnotherType) {
  constexpr int size = 300007, step = 7919;  // coprime, so the keys are a permutation
  std::vector<int> keys(size);
  for (Size i = 0; i < size; ++i) keys[i] = static_cast<int>(i * step % size);
  std::vector<float> expected(size);
  std::iota(expected.begin(), expected.end(), 0.0F);
  for (const int team_size : {0, 1}) {
    const auto payload = device_copy(std::vector<float>(keys.begin(), keys.end()));
    tally::sort(Exec{}, device_copy(keys), payload, Partition{}, {.team_size = team_size});
    EXPECT_TRUE(host_copy(payload) == expected);
  }
}

TEST(SortViews, ManyPayloadsOfAnyTypeAndRank) {
  const auto check = [](const auto& sort) {
    const auto keys = device_copy<int>({2, 5, 2}), left = device_copy<int>({1, 2, 3, 4, 5, 6});
    const auto right = device_copy<double>({1, 2, 3, 4, 5, 6});
    const auto letters = device_copy<char>({'a', 'b', 'c'});
    sort(keys, with(Kokkos::View<int**, Kokkos::LayoutLeft, Exec::memory_space>(left.data(), 3, 2),
                    Kokkos::View<double* [1][2], Kokkos::LayoutRight, Exec::memory_space>(right.data(), 3), letters));
    EXPECT_THAT(host_copy(keys), ElementsAre(5, 2, 2));
    EXPECT_THAT(host_copy(left), ElementsAre(2, 1, 3, 5, 4, 6));
    EXPECT_THAT(host_copy(right), ElementsAre(3, 4, 1, 2, 5, 6));
    EXPECT_THAT(host_copy(letters), ElementsAre('b', 'a', 'c'));
  };
  const Options stable{.stable = true, .descending = true};
  check([&](const auto& keys, const auto& rows) { tally::sort(Exec{}, keys, rows, Auto{}, stable); });
  check([&](const auto& keys, const auto& rows) {
    sort_segments(Exec{}, device_copy<int>({0, 2}), keys, rows, Radix{}, stable);
  });
  check([](const auto& keys, const auto& rows) { tally::sort(Exec{}, keys, rows, Bitonic{}, {.descending = true}); });
}

TEST(SortViews, ArgsortLeavesTheKeys) {
  const auto keys = device_copy<int>({7, -1, 7, 0}), narrow = device_copy<int>({9, 9, 9, 9});
  const auto wide = device_copy<std::int64_t>({9, 9, 9, 9});
  const Kokkos::View<const int*, Exec::memory_space> readable = keys;
  argsort(Exec{}, readable, narrow);
  EXPECT_THAT(host_copy(narrow), ElementsAre(1, 3, 0, 2));
  argsort(Exec{}, keys, wide, {.descending = true});
  EXPECT_THAT(host_copy(wide), ElementsAre(0, 2, 3, 1));
  argsort_segments(Exec{}, device_copy<int>({1, 1, 4}), keys, narrow);
  EXPECT_THAT(host_copy(narrow), ElementsAre(0, 1, 3, 2));
  argsort_segments(Exec{}, device_copy<int>({}), keys, narrow);
  EXPECT_THAT(host_copy(narrow), ElementsAre(0, 1, 2, 3));
  EXPECT_THROW(argsort(Exec{}, keys, keys), std::invalid_argument);
  EXPECT_THROW(argsort(Exec{}, keys, device_copy<int>({0})), std::invalid_argument);
  EXPECT_THAT(host_copy(keys), ElementsAre(7, -1, 7, 0));
}

TEST(SortViews, GroupByListsEachCellInOrder) {
  const auto offsets = device_copy<std::int64_t>({9, 9, 9, 9, 9});
  const auto order = device_copy<int>({9, 9, 9, 9, 9, 9});
  group_by(Exec{}, device_copy<int>({3, 4, 0, 3, -1, 0}), 4, offsets, order);
  EXPECT_THAT(host_copy(offsets), ElementsAre(0, 2, 2, 2, 4));
  EXPECT_THAT(host_copy(order), ElementsAre(2, 5, 0, 3, 1, 4));
  group_by(Exec{}, device_copy<std::int64_t>({1, 1, 2, 2, 2, 3}), 4, offsets, order);
  EXPECT_THAT(host_copy(offsets), ElementsAre(0, 0, 2, 5, 6));
  EXPECT_THAT(host_copy(order), ElementsAre(0, 1, 2, 3, 4, 5));
  group_by(Exec{}, device_copy<int>({}), 4, offsets, device_copy<int>({}));
  EXPECT_THAT(host_copy(offsets), testing::Each(0));
  EXPECT_THROW(group_by(Exec{}, device_copy<int>({0, 0, 0, 0, 0, 0}), 5, offsets, order), std::invalid_argument);
  EXPECT_THROW(group_by(Exec{}, order, 4, offsets, order), std::invalid_argument);
}

/// Every one of the 65,536 patterns has its own code, and the codes follow the documented order.
template <class Key>
void check_codes(bool descending) {
  const auto ascending = detail::sorting::ascending_order<Key>(), order = descending ? ascending.reversed() : ascending;
  for (std::uint16_t code = 1; code != 0; ++code) {
    const std::uint16_t first = order.decode(code - 1), second = order.decode(code);
    const float a = std::bit_cast<Key>(first), b = std::bit_cast<Key>(second);
    ASSERT_EQ(order.encode(second), code);
    const bool numbers = a == b ? std::signbit(a) != descending : descending ? a > b : a < b;
    ASSERT_TRUE(std::isnan(b) ? !std::isnan(a) || first < second : numbers) << a << " before " << b;
  }
}

TEST(SortViews, KeysOf16Bits) {
  for (const bool descending : {false, true}) {
    check_codes<half>(descending);
    check_codes<bfloat16>(descending);
    check_codes<std::int16_t>(descending);
  }
  // Short arrays are packed into words on a host, and long ones counted.
  for (const Size size : {1001, 200003}) {
    std::vector<half> values(size);
    for (Size i = 0; i < size; ++i) values[i] = half(i * 7919 % 4001 - 2000);
    const auto keys = device_copy(values);
    tally::sort(Exec{}, keys);
    const auto number = [](half key) { return float{key}; };
    std::ranges::sort(values, {}, number);
    EXPECT_TRUE(std::ranges::equal(host_copy(keys), values, {}, number, number));
    EXPECT_THROW(tally::sort(Exec{}, keys, Partition{}), Unsupported);
  }
}

/// Arrays of random bytes, which the runtime sorts by 32-bit keys.
class SortRows : public testing::Test {
 protected:
  struct Shape {
    Size element_bytes, columns, row_stride, column_stride;
  };

  void check(const Words& keys, const std::vector<Shape>& shapes, const Options& options = {}) {
    const Size size = std::ssize(keys);
    const Positions order = stable_order({Type::u32, keys});
    std::vector<std::vector<char>> expected;
    std::vector<app::Vector<char>> arrays;
    std::vector<runtime::AnyRows> rows;
    for (const auto [bytes, columns, row_stride, column_stride] : shapes) {
      std::vector<char> before((size * row_stride + columns * column_stride) * bytes);
      for (char& byte : before) byte = static_cast<char>(random_());
      arrays.push_back(device_copy(before));
      rows.push_back({arrays.back().data(), bytes, size, row_stride});
      rows.back().row.append(columns, column_stride);
      expected.push_back(before);
      for (Size i = 0; i < size * columns; ++i) {
        const Size row = i / columns, column = i % columns * column_stride;
        std::copy_n(&before[(order[row] * row_stride + column) * bytes], bytes,
                    &expected.back()[(row * row_stride + column) * bytes]);
      }
    }
    const auto words = device_copy(std::vector<std::uint32_t>(keys.begin(), keys.end()));
    runtime::sort({Type::u32, words.data(), size}, rows, options);
    EXPECT_TRUE(std::ranges::is_sorted(host_copy(words)));
    for (std::size_t a = 0; a < shapes.size(); ++a) EXPECT_TRUE(host_copy(arrays[a]) == expected[a]) << "array " << a;
  }

  /// Sorted cells, of which one in `period` is drawn anew.
  Words cells(Size size, Size period) {
    Words keys(size);
    for (Size i = 0; i < size; ++i) keys[i] = (random_() % period == 0 ? random_() % size : i) / 10;
    return keys;
  }

  std::mt19937_64 random_;
};

TEST_F(SortRows, EveryWidthAndLayout) {
  for (const Size size : {2, 8192, 20001}) {
    const std::vector<Shape> shapes{{8, 1, 1, 1},    {4, 1, 2, 1}, {8, 3, 3, 1},  {4, 3, 4, 1},
                                    {1, 1, 1, 1},    {2, 3, 3, 1}, {12, 1, 1, 1}, {16, 5, 5, 1},
                                    {8, 7, 1, size}, {4, 2, 5, 3}, {8, 0, 1, 1}};
    for (const Size period : {1, 10, 1000000}) check(cells(size, period), shapes);
    for (const Shape& alone : shapes) check(cells(size, 1), {alone}, {.stable = true});
  }
}

TEST_F(SortRows, LessMemoryTakesMorePasses) {
  constexpr Size size = 3000;
  const std::vector<Shape> shapes{{8, 9, 1, size}, {4, 300, 300, 1}};
  for (const std::size_t cap : {30 * size, 55 * size, 500 * size}) {
    Workspace workspace(Exec{});
    check(cells(size, 2), shapes, {.workspace = &workspace, .max_bytes = cap});
    EXPECT_LE(workspace.bytes(), cap);
  }
  EXPECT_THROW(check(cells(size, 2), shapes, {.max_bytes = 19 * size}), WorkspaceExceeded);
}

TEST(SortViews, OffsetsOfAnyIntegerType) {
  const auto sorted_with = [](const auto& offsets) {
    const auto keys = device_copy<int>({9, 8, 3, 1, 2, 0});
    sort_segments(Exec{}, offsets, keys, Bitonic{});
    return host_copy(keys);
  };
  EXPECT_THAT(sorted_with(device_copy<int>({0, 2, 5})), ElementsAre(8, 9, 1, 2, 3, 0));
  EXPECT_THAT(sorted_with(device_copy<unsigned>({2, 5})), ElementsAre(9, 8, 1, 2, 3, 0));
  EXPECT_THAT(sorted_with(device_copy<std::size_t>({3, 3, 6})), ElementsAre(9, 8, 3, 0, 1, 2));
  const auto interleaved = device_copy<int>({0, -1, 3, -1});
  EXPECT_THAT(sorted_with(column(interleaved, 0)), ElementsAre(3, 8, 9, 1, 2, 0));
}

TEST(SortViews, MistakesThrowAndLeaveTheKeys) {
  const auto keys = device_copy<int>({0, 2, 1});
  const auto says = [](const char* text) {
    return testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(text));
  };
  EXPECT_THAT([&] { tally::sort(Exec{}, keys, device_copy<int>({1, 2})); }, says("3 keys, but 2 payloads"));
  EXPECT_THAT([&] { tally::sort(Exec{}, keys, keys); }, says("the payload overlaps the keys"));
  const auto other = device_copy<int>({0, 0, 0});
  EXPECT_THAT([&] { tally::sort(Exec{}, keys, with(other, other)); }, says("payload 2 overlaps payload 1"));
  EXPECT_THAT([&] { tally::sort(Exec{}, keys, with(other, device_copy<int>({1}))); }, says("1 rows in payload 2"));
  EXPECT_THAT([&] { sort_segments(Exec{}, keys, keys, Bitonic{}); }, says("the offsets overlap"));
  EXPECT_THAT([&] { sort_segments(Exec{}, device_copy<int>({0, 3, 4}), keys, Bitonic{}); }, says("offsets 1 and 2"));
  EXPECT_THAT(host_copy(keys), ElementsAre(0, 2, 1));
}

TEST(SortViews, AStrideOfZeroIsRefused) {
  const auto memory = device_copy<int>({2, 1}), keys = device_copy<int>({2, 1});
  const Kokkos::View<int*, Kokkos::LayoutStride, Exec::memory_space> same(memory.data(), Kokkos::LayoutStride(2, 0));
  EXPECT_THROW(tally::sort(Exec{}, same, Bitonic{}), std::invalid_argument);
  EXPECT_THROW(tally::sort(Exec{}, keys, same, Bitonic{}), std::invalid_argument);
  EXPECT_THAT(host_copy(keys), ElementsAre(2, 1));
}

/// The compiler cannot see that the two pointers are one, and would return 1 if the types ruled that out.
[[gnu::noinline]] float write_as_float_then_as_key(float* number, detail::sorting::Alias<std::uint32_t>* key) {
  using namespace detail::sorting;
  *number = 1;
  AliasedItems<Item<std::uint32_t, NoPayload>>{key, nullptr}.set(0, {std::bit_cast<std::uint32_t>(2.0F), {}});
  return *number;
}

TEST(SortViews, TheHostSortMayWriteFloatsAsIntegers) {
  float number = 0;
  void* volatile address = &number;
  EXPECT_EQ(write_as_float_then_as_key(&number, static_cast<detail::sorting::Alias<std::uint32_t>*>(address)), 2);
}

TEST(SortViews, AWorkspaceIsAllocatedOnce) {
  const std::vector<int> unsorted(100000, 1);
  const auto keys = device_copy(unsorted), payload = device_copy(unsorted);
  Workspace workspace(Exec{});
  const auto allocations = [&] {
    const app::AllocationMeter meter;
    tally::sort(Exec{}, keys, payload, Partition{}, {.workspace = &workspace});
    return meter.allocations();
  };
  EXPECT_GT(allocations(), 0);
  EXPECT_EQ(allocations(), 0);
}

#if defined(KOKKOS_ENABLE_CUDA)
// A capture fails at any wait or allocation, and each replay must look at the keys anew.
TEST(SortViews, ACudaGraphHoldsSortsThatHaveMemory) {
  constexpr Size size = 3000017, cells = 70001;
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  {
    const Exec exec(stream);
    const auto make = [](Size count) { return app::allocate<int>("test", count); };
    const auto keys = make(size), bare = make(size), order = make(size), grouped = make(size),
               offsets = make(cells + 1);
    const auto first = make(size), second = make(size);
    Workspace workspace(exec);
    const Options options{.workspace = &workspace, .max_bytes = std::size_t{1} << 30};
    const auto sort_all = [&] {
      argsort(exec, keys, order, options);
      group_by(exec, keys, cells, offsets, grouped, options);
      Kokkos::deep_copy(exec, bare, keys);
      Kokkos::deep_copy(exec, first, keys);
      Kokkos::deep_copy(exec, second, keys);
      tally::sort(exec, bare, Auto{}, options);
      tally::sort(exec, keys, with(first, second), Auto{}, options);
    };
    sort_all();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    sort_all();
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiateWithFlags(&replay, graph, 0), cudaSuccess);
    for (const Size values : {cells, Size{200}}) {
      std::vector<int> before(size), expected(size);
      for (Size i = 0; i < size; ++i) before[i] = static_cast<int>(i * 7919 % values);
      Kokkos::fence();
      app::to_device<int>(keys.data(), before);
      ASSERT_EQ(cudaGraphLaunch(replay, stream), cudaSuccess);
      exec.fence();
      std::iota(expected.begin(), expected.end(), 0);
      std::stable_sort(expected.begin(), expected.end(), [&](int a, int b) { return before[a] < before[b]; });
      std::sort(before.begin(), before.end());
      for (const auto& positions : {order, grouped}) EXPECT_TRUE(host_copy(positions) == expected);
      for (const auto& sorted : {keys, bare, first, second}) EXPECT_TRUE(host_copy(sorted) == before);
    }
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
  }
  cudaStreamDestroy(stream);
}
#endif

/// The labels of the kernels that `work` launches, without the driver's.
std::set<std::string> kernels_of(const std::function<void()>& work) {
  namespace tools = Kokkos::Tools::Experimental;
  static std::set<std::string> labels;
  labels.clear();
  const tools::EventSet before = tools::get_callbacks();
  tools::set_begin_parallel_for_callback([](const char* label, std::uint32_t, std::uint64_t*) {
    if (!std::string_view(label).starts_with("Kokkos::")) labels.insert(label);
  });
  work();
  tools::set_callbacks(before);
  return labels;
}

TEST(SortViews, OneLongSegmentGoesToTheKernelsOfAWholeArray) {
  std::vector<Size> lengths(1000, 3);
  lengths.insert(lengths.begin() + 500, 1000000);
  const Problem problem{Type::u32, make_keys(Type::u32, Pattern::bits, 1003000), false, offsets_of(lengths)};
  const auto labels = kernels_of([&] { EXPECT_TRUE(sorts("auto", problem)); });
  EXPECT_THAT(labels, testing::IsSupersetOf({"tally::sort::partition::sample", "tally::sort::short_ranges"}));
  EXPECT_THAT(labels, testing::Each(testing::StartsWith("tally::sort::")));
  EXPECT_THAT(kernels_of([&] { run("bitonic", problem); }), testing::Contains("tally::sort::bitonic::far"));
}

}  // namespace
}  // namespace tally::sort_test
