// The public calls on Views, and what a profiler sees of them.
#include <gmock/gmock.h>

#include <numeric>
#include <set>
#include <string>

#include "app/run/allocations.hpp"
#include "app/run/device.hpp"
#include "harness.hpp"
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
  EXPECT_THAT(labels, testing::IsSupersetOf({"tally::sort::partition::classify", "tally::sort::short_ranges"}));
  EXPECT_THAT(labels, testing::Each(testing::StartsWith("tally::sort::")));
  EXPECT_THAT(kernels_of([&] { run("bitonic", problem); }), testing::Contains("tally::sort::bitonic::far"));
}

}  // namespace
}  // namespace tally::sort_test
