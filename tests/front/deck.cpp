#include "app/common/numbers.hpp"
#include "support.hpp"

namespace tally::app {
namespace {

std::vector<std::string> strategies_of(const Problem& problem) {
  std::vector<std::string> names;
  names.reserve(problem.strategies.size());
  for (const Choice& choice : problem.strategies) names.push_back(choice.info->name + (choice.named ? "!" : ""));
  return names;
}

TEST(Deck, CountsHaveFourSpellings) {
  for (const char* text : {"1000000", "1e6", "1_000_000", "10^6"}) EXPECT_EQ(parse_count(text), 1'000'000) << text;
  for (const char* text : {"1.5", "2^64", "2^-1", "ten", "", "1,000"})
    EXPECT_EQ(parse_count(text), std::nullopt) << text;
  EXPECT_EQ(parse_bytes("64MiB"), 64 << 20);
  EXPECT_EQ(parse_bytes("1.5 GB"), 1'500'000'000);
}

TEST(Deck, ListsMultiply) {
  std::vector<std::string> points;
  for (const Problem& problem :
       expand("{kind: scatter, bins: [4, 2^3], indices: [uniform, {pattern: zipf, exponent: [1, 1.50]}]}")) {
    points.push_back(fmt::format("{} {}", *problem.bins, problem.indices.label));
  }
  EXPECT_THAT(points, ElementsAre("4 uniform", "4 zipf(exponent=1)", "4 zipf(exponent=1.5)", "8 uniform",
                                  "8 zipf(exponent=1)", "8 zipf(exponent=1.5)"));
}

TEST(Deck, DimsAndKeepSweepOnlyAsListsOfLists) {
  EXPECT_EQ(expand("{kind: grid, dims: [2, 3], keep: [0, 1]}").size(), 1);
  const auto problems = expand("{kind: grid, dims: [[2, 3], [4, 5]], keep: [[], [1]]}");
  ASSERT_EQ(problems.size(), 4);
  EXPECT_THAT(problems[2].dims, ElementsAre(4, 5));
  EXPECT_THAT(problems[2].keep, ElementsAre());
}

TEST(Deck, SetBeatsAProblemWhichBeatsDefaults) {
  const std::string deck =
      "defaults: {kind: reduce, size: 1, seed: 1, samples: 1, bins: 7}\n"
      "problems: [{name: a, size: 2, seed: 2}, {name: b, kind: scatter, indices: zipf}]";
  const auto problems = expand(deck, {{"size=3", "indices.exponent=2"}});
  EXPECT_EQ(std::tuple(*problems[0].size, problems[0].seed, problems[0].samples), std::tuple(3, 2, 1));
  EXPECT_EQ(problems[1].bins, 7);
  EXPECT_EQ(problems[1].indices.exponent, 2);
  EXPECT_EQ(expand(deck, {{"size=[1, 2, 3]"}, {"b"}}).size(), 3);
  EXPECT_EQ(refusal([&] { expand(deck, {{"payload=true"}}); }),
            "--set payload=true: 'payload' applies to none of these problems");
  EXPECT_THAT(refusal([&] { expand(deck, {{}, {"c"}}); }), HasSubstr("no problem is named 'c'"));
}

TEST(Deck, AllLeavesOutTheRace) {
  EXPECT_THAT(strategies_of(expand("{kind: reduce, strategy: all}")[0]), ElementsAre("atomic", "exact", "auto"));
  EXPECT_THAT(strategies_of(expand("{kind: reduce, strategy: [racy, all, exact]}")[0]),
              ElementsAre("racy!", "atomic", "exact!", "auto"));
  EXPECT_THAT(strategies_of(expand("kind: reduce")[0]), ElementsAre("auto!"));
}

TEST(Deck, AnchorsAndMergesWork) {
  const auto problems = expand("problems:\n- &first {name: a, kind: sort, size: 5}\n- {<<: *first, name: b}");
  EXPECT_EQ(std::tuple(problems.at(1).name, *problems.at(1).size), std::tuple("b", 5));
}

TEST(Deck, ReadsAsWindowsSavesIt) { EXPECT_EQ(expand("\xef\xbb\xbfkind: Reduce\r\nsize: 12\r\n").at(0).size, 12); }

TEST(Deck, ACarriageReturnEndsALine) {
  EXPECT_EQ(expand("# a remark\rkind: reduce\rsize: 12\r").at(0).size, 12);
  EXPECT_THAT(refusal([] { expand("kind: reduce\r\n\rsiez: 12\r"); }), StartsWith("deck.yaml:3: "));
}

TEST(Deck, FaultsAreNamedWithTheirLine) {
  expect_refusals([](const std::string& deck) { expand(deck); },
                  {
                      {"kind: reduce\nsiez: 3", "deck.yaml:2", "did you mean 'size'?"},
                      {"kind: reduce\nstrategy:\n- auto\n- atomc", "deck.yaml:4", "did you mean 'atomic'?"},
                      {"kind: reduce\nsize: 1\nsize: 2", "deck.yaml:3", "given twice"},
                      {"kind: reduce\nsize: -1", "deck.yaml:2", "not '-1'"},
                      {"kind: reduce\nsize: []", "deck.yaml:2", "empty list"},
                      {"kind: reduce\nbins: 3", "deck.yaml:2", "does not apply to kind reduce"},
                      {"kind: reduce\ntype: u64", "deck.yaml:2", "cannot be 'u64'"},
                      {"kind: reduce\nvalues: [1, 2]", "deck.yaml:2", "{list: [3, 1, 2]}"},
                      {"kind: reduce\nvalues: data.csv", "deck.yaml:2", "{file: data.csv}"},
                      {"kind: reduce\nvalues: {file: a.csv, colum: 1}", "deck.yaml:2", "did you mean 'column'?"},
                      {"kind: reduce\noutput: out.txt", "deck.yaml:2", ".npy or .csv"},
                      {"kind: reduce\n---\nkind: sort", "deck.yaml:3", "one YAML document"},
                      {"kind: reduce\nsize: [1, 2\n", "deck.yaml:2", "not valid YAML"},
                      {"kind: sort\npayload_output: p.npy", "deck.yaml:2", "needs 'payload: true'"},
                      {"defaults:\n\tkind: sort", "deck.yaml:2", "not tabs"},
                      {"kind: sort\nvalues:\n\u00a0 list: [1]\n", "deck.yaml:3", "no-break"},
                      {"kind: sort\nname: \"first\nsize: 3\n", "deck.yaml:2", "never closed"},
                      {"kind: sort\nsize: 100.000", "deck.yaml:2", "thousands separators"},
                      {"kind: sort\nsize: [1,000,000]", "deck.yaml:2", "thousands separators"},
                      {"kind:\u00a0sort\nsize: 3", "deck.yaml:1", "no-break"},
                      {"kind: \"\\e[2J\xc3\xa9\\x9b\"", "deck.yaml:1", "'\\x1b[2J\xc3\xa9"},
                      {"size: 3", "deck.yaml:1", "'kind' is missing"},
                      {"", "deck.yaml:1", "a deck is a map"},
                      {",", "deck.yaml:1", "not valid YAML"},
                      {"kind: &a [*a]", "deck.yaml:1", "a value that contains it"},
                  });
}

TEST(Inputs, SizesComeFromTheSources) {
  const Inputs scatter =
      inputs_of("kind: scatter, indices: {list: [1, 5, 2], base: 1}, values: {list: [[1, 2], [3, 4], [5, 6]]}");
  EXPECT_EQ(scatter.size, 3);
  EXPECT_THAT(scatter.output_shape(), ElementsAre(5, 2));
  EXPECT_THAT(all_of<Size>(scatter.indices), ElementsAre(0, 4, 1));
  EXPECT_THAT(inputs_of("kind: grid, keep: 1, values: {list: [[1, 2, 3], [4, 5, 6]]}").output_shape(), ElementsAre(3));
  EXPECT_EQ(inputs_of("kind: scatter, bins: 2^31 , size: 1").index_type, Type::i64);
}

TEST(Inputs, StrayIndicesAreDroppedOnRequest) {
  const Inputs inputs = inputs_of("kind: scatter, bins: 3, indices: {list: [0, -1, 3]}, out_of_range: drop");
  EXPECT_EQ(inputs.dropped, 2);
  EXPECT_THAT(all_of<Size>(inputs.indices), ElementsAre(0, -1, -1));
}

TEST(Inputs, ContradictionsAreRefused) {
  expect_refusals(
      inputs_of,
      {
          {"kind: scatter, bins: 3, indices: {list: [0,\n-1, 3]}", "deck.yaml:2", "index -1 at position 1"},
          {"kind: scatter, indices: {list: [0, 1, 2]}, values: {list: [1, 2]}", "deck.yaml:1",
           "3 indices but 2 values"},
          {"kind: scatter, indices: {list: [0.5]}", "deck.yaml:1", "not a whole number"},
          {"kind: scatter, size: 4", "deck.yaml:1", "'bins' is missing"},
          {"kind: scatter, bins: 4, fused: true", "deck.yaml:1", "'fused' needs"},
          {"kind: reduce, size: 3, values: {list: [1]}", "deck.yaml:1", "the source has 1"},
          {"kind: reduce, type: i32, values: {list: [2147483648]}", "deck.yaml:1", "outside the range of i32"},
          {"kind: reduce, type: f32, values: {list: [1e39]}", "deck.yaml:1", "outside the range of f32"},
          {"kind: grid, dims: [2, 2], keep: 2", "deck.yaml:1", "names axis 2"},
          {"kind: grid, dims: [2^30, 2^30, 2^30]", "deck.yaml:1", "more than"},
          {"kind: sort, size: 4, segments: {list: [0, 3, 2]}", "deck.yaml:1", "offset 2 at position 2"},
      });
}

}  // namespace
}  // namespace tally::app
