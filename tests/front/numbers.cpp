// No number is changed without a word, and keys keep their text.
#include <bit>

#include "app/common/numbers.hpp"
#include "support.hpp"

namespace tally::app {
namespace {

const std::string real_matrix = "%%MatrixMarket matrix array real general\n1 1\n";

TEST(Numbers, TextIsRoundedOnce) {
  const auto bits = [](const std::vector<float>& one) { return std::bit_cast<std::uint32_t>(one.at(0)); };
  for (const std::string text : {"7.038531e-26\n", "+7.038531D-26", "w\n7,038531e-26\n"})
    EXPECT_EQ(bits(all_of<float>(read_delimited({"t.csv", text}, {}, Type::f32, ample_memory))), 0x15ae43fd) << text;
  EXPECT_EQ(bits(all_of<float>(read_matrix_market({"m", real_matrix + "7.038531e-26\n"}, Type::f32, ample_memory)[2])),
            0x15ae43fd);
  EXPECT_EQ(bits(all_of<float>(inputs_of("kind: reduce, type: f32, values: {list: [7.038531e-26]}").values)),
            0x15ae43fd);
}

TEST(Numbers, IntegersSpeltAsRealsAreExact) {
  EXPECT_EQ(parse_number<Size>("9.007199254740993000e+15"), 9007199254740993);
  EXPECT_EQ(parse_number<Size>("-0.922337203685477580800D19"), INT64_MIN);
  EXPECT_EQ(parse_number<std::uint64_t>("-0.0"), 0);
  EXPECT_EQ(parse_number<Size>("1200e-2"), 12);
  for (const char* text :
       {"1.00000000000000000001", "4503599627370497.5", "1e19", "1e-400", "1e99999999999", "nan", "inf", "1e", "."})
    EXPECT_EQ(parse_number<Size>(text), std::nullopt) << text;
  EXPECT_THAT(all_of<Size>(read_matrix_market({"m", real_matrix + "9007199254740993.0\n"}, Type::i64, ample_memory)[2]),
              ElementsAre(9007199254740993));
}

TEST(Numbers, FortranDropsTheLetterOfALongExponent) {
  EXPECT_EQ(parse_number<double>("-0.25-100"), -0.25e-100);
  EXPECT_EQ(parse_number<double>("0.25+101"), 0.25e101);
  for (const char* text : {"1-100", "1.5-2", "1.5-2.5"}) EXPECT_EQ(parse_number<double>(text), std::nullopt) << text;
}

TEST(Numbers, EachReaderNotesTheFirstThatIsAltered) {
  const auto in_text = [](const std::string& text, Type type) {
    return first_altered(read_delimited({"t.csv", text}, {}, type, ample_memory), type);
  };
  EXPECT_EQ(in_text("1\n-9007199254740993\n9007199254740995\n", Type::f64), "t.csv:2: -9007199254740993");
  EXPECT_EQ(in_text("16777217\n", Type::f32), "t.csv:1: 16777217");
  EXPECT_EQ(in_text("0.0e5\n1e-50\n", Type::f32), "t.csv:2: 1e-50");
  EXPECT_EQ(in_text("9007199254740994\n1e23\n0.1\n4e-324\n", Type::f64), "");
  for (const std::string field : {"real", "integer"}) {
    const std::string text = replace_all(real_matrix, "real", field) + "9007199254740993\n";
    EXPECT_THAT(first_altered(read_matrix_market({"m", text}, Type::f64, ample_memory)[2], Type::f64),
                testing::EndsWith(": 9007199254740993"));
  }
}

TEST(Numbers, OnlyANamedTypeMayAlterThem) {
  const std::string keys = "kind: reduce, values: {list: [9007199254740993, 1]}";
  EXPECT_THAT(refusal([&] { inputs_of(keys); }),
              AllOf(StartsWith("deck.yaml:1: 9007199254740993"), HasSubstr("'type: i64'")));
  EXPECT_THAT(inputs_of(keys + ", type: f64").warnings, ElementsAre(HasSubstr("becomes another integer in f64")));
  EXPECT_THAT(inputs_of(keys + ", type: i64").warnings, ElementsAre());
  EXPECT_THAT(refusal([&] { inputs_of("kind: reduce, values: {list: [1e-400]}"); }), HasSubstr("becomes 0 in f64"));
}

TEST(Keys, BinsFollowTheOrderOfTheLabels) {
  const auto labels = [](const std::string& list) {
    return inputs_of("kind: scatter, keys: {list: " + list + "}").labels->texts;
  };
  const Inputs inputs = inputs_of("kind: scatter, keys: {list: [900000001, -3, 900000001, 10]}");
  EXPECT_EQ(inputs.bins, 3);
  EXPECT_THAT(all_of<Size>(inputs.indices), ElementsAre(2, 0, 2, 1));
  EXPECT_THAT(labels("[Rome, Oslo, 10, 9]"), ElementsAre("10", "9", "Oslo", "Rome"));
  EXPECT_THAT(labels("[10.0, 9.000e+00]"), ElementsAre("9", "10"));
  EXPECT_THAT(labels("[7, 007]"), ElementsAre("007", "7"));
  EXPECT_THAT(labels("[1.0, 1.00]"), ElementsAre("1.0", "1.00"));
  EXPECT_THAT(labels("[1E5]"), ElementsAre("1E5"));
}

TEST(Keys, AFileOfLabelsAloneNeedsAWordAboutItsHeader) {
  const auto read = [](const std::string& text, const TextOptions& options) {
    return keys_of(read_delimited_keys({"t.csv", text}, options, ample_memory));
  };
  const std::string text = "city\nNew York\nRoute 66\n";
  EXPECT_THAT(read(text, {{"city"}}), ElementsAre("New York", "Route 66"));
  EXPECT_THAT(read(text, {.header = true}), ElementsAre("New York", "Route 66"));
  EXPECT_THAT(refusal([&] { read(text, {}); }), HasSubstr("'header: true'"));
  EXPECT_THAT(read("a\nb\na\n", {}), ElementsAre("a", "b", "a"));
  EXPECT_THAT(read("city,w\n,1\nOslo,2\n", {{"city"}}), ElementsAre("", "Oslo"));
}

TEST(Keys, TakeThePlaceOfIndicesAndBins) {
  EXPECT_TRUE(expand("{defaults: {indices: zipf, bins: 9}, kind: scatter, keys: {list: [a]}}")[0].keyed);
  EXPECT_FALSE(expand("{defaults: {keys: {list: [a]}}, kind: scatter, indices: zipf}")[0].keyed);
  expect_refusals(inputs_of,
                  {
                      {"kind: scatter, keys: {list: [a]}, indices: zipf", "deck.yaml:1", "not both"},
                      {"kind: scatter, keys: {list: [a]}, bins: 3", "deck.yaml:1", "not both"},
                      {"kind: scatter, keys: zipf", "deck.yaml:1", "takes {file: PATH}"},
                      {"kind: scatter, keys: {file: a.csv, column: [a, b]}", "deck.yaml:1", "one column"},
                      {"kind: scatter, keys: {list: [a]}, values: {list: [1, 2]}", "deck.yaml:1", "1 keys but 2"},
                  });
}

}  // namespace
}  // namespace tally::app
