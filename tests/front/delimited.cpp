#include <random>

#include "support.hpp"

namespace tally::app {
namespace {

std::vector<double> read_column(const std::string& text, const TextOptions& options, Type type = Type::f64) {
  return all_of<double>(read_delimited({"t.csv", text}, options, type, ample_memory));
}

TEST(Delimited, UntidyFilesReadLikeCleanOnes) {
  for (const char* text : {
           "bin,value\n1,1.5\n2,-20\n",
           "\ufeffbin,value\r\n1,1.5\r\n2,-20",
           "bin,value\r1,1.5\r2,-20\r",
           "Bin\tVALUE\n1\t1.5\n2\t-20\n",
           "  bin   value\n    1     1.5\n    2   -20\n",
           "bin;value\n1;1,5\n2;-20\n",
           "bin value\n1 1,5\n2 -20\n",
           "\"bin\",\"value\"\n\"1\",\"1,5\"\n\"2\",\"-20\"\n",
           "Run 7, second try\n\nbin,value\n# a remark\n1,1.5\n\n,\n2,-20\n",
           "2024 results\nbin,value\n1,1.5\n2,-20\n",
           "# bin value\n1 1.5D+00\n2 -2.0d1 # a remark\n",
           "bin, value,\n1, +1.5,\n2, \u221220,\n",
           "bin,note,value\n1,\"two\nlines, \"\"quoted\"\"\",1.5\n2,,-20\n",
           "sep=;\nbin;value\n1.0;1.5\n2.0;-20\n",
       }) {
    EXPECT_THAT(read_column(text, {{"value"}}), ElementsAre(1.5, -20)) << text;
    EXPECT_THAT(read_column(text, {{"bin"}}, Type::i64), ElementsAre(1, 2)) << text;
  }
}

TEST(Delimited, OneColumnNeedsNoName) {
  EXPECT_THAT(read_column("value\n1,5\n2,25\n", {}), ElementsAre(1.5, 2.25));
  EXPECT_THAT(read_column("1,500\n2,250\n", {.decimal = ','}), ElementsAre(1.5, 2.25));
  EXPECT_THAT(read_column("1\n2\n\n3\n4\n", {}), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(read_column("1 2\n3\n4\n", {.skip = 1}), ElementsAre(3, 4));
}

TEST(Delimited, ADamagedFirstValueIsNoHeading) {
  for (const char* cell : {"n/a", "#DIV/0!", "\"\"", "1.5 kg", "about 1.5"}) {
    EXPECT_THAT(refusal([&] { read_column(fmt::format("value\n{}\n2\n3\n", cell), {}); }), StartsWith("t.csv:2: "))
        << cell;
  }
  EXPECT_THAT(read_column("Forces of run 3\nsensor 1\n2\n3\n", {}), ElementsAre(2, 3));
}

TEST(Delimited, TheHintForALineOfUnitsWorks) {
  const char* text = "mass\nkg\n2\n3\n";
  EXPECT_THAT(refusal([&] { read_column(text, {}); }), HasSubstr("say 'skip: 2' and give columns by number"));
  EXPECT_THAT(read_column(text, {.skip = 2}), ElementsAre(2, 3));
  EXPECT_THAT(refusal([&] { read_column("mass\nn/a\n2\n3\n", {}); }), Not(HasSubstr("skip")));
}

TEST(Delimited, LargeIntegersKeepEveryBit) {
  const Stored stored =
      read_delimited({"t.csv", "9007199254740993\n-9223372036854775808\n"}, {}, Type::i64, ample_memory);
  EXPECT_THAT(all_of<Size>(stored), ElementsAre(9007199254740993, INT64_MIN));
}

TEST(Delimited, DoubtIsAnError) {
  expect_refusals([](const std::string& text) { read_column(text, {{"b"}}); },
                  {
                      {"a,b\n1,2\n3,\n", "t.csv:3", "is empty"},
                      {"a,b\n1,\n3,4\n", "t.csv:2", "is empty"},
                      {"a,b\r\n1,2\r\n3,1+2j\r\n", "t.csv:3", "complex"},
                      {"a,b\n1,#N/A\n3,4\n", "t.csv:2", "not a number"},
                      {"a,b\n1,1e999\n", "t.csv:2", "outside the range of f64"},
                      {"a,b\n1,2\n3,4,5\n6,7\n", "t.csv:3", "3 cells"},
                      {"a,b\n1,2,5\n3,4,5\n", "t.csv:2", "the header has 2"},
                      {"a;b\n1;1.234\n2;5.678\n", "t.csv:2", "thousands separator"},
                      {"a\tb\n1\t1,234\n", "t.csv:2", "thousands separator"},
                      {"a;b\n1;1.5\n2;2,5\n", "t.csv:3", "one decimal mark"},
                      {"a,b\n1,2\n3,\"4\n", "t.csv:3", "closing quote"},
                      {"a,c\n1,2\n", "t.csv:1", "no column is named 'b'"},
                      {"b,b\n1,2\n", "t.csv:1", "2 columns are named"},
                      {"a,b\n", "t.csv:1", "no row of numbers"},
                      {std::string("a\0,\0b\0", 6), "t.csv:1", "UTF-16"},
                  });
  expect_refusals([](const std::string& text) { read_column(text, {{Size{0}}}, Type::i64); },
                  {
                      {"1 2\n2.5 3\n", "t.csv:2", "not a whole number"},
                      {"1x 2\n2 3\n", "t.csv:1", "not a number"},
                      {"a,b\n,2\n2,3\n", "t.csv:2", "is empty"},
                      {"1,000;2\n", "t.csv:1", "thousands separator"},
                  });
}

TEST(Delimited, ALongFileKeepsItsOrderAndItsLineNumbers) {
  constexpr int rows = 400'000;  // several pieces
  std::string text;
  std::vector<double> expected;
  for (int i = 0; i < rows; ++i) {
    text += fmt::format("{};{},5\r\n", i, i);
    expected.push_back(i + 0.5);
  }
  EXPECT_TRUE(read_column(text, {{Size{1}}}) == expected);
  EXPECT_THAT(refusal([&] { read_column(text + "0;x\r\n" + text + "0;y", {{Size{1}}}); }),
              StartsWith("t.csv:400001: "));
  EXPECT_THAT(refusal([&] { read_column(text + "0;0.5", {{Size{1}}}); }), HasSubstr("on line 400001 has a point"));
  EXPECT_THROW(read_delimited({"t.csv", text}, {{Size{0}}}, Type::i64, 1 << 20), TooLarge);
}

TEST(Delimited, AnyMixOfHabitsReadsTheSame) {
  std::mt19937 random(1);
  const auto pick = [&](const Names& choices) { return std::string(choices[random() % choices.size()]); };
  for (int round = 0; round < 2000; ++round) {
    const std::string delimiter = pick({",", ", ", ";", "\t", " ", "   ", "|"}), end = pick({"\n", "\r\n", "\r"});
    const std::string quote = pick({"", "", "\""}), exponent = pick({"e", "E", "D"});
    const std::string mark = delimiter[0] == ',' && quote.empty() ? "." : pick({".", ","});
    const auto row = [&](const std::string& a, const std::string& b) {
      return fmt::format("{0}{1}{0}{2}{0}{3}{0}{4}{5}", quote, a, delimiter, b, end,
                         random() % 8 == 0 ? pick({"", "# 1, 2"}) + end : "");
    };
    std::string text =
        pick({"", "\xef\xbb\xbf"}) + pick({"", "Forces, run 3", "% made today"}) + end + row("Bin", "Value");
    std::vector<double> bins, values;
    for (unsigned rows = 1 + random() % 6; rows > 0; --rows) {
      bins.push_back(random() % 5000);
      values.push_back(std::ldexp(random() - 2e9, static_cast<int>(random() % 80) - 60));
      text += row(fmt::format("{}", bins.back()),
                  replace_all(replace_all(fmt::format("{:.16e}", values.back()), ".", mark), "e", exponent));
    }
    const bool by_name = random() % 2 == 0;
    SCOPED_TRACE(text);
    ASSERT_EQ(read_column(text, {{by_name ? ColumnName("bin") : Size{0}}}, Type::i64), bins);
    ASSERT_EQ(read_column(text, {{by_name ? ColumnName("value") : Size{1}}}), values);
  }
}

}  // namespace
}  // namespace tally::app
