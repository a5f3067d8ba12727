// Decks whose values come in rows: segments, gathers, and scatters with sources.
#include "support.hpp"

namespace tally::app {
namespace {

/// Every slice of a column, read alone, is that part of the whole.
template <class T>
void expect_any_slice(const ColumnPtr& column) {
  const auto whole = all_of<T>(column);
  for (Size first = 0; first < column->size(); first += 1 + first / 3) {
    std::vector<T> part(std::min(column->size() - first, 1 + first % 11 * first));
    column->fill(first, std::span(part));
    ASSERT_TRUE(std::equal(part.begin(), part.end(), whole.begin() + first)) << first;
  }
}

TEST(Segments, NumberTheRowsAndLeaveOutThoseOutside) {
  const Inputs inputs = inputs_of("kind: segment, size: 7, segments: {list: [1, 1, 3, 3, 3, 6]}, components: 2");
  EXPECT_THAT(all_of<Size>(inputs.indices), ElementsAre(-1, 1, 1, 4, 4, 4, -1));
  EXPECT_THAT(inputs.output_shape(), ElementsAre(5, 2));
  expect_any_slice<Size>(inputs.indices);
  expect_any_slice<Size>(inputs_of("kind: segment, size: 9000, segments: {pattern: lopsided, count: 5000}").indices);
}

TEST(Segments, EvenOnesAreTheRunsOfSortedIndices) {
  EXPECT_EQ(all_of<Size>(inputs_of("kind: segment, size: 1000, segments: {pattern: even, count: 37}").indices),
            all_of<Size>(inputs_of("kind: scatter, size: 1000, bins: 37, indices: sorted").indices));
}

TEST(Segments, LopsidedOnesAreMostlyEmptyAroundOneWithHalfTheRows) {
  const auto offsets =
      all_of<Size>(inputs_of("kind: segment, size: 1001, segments: {pattern: lopsided, count: 82}").offsets);
  std::vector<Size> lengths;
  for (std::size_t i = 1; i < offsets.size(); ++i) lengths.push_back(offsets[i] - offsets[i - 1]);
  EXPECT_EQ(std::pair(offsets.front(), offsets.back()), std::pair(Size{0}, Size{1001}));
  EXPECT_EQ(lengths.at(41), 501);
  EXPECT_EQ(std::ranges::count(lengths, 0), 70);
}

TEST(StoredRows, KeepTheirAxesInTheOutput) {
  const std::string values = "values: {list: [[[1, 2], [3, 4], [5, 6]], [[7, 8], [9, 10], [11, 12]]]}, ";
  EXPECT_THAT(inputs_of(values + "kind: scatter, indices: {list: [4, 0]}").output_shape(), ElementsAre(5, 3, 2));
  EXPECT_THAT(inputs_of(values + "kind: segment, segments: 2").output_shape(), ElementsAre(1, 3, 2));
  EXPECT_THAT(inputs_of(values + "kind: gather, size: 9").output_shape(), ElementsAre(9, 3, 2));
  EXPECT_EQ(inputs_of(values + "kind: scatter, bins: 4, components: 2").size, 6);
  EXPECT_EQ(inputs_of(values + "kind: scatter, bins: 4, components: 1").size, 12);
}

TEST(Sources, PickAndScaleRows) {
  const Inputs inputs = inputs_of(
      "kind: scatter, indices: {list: [0, 0, 3]}, values: {list: [[1, 2], [10, 20]]}, "
      "sources: {list: [2, 1, 2], base: 1}, weights: {list: [0.5, 3, -1]}");
  EXPECT_THAT(all_of<double>(inputs.values), ElementsAre(5, 10, 3, 6, -10, -20));
  EXPECT_THAT(inputs.output_shape(), ElementsAre(4, 2));
  expect_any_slice<float>(
      inputs_of("kind: scatter, type: f32, size: 3000, bins: 9, components: 3, sources: zipf, weights: normal").values);
}

TEST(Sources, AreIndependentOfIndicesOfTheSamePattern) {
  const Inputs inputs = inputs_of("kind: scatter, size: 100, bins: 50, sources: uniform");
  EXPECT_EQ(inputs.gathering->rows, 50);
  EXPECT_NE(all_of<Size>(inputs.gathering->sources), all_of<Size>(inputs.indices));
}

TEST(Gather, GivesZerosForDroppedIndices) {
  const Inputs inputs =
      inputs_of("kind: gather, values: {list: [4, 5]}, indices: {list: [1, 2, 0]}, out_of_range: drop");
  EXPECT_THAT(all_of<double>(inputs.values), ElementsAre(5, 0, 4));
}

TEST(Rows, MistakesAreNamed) {
  const std::string scatter = "kind: scatter, indices: {list: [0, 1]}, ";
  expect_refusals(
      inputs_of,
      {{"kind: segment", "deck.yaml:1", "'segments' is missing"},
       {"kind: segment, size: 4, segments: {list: [0, 5]}", "deck.yaml:1", "within the rows"},
       {"kind: segment, segments: {pattern: even, count: 0}", "deck.yaml:1", "'count' must be at least 1"},
       {"kind: segment, size: 2^31, segments: 8, index_type: i32", "deck.yaml:1", "rows need 'index_type: i64'"},
       {"kind: gather, values: {list: [1, 2]}, bins: 3", "deck.yaml:1", "of which there are 2"},
       {"kind: gather, values: {list: [1, 2]}, indices: {list: [2]}", "deck.yaml:1", "out of range for 2"},
       {scatter + "weights: ones", "deck.yaml:1", "'weights' needs 'sources'"},
       {scatter + "sources: mesh", "deck.yaml:1", "mesh"},
       {scatter + "sources: {list: [0]}", "deck.yaml:1", "there are 2 indices but 1 sources"},
       {scatter + "sources: uniform, weights: {list: [1]}", "deck.yaml:1", "there are 2 indices but 1 weights"},
       {scatter + "sources: {list: [0, -1]}", "deck.yaml:1", "the source -1 at position 1 is out of range"},
       {scatter + "sources: {list: [0, 3]}, source_rows: 3", "deck.yaml:1", "out of range for 3 rows"},
       {scatter + "sources: uniform, source_rows: 3, values: {list: [1]}", "deck.yaml:1", "but the values have 1"},
       {scatter + "sources: uniform, source_rows: 0", "deck.yaml:1", "at least one row"},
       {scatter + "sources: uniform, values: index", "deck.yaml:1", "cannot go with 'values: index'"}});
}

}  // namespace
}  // namespace tally::app
