#include "support.hpp"

namespace tally::app {
namespace {

/// "row,column=value" for each entry. `text` starts after the banner's first two words.
std::string entries_of(const std::string& text) {
  const auto parts = read_matrix_market({"m.mtx", "%%MatrixMarket matrix " + text}, Type::f64, ample_memory);
  const auto rows = all_of<Size>(parts[0]), columns = all_of<Size>(parts[1]);
  std::vector<std::string> entries;
  for (const double value : all_of<double>(parts[2])) {
    entries.push_back(fmt::format("{},{}={}", rows.at(entries.size()), columns.at(entries.size()), value));
  }
  return join(entries, " ");
}

TEST(MatrixMarket, EveryStorageIsExpanded) {
  EXPECT_EQ(entries_of("coordinate real general\n2 3 2\n1 3 .5\n2 1 -inf\n"), "0,2=0.5 1,0=-inf");
  EXPECT_EQ(entries_of("coordinate integer symmetric\n2 2 2\n1 1 7\n2 1 -3\n"), "0,0=7 1,0=-3 0,1=-3");
  EXPECT_EQ(entries_of("coordinate real skew-symmetric\n2 2 1\n2 1 4\n"), "1,0=4 0,1=-4");
  EXPECT_EQ(entries_of("coordinate pattern general\n1 4294967296 1\n1 4294967296\n"), "0,4294967295=1");
  EXPECT_EQ(entries_of("array real general\n2 2\n1\n2\n3\n4\n"), "0,0=1 0,1=3 1,0=2 1,1=4");
  EXPECT_EQ(entries_of("array integer symmetric\n2 2\n1\n2\n3\n"), "0,0=1 0,1=2 1,0=2 1,1=3");
  EXPECT_EQ(entries_of("array real skew-symmetric\n2 2\n5\n"), "0,0=0 0,1=-5 1,0=5 1,1=0");
  EXPECT_EQ(entries_of("coordinate real general\n3 3 0\n"), "");
}

TEST(MatrixMarket, UntidyFilesReadLikeCleanOnes) {
  EXPECT_EQ(
      entries_of("COORDINATE Real General\r\n% note\r\n\r\n 2\t3 3 \r\n1.0 3 1.5D+00\r\n%\r\n2\t1\t+2\r\n  2 2 3"),
      "0,2=1.5 1,0=2 1,1=3");
}

TEST(MatrixMarket, FaultsAreNamedWithTheirLine) {
  expect_refusals(entries_of,
                  {
                      {"coordinate complex hermitian\n1 1 1\n1 1 1 1\n", "m.mtx:3", "real numbers on its diagonal"},
                      {"coordinate real generl\n", "m.mtx:1", "did you mean 'general'?"},
                      {"coordinate real general\n2 2 1\n0 1 1\n", "m.mtx:3", "row 0 is outside 1 to 2"},
                      {"coordinate real general\n2 2 1\n1 3 1\n", "m.mtx:3", "column 3 is outside 1 to 2"},
                      {"coordinate real general\n2 2 1\n1.5 1 1\n", "m.mtx:3", "not a whole number"},
                      {"coordinate real general\n2 2 1\n1 1.5\n", "m.mtx:3", "expected 3 numbers"},
                      {"coordinate integer general\n2 2 1\n1 1 1.5\n", "m.mtx:3", "not a whole number"},
                      {"coordinate real general\n2 2 1\n1 1 1\n\n2 2 2\n", "m.mtx:5", "more entries than the 1"},
                      {"coordinate real general\n2 2 2\n1 1 1.2345\n", "m.mtx:2", "ends after 1"},
                      {"coordinate real general\n9 9 1000000000000\n1 1 1\n", "m.mtx:2", "more than a file of"},
                      {"coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", "m.mtx:4", "one triangle"},
                      {"coordinate real skew-symmetric\n2 2 1\n1 1 1\n", "m.mtx:3", "zeros on its diagonal"},
                  });
}

}  // namespace
}  // namespace tally::app
