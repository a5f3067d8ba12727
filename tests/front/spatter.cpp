#include "support.hpp"

namespace tally::app {
namespace {

SpatterEntry only_entry(const std::string& members) {
  SpatterEntry entry = read_spatter({"s.json", "[\n{" + members + "}]"}).at(0);
  if (!entry.refusal.empty()) throw BadInput(entry.refusal);
  return entry;
}

std::string pattern_text(const std::string& members) {
  const SpatterEntry entry = only_entry(members);
  return fmt::format("{} + {} i, i < {}", join_counts(entry.pattern, " "), entry.delta, entry.count);
}

TEST(Spatter, GeneratorsAndDefaults) {
  EXPECT_EQ(pattern_text(R"("pattern": "1,2,4", "nruns": 3, "comment": "mine")"), "1 2 4 + 8 i, i < 1024");
  EXPECT_EQ(pattern_text(R"("pattern": [5, 0], "delta": 0, "count": 3, "kernel": "SCATTER")"), "5 0 + 0 i, i < 3");
  EXPECT_EQ(pattern_text(R"("pattern": "UNIFORM:3:4:NR")"), "0 4 8 + 12 i, i < 1024");
  EXPECT_EQ(pattern_text(R"("pattern": "UNIFORM:3:4:2", "delta": 9)"), "0 4 8 + 2 i, i < 1024");
  EXPECT_EQ(pattern_text(R"("pattern": "MS1:8:4:32")"), "0 1 2 3 35 36 37 38 + 8 i, i < 1024");
  EXPECT_EQ(pattern_text(R"("pattern": "MS1:8:2,3:20,22")"), "0 1 21 43 44 45 46 47 + 8 i, i < 1024");
  EXPECT_EQ(pattern_text(R"("pattern": "LAPLACIAN:2:1:100")"), "0 99 100 101 200 + 1 i, i < 1024");
  EXPECT_EQ(pattern_text(R"("pattern": [3, 12, 7], "pattern-size": 2, "boundary": 5)"), "3 2 + 8 i, i < 1024");
}

TEST(Spatter, GapsEndAtAPositionThatDoesNotAscend) {
  for (const char* positions : {"5,2", "5,5", "5,2,7", "5,8"}) {
    EXPECT_THAT(only_entry(fmt::format(R"("pattern": "MS1:8:{}:10")", positions)).pattern,
                ElementsAre(0, 1, 2, 3, 4, 14, 15, 16));
  }
}

TEST(Spatter, TheDefaultBoundaryIsSharedAmongTheEntries) {
  EXPECT_THAT(only_entry(R"("pattern": [4062499998, 4062500000], "boundary": 0)").pattern, ElementsAre(4062499998, 1));
  EXPECT_THAT(read_spatter({"s.json", R"([{"pattern": [2031250000]}, {"pattern": [0]}])"}).at(0).pattern,
              ElementsAre(1));
}

TEST(Spatter, FaultsAreNamedWithTheirLine) {
  expect_refusals(only_entry, {
                                  {R"("pattern": [0], "detla": 1)", "s.json:2", "did you mean 'delta'?"},
                                  {R"("pattern": [-1])", "s.json:2", "not '-1'"},
                                  {R"("pattern": [])", "s.json:2", "empty"},
                                  {R"("pattern": "UNIFORM:1000000000:1")", "s.json:2", "more than 4194304 offsets"},
                                  {R"("kernel": "GS")", "s.json:2", "no single index stream"},
                                  {"\"count\": 1,\n\"count\": 2", "s.json:3", "given twice"},
                                  {"\"pattern\": [1,\n,]", "s.json:3", "not valid JSON"},
                                  {"\"pattern\": " + repeated("[", 100), "s.json:2", "nested more than 32"},
                              });
}

}  // namespace
}  // namespace tally::app
