// Text tables as other programs write them, and those that can be read in two ways.
#include <random>

#include "support.hpp"

namespace tally::app {
namespace {

Stored read_table(const std::string& text, const TextOptions& options, const std::string& name = "t.csv") {
  return read_delimited({name, text}, options, Type::f64, ample_memory);
}

/// The numbers, or the refusal.
std::string table_text(const std::string& text, const TextOptions& options, const std::string& name = "t.csv") try {
  std::vector<std::string> numbers;
  for (const double number : all_of<double>(read_table(text, options, name)))
    numbers.push_back(fmt::format("{}", number));
  return join(numbers, " ");
} catch (const BadInput& error) {
  return error.what();
}

std::vector<std::string> read_keys(const std::string& text, const TextOptions& options) {
  return keys_of(read_delimited_keys({"t.csv", text}, options, ample_memory));
}

TextOptions at_column(Size number) { return {{number}}; }

TEST(Layouts, EachProgramsDefaultReadsLikeACleanFile) {
  struct Table {
    const char *writer, *text;
    Size column;
    const char* name;
  };
  for (const Table& table : std::vector<Table>{
           {"pandas", ",city,w\n0,Oslo,1.5\n1,\"Rome, IT\",-20.0\n", 2, "w"},
           {"pandas, no names", ",0,1\n0,7,1.5\n1,8,-20.0\n", 2, "1"},
           {"pandas, no names or index", "0,1\nOslo,1.5\nRome,-20.0\n", 1, "1"},
           {"pandas, series", ",0\nOslo,1.5\nRome,-20.0\n", 1, "0"},
           {"pandas, pivot", ",2019,2020\nOslo,3,1.5\nRome,,-20.0\n", 2, "2020"},
           {"pandas, named index", "id,2019,2020\n4,3,1.5\n9,5,-20.0\n", 2, "2020"},
           {"pandas, dates", ",2024-01-01,2024-01-02\n0,3,1.5\n1,5,-20.0\n", 2, "2024-01-02"},
           {"pandas, two levels", ",w,w\n,max,sum\ncity,,\nOslo,1.0,1.5\nRome,2.0,-20.0\n", 2, "sum"},
           {"pandas, two on both axes", ",,w,w\n,,max,sum\ncity,day,,\nOslo,1,1.0,1.5\nRome,2,2.0,-20.0\n", 3, "sum"},
           {"pandas, pivot table", ",w,w\nyear,2019,2020\ncity,,\nOslo,3,1.5\nRome,,-20.0\n", 2, "2020"},
           {"pandas, truth values", "city,False,True\nOslo,3,1.5\nRome,0,-20.0\n", 2, "True"},
           {"pandas, a name like a comment", "% done,city\n1.5,Oslo\n-20.0,Rome\n", 0, "% done"},
           {"pandas, tabs", "\t#\tw\n0\t7\t1.5\n1\t8\t-20.0\n", 2, "w"},
           {"pandas, printed", "   n     w\n0  7   1.5\n1  8 -20.0\n", 2, "w"},
           {"pandas, printed out of order", "   n     w\n3  7   1.5\n1  8 -20.0\n", 2, "w"},
           {"pandas, printed names with blanks",
            "   n     w  unit price\n0  7   1.5           3\n1  8 -20.0           4\n", 2, "w"},
           {"pandas, printed such a name", " n  unit price\n 7         1.5\n 8       -20.0\n", 1, "unit price"},
           {"pandas, printed labels with blanks", "   name     w\nAnn Lee   1.5\nBob Lee -20.0\n", 2, "w"},
           {"pandas, printed times",
            "    w                   t\n  1.5 2020-01-01 10:00:01\n-20.0 2020-01-01 10:00:02\n", 0, "w"},
           {"pandas, printed both",
            "      w      total net cost\n0   1.5 2020-01-01 10:00:01\n1 -20.0 2020-01-01 11:00:01\n", 1, "w"},
           {"pandas, printed by time",
            "                     n     w\n2020-01-01 10:00:01  7   1.5\n2020-01-02 10:00:01  8 -20.0\n", 3, "w"},
           {"R, times as row names", "n w\n2020-01-01 10:00:01 7 1.5\n2020-01-02 10:00:01 8 -20\n", 3, "w"},
           {"pandas, printed, by a last word", "   n  unit price\n0  7         1.5\n1  8       -20.0\n", 2, "price"},
           {"pandas, a pivot with no index", "city,w,w\n,2019,2020\nOslo,3,1.5\nRome,4,-20.0\n", 2, "2020"},
           {"NumPy, a unit below the header", "# n w\n# w [kg]\n7 1.5\n8 -20\n", 1, "w"},
           {"NumPy", "# n w\n7.000000000000000000e+00 1.500000000000000000e+00\n8.0e+00 -2.0e+01\n# end\n", 1, "w"},
           {"NumPy, a header with commas", "# w, n\n1.5 7\n-20 8\n", 0, "w"},
           {"NumPy, commas", "# n w\n7,1.5\n8,-20\n", 1, "w"},
           {"R, write.csv", "\"\",\"city\",\"w\"\n\"1\",NA,1.5\n\"2\",\"Rome\",-20\n", 2, "w"},
           {"R, write.csv2", "\"\";\"city\";\"w\"\n\"1\";\"Oslo\";1,5\n\"2\";\"Rome\";-20\n", 2, "w"},
           {"R, write.table", "\"city\" \"w\"\n\"1\" \"New York\" 1.5\n\"2\" \"\\\"a\\\" b\" -20\n", 2, "w"},
           {"R, numbers for names", "\"5\" \"9\"\n\"a\" 7 1.5\n\"b\" 8 -20\n", 2, "9"},
           {"R, times", "\"t\" \"w\"\n\"1\" 2020-01-01 10:00:01 1.5\n\"2\" 2020-01-01 10:00:02 -20\n", 3, "w"},
           {"R, times and no row names",
            "\"k\" \"w\" \"t\"\n\"a\" 1.5 2020-01-01 10:00:01\n\"b\" -20 2020-01-01 10:00:02\n", 1, "w"},
           {"R, tabs", "n\tw\nOslo\t7\t1.5\nRome\t8\t-20\n", 2, "w"},
           {"Excel", "\ufeffSales,,\r\n,,\r\ncity,w,\r\nOslo,1.5,\r\nRome,-20,\r\n,,\r\n", 1, "w"},
           {"Excel, German", "city;w\r\nOslo, Norge;1,5\r\nRome, Italia;-20\r\n", 1, "w"},
           {"Excel, a merged heading", "city,w,\r\n,2019,2020\r\nOslo,1.5,3\r\nRome,-20,4\r\n", 1, "w"},
           {"Excel, numbered", "#,w\r\n1,1.5\r\n2,-20\r\n", 1, "w"},
           {"Fortran, list", " n w\n           7   1.5000000000000000     \n           8  -20.000000000000000     \n",
            1, "w"},
           {"Fortran, edited", " Run 3\n    n         w\n ---- ---------\n    7  0.15D+01\n    8 -0.20+002\n", 1, "w"},
       }) {
    EXPECT_EQ(table_text(table.text, at_column(table.column)), "1.5 -20") << table.writer;
    EXPECT_EQ(table_text(table.text, {{table.name}}), "1.5 -20") << table.writer;
  }
}

TEST(Layouts, RowNamesAreNoColumnToChooseFrom) {
  for (const char* text : {",0\n0,1.5\n1,-20\n", "\"\",\"x\"\n\"1\",1.5\n\"2\",-20\n", "\"x\"\n\"1\" 1.5\n\"2\" -20\n"})
    EXPECT_EQ(table_text(text, {}), "1.5 -20") << text;
}

TEST(Layouts, APrintedIndexHasItsNameOnALineOfItsOwn) {
  const std::string text = "      n     w\ncity         \nOslo  7   1.5\nRome  8 -20.0\n";
  EXPECT_EQ(table_text(text, {{"w"}}, "t.txt"), "1.5 -20");
  EXPECT_THAT(keys_of(read_delimited_keys({"t.txt", text}, {{"city"}}, ample_memory)), ElementsAre("Oslo", "Rome"));
}

TEST(Layouts, AStarTakesEveryColumnButTheRowNames) {
  for (const char* text : {"1 2\n3 4\n", ",a,b\n0,1,2\n1,3,4\n", "\"a\" \"b\"\n\"1\" 1 2\n\"2\" 3 4\n"}) {
    EXPECT_EQ(table_text(text, {{"*"}}), "1 2 3 4") << text;
    EXPECT_THAT(read_table(text, {{"*"}}).shape, ElementsAre(2, 2)) << text;
  }
  EXPECT_THAT(read_table("  1.5  2.5  3.5\n", {{"*"}}).shape, ElementsAre(3));
}

TEST(Layouts, ALabelIsNotCutAtItsBlank) {
  for (const char* text :
       {"k x\nAnn Lee 1\nBob Lee 2\n", "          k  x\n   New York  1\nLos Angeles  2\n",
        " x       k\n 1 Ann Lee\n 2 Bob Lee\n", "x k\n1 2020-01-01 10:00:01\n2 2020-01-01 10:00:02\n"}) {
    EXPECT_THAT(refusal([&] { read_keys(text, {{"k"}}); }), AllOf(StartsWith("t.csv:2: "), HasSubstr("blank"))) << text;
    EXPECT_EQ(table_text(text, {{"x"}}), "1 2") << text;
  }
  EXPECT_THAT(keys_of(read_delimited_keys({"t.txt", "New York\nLos Angeles\n"}, {.header = false}, ample_memory)),
              ElementsAre("New York", "Los Angeles"));
}

TEST(Layouts, MoreNamesAreNotTakenForData) {
  EXPECT_EQ(table_text("1,2,3\nTrue,False,False\nFalse,True,False\n", at_column(1)), "0 1");
  const std::string years = "x,x\n2019,2020\n2.25,0.5\n1.5,3.5\n";
  EXPECT_THAT(table_text(years, at_column(1)), AllOf(StartsWith("t.csv:2: "), HasSubstr("'skip: 1'")));
  EXPECT_EQ(table_text(years, {.columns = {Size{1}}, .skip = 1, .header = true}), "0.5 3.5");
  EXPECT_THAT(refusal([] { read_keys("k,w\na,1\nk,w\nb,2\nc,3\nd,4\n", {{"k"}}); }),
              AllOf(StartsWith("t.csv:3: "), HasSubstr("repeats the header")));
}

TEST(Layouts, AFormattedNumberIsToldFromAHeading) {
  for (const auto& [cell, cause] : {std::pair{"1,500.00", "thousands"},
                                    {"1 500", "thousands"},
                                    {"$15", "currency"},
                                    {"12 \u20ac", "currency"},
                                    {"5%", "percent"}}) {
    EXPECT_THAT(table_text(fmt::format("a;{}\nb;2\nc;3\n", cell), at_column(1)),
                AllOf(StartsWith("t.csv:1: "), HasSubstr(cause), Not(HasSubstr("header"))));
  }
}

TEST(Layouts, PlainDataIsNotTakenForAHeader) {
  for (const char* text : {"a,1\nb,2\n", "0,1\n1,2\n", "0 1\n0 2\n", "a,1,2\nb,2,3\n", "a,1\nb,2.0\n",
                           "2019,1\n2020,2\n", "Title\na,1\nb,2\n", "a,TRUE\nb,2\n", "a,1,\nb,2,note\n"})
    EXPECT_EQ(table_text(text, at_column(1)), "1 2") << text;
  EXPECT_EQ(table_text("0\n1\n2\n", {}), "0 1 2");
  EXPECT_EQ(table_text("a,2019\na,1.5\n", at_column(1)), "2019 1.5");
}

TEST(Layouts, AFirstLineThatCouldBeEitherIsSettledByHeader) {
  for (const std::string first : {"region,2019", "0,1", "x,5", ",7"}) {
    const std::string text = first + (first[0] == 'r' ? "\nnorth,1.5\nsouth,2.5\n" : "\n3,1.5\n9,2.5\n");
    EXPECT_THAT(table_text(text, at_column(1)), AllOf(StartsWith("t.csv:1: "), HasSubstr("'header: true'")));
    EXPECT_EQ(table_text(text, {.columns = {Size{1}}, .header = true}), "1.5 2.5");
    EXPECT_EQ(table_text(text, {.columns = {Size{1}}, .header = false}),
              first.substr(first.find(',') + 1) + " 1.5 2.5");
  }
  for (const char* text :
       {"region,2019\nnorth,15\nsouth,2\n", "Sales\nregion,2019\nnorth,15\n", "# by year\nregion,2019\nnorth,15\n",
        "probe,400,500\na,1.5,2.5\nb,0.5,0.1\n", "2019,2020\n5,7\n", "region,2019Q1\nnorth,1\n", "k,0\na,2\nb,1\n",
        "k,3,5,9,17,33\nx,1,1,0,0,0\ny,0,0,1,1,0\n", "k,2024-01,2024-02\nx,1,2\ny,3,4\n",
        "k,0.25\na,2.5\nb,2\nc,8\nd,1\ne,0.5\nf,3\n", ",w,w\nyear,2019,2020\nOslo,1.5,4\nRome,0,2\n"})
    EXPECT_THAT(table_text(text, at_column(1)), HasSubstr("'header: true'")) << text;
  EXPECT_THAT(table_text("a,b\n1,2\n", {.columns = {Size{1}}, .header = false}), StartsWith("t.csv:1: the cell 'b'"));
}

TEST(Layouts, ANameMayBeANumber) {
  const std::string text = "region,2019\nnorth,1.5\nsouth,2\n";
  EXPECT_EQ(table_text(text, {{"2019"}}), "1.5 2");
  EXPECT_EQ(table_text(text, at_column(2019)), "1.5 2");
  EXPECT_EQ(table_text("a,5\nb,6\n", {{"1"}}), "5 6");
  EXPECT_THAT(table_text("region,2,1\nnorth,5,7\n", {{"1"}}), HasSubstr("'header: true'"));
  EXPECT_EQ(table_text("region,2,1\nnorth,5,7\n", {.columns = {"1"}, .header = true}), "7");
  const auto columns = expand("{kind: reduce, values: {file: a.csv, column: [1, '1']}}")[0].values->text.columns;
  EXPECT_THAT(columns, ElementsAre(ColumnName(Size{1}), ColumnName("1")));
}

TEST(Layouts, ALabelMayStartLikeAComment) {
  for (const char* text : {"tag,w\na,1\n#2,2\n", "tag,w\n#1,1\n#2,2\n", "%a,1\n//b,2\n", "tag w\n#f00 1\nred 2\n",
                           "# tags, weights\na,1\n#remark\n# a, b\n#b,2\n", "#tag;w\n#a;1\nb;2\n", "1 1\n#2 5\n3 2\n"})
    EXPECT_EQ(table_text(text, at_column(1)), "1 2") << text;
  EXPECT_EQ(table_text("a 5 1\nb #x 2\nc 6 3 #remark\n", at_column(2)), "1 2 3");
  EXPECT_THAT(table_text("tag,w\na,1\n#2,NA\n", at_column(1)), StartsWith("t.csv:3: the cell 'NA'"));

  const std::string spaced = "tag,w\na,1\n# of b,2\n";
  EXPECT_THAT(table_text(spaced, at_column(1)), AllOf(StartsWith("t.csv:3: "), HasSubstr("'comments: false'")));
  EXPECT_EQ(table_text(spaced, {.columns = {"w"}, .comments = false}), "1 2");
  EXPECT_EQ(table_text(spaced, {.columns = {"w"}, .comments = true}), "1");
  for (const char* id : {"#3", "########", "#\u00a1DIV/0!"}) {
    EXPECT_THAT(table_text(fmt::format("id,w\n1,1\n{},2\n4,3\n5,4\n", id), at_column(1)),
                AllOf(StartsWith("t.csv:3: "), HasSubstr("'comments: false'")));
  }
  for (const char* cell : {"########", "#\u00a1DIV/0!"})
    EXPECT_THAT(table_text(fmt::format("w,k\n1,a\n{},b\n3,c\n4,d\n", cell), {{"w"}}), StartsWith("t.csv:3: "));
  for (const char* text : {"k,j\na,x\n# of b,y\nc,z\n", "j\n# one\na\n"})
    EXPECT_THAT(refusal([&] { read_keys(text, {{"j"}}); }), HasSubstr("'comments: false'")) << text;
}

TEST(Layouts, LeadingFaultsAreNoTitle) {
  for (const std::string cell : {"NA", "", "null", "-", "#N/A", "#WERT!", "*****", "<NA>", "$5", "<0.5", "1e999"}) {
    for (const std::string header : {"", "name,w\n"}) {
      EXPECT_THAT(table_text(fmt::format("{0}a,{1}\nb,{1}\nc,1\nd,2\n", header, cell), at_column(1)),
                  StartsWith(fmt::format("t.csv:{}: the cell '{}'", header.empty() ? 1 : 2, cell)));
    }
  }
  for (const char* text :
       {"name,w\na,unknown\nb,1\nc,2\n", "name,w\na\nb,1\nc,2\n", "name,w\nSmith, J,1\nb,1\nc,2\nd,3\n",
        "name w\nNew York 1\nb 1\nc 2\nd 3\n", "x,y\n1,oops\n2,3\n4,5\n", "k,v,w\na,unknown,unknown\nb,1,1\nc,2,2\n"})
    EXPECT_THAT(table_text(text, at_column(1)), StartsWith("t.csv:2: ")) << text;
  EXPECT_THAT(table_text("value\nunknown\n1\n2\n", {}), StartsWith("t.csv:2: "));
}

TEST(Layouts, NoLeadingLabelIsTakenForTheHeader) {
  EXPECT_THAT(read_keys("grade,chrom\nA,X\ngrade,Y\nA,1\nC,2\nC,3\n", {{"grade"}}),
              ElementsAre("A", "grade", "A", "C", "C"));
  EXPECT_THAT(read_keys("item,size,colour\nshirt,M,red\nshoe,40,1\nshoe,41,2\n", at_column(0)),
              ElementsAre("shirt", "shoe", "shoe"));
  EXPECT_THAT(read_keys("sample id\nctrl\n1\n2\n3\n", {.header = true}), ElementsAre("ctrl", "1", "2", "3"));
  EXPECT_EQ(table_text("Sales,,\nYear,2024,\n,,\nk,v,w\na,1,2\nb,2,3\n", {{"v"}}), "1 2");
}

TEST(Layouts, OnlyAProgramsSpellingOfAnIntegerIsAnId) {
  EXPECT_THAT(read_keys("id\n1e+05\n2.0\n30\n", {{"id"}}), ElementsAre("100000", "2", "30"));
  EXPECT_THAT(read_keys("code\n01.00\n250.00\n", {{"code"}}), ElementsAre("01.00", "250.00"));
}

TEST(Layouts, FortransComplexNumbersAreOneCellEach) {
  for (const auto& [text, column] : {std::pair{"  (1.00000000,0.500000000)\n  (-2.0,3.00000000E-02)\n", 0},
                                     std::pair{" 1 (  1.0 , 0.5 )\n 2 ( -2.0 , 0.03 )\n", 1}}) {
    EXPECT_THAT(all_of<double>(read_delimited({"t.dat", text}, at_column(column), Type::c128, ample_memory)),
                ElementsAre(1, 0.5, -2, 0.03));
    EXPECT_THAT(table_text(text, at_column(column), "t.dat"), HasSubstr("'type: c128'"));
  }
}

TEST(Layouts, ACellMayHoldAnotherDelimiter) {
  for (const char* text :
       {"a,1,x|7\n", "a,1,x;7\n", "a,1,x\t7\n", "a,1,x 7\n", "a|b,1,x|7\n", "a,1,x|7|8\n", "a;1;x,y\n", "a|1|x,y\n",
        "tags,w\na;2,1\n", "a;1,0\n", "Smith, J;1,0\n", "Room 12 east,1\n", "a,1,\"x;7;y\"\n"})
    EXPECT_EQ(table_text(text, at_column(1)), "1") << text;
  EXPECT_THAT(table_text("a;1;x,7\n", at_column(1)), HasSubstr("'delimiter: comma' or 'delimiter: semicolon'"));
  EXPECT_EQ(table_text("a\t1\tx,7\n", at_column(1), "t.tsv.gz"), "1");
  EXPECT_THAT(table_text("a,1,x|7\n", at_column(1), "t.txt"), HasSubstr("'delimiter: comma' or 'delimiter: bar'"));
}

TEST(Layouts, TheReadingSaysWhatWasLeftOut) {
  EXPECT_EQ(read_table("Forces\n\nnode;force\n1;0,5\n# remark\n\n;\n2;3\n", {{"force"}}).reading,
            "2 rows of column 1 'force'; header on line 3; semicolon-separated, with decimal commas; "
            "skipped 2 lines at the top, 1 comment line, 2 empty lines");
  EXPECT_THAT(read_table("city,w\nOslo,1\nRome,2\nTotal,3\r\n,\r\n", {{"w"}}).reading,
              HasSubstr("; the last row, 'Total', counts as data"));
  EXPECT_THAT(read_table("1 2\n3 4\n# total 6\n", at_column(1)).reading, Not(HasSubstr("last row")));
  EXPECT_THAT(read_table("w\n1 5\n2 6\n", {{"w"}}, "t.txt").reading, HasSubstr("column 0 counts as row names"));
  const char* stamped = "                     v  w\n2020-01-01 10:00:00  1  5\n2020-01-02 11:00:00  2  6\n";
  EXPECT_THAT(read_table(stamped, {{"w"}}, "t.txt").reading, HasSubstr("columns 0 to 1 count as row names"));
  EXPECT_THAT(read_table("0,1\n7,8\n", at_column(1)).reading, HasSubstr("though pandas names columns so"));
  EXPECT_EQ(read_table(repeated("12345\r\n", 400'000), {}).reading,
            "400000 rows of column 0; no header; one column; skipped no line");
}

/// Random tables of labels and numbers, written by the rules of several programs, give back both.
TEST(Layouts, RandomTablesSurviveTheRoundTrip) {
  struct Writer {
    char delimiter, mark;
    bool quotes_all, row_names, corner;
  };
  const std::vector<Writer> writers{{',', '.', false, true, true},   {',', '.', false, false, false},
                                    {',', '.', true, true, true},    {';', ',', true, true, true},
                                    {' ', '.', true, true, false},   {';', ',', false, false, false},
                                    {'\t', '.', false, false, false}};
  const Names labels{"Oslo", "New York", "#2",   "%x", "//y",         "a|7",        "b;7",
                     "c,7",  "5\" pipe", "=1+1", "NA", "Z\u00fcrich", "two\nlines", "x 1"};
  std::mt19937 random(7);
  for (int round = 0; round < 3000; ++round) {
    const Writer& writer = writers[random() % writers.size()];
    const std::string end = random() % 2 == 0 ? "\n" : "\r\n", delimiter(1, writer.delimiter);
    const auto cell = [&](std::string_view label) {
      if (!writer.quotes_all && label.find_first_of(delimiter + "\"\n") == std::string::npos) return std::string(label);
      return '"' + replace_all(std::string(label), "\"", writer.delimiter == ' ' ? "\\\"" : "\"\"") + '"';
    };
    std::string text = writer.corner ? cell("") + delimiter : "";
    text += fmt::format("{}{}{}{}", cell("city"), delimiter, cell("w"), end);
    std::vector<std::string> keys;
    std::vector<double> values;
    for (unsigned row = 0, rows = 1 + random() % 8; row < rows; ++row) {
      keys.emplace_back(labels[random() % labels.size()]);
      values.push_back(random() % 3 == 0 ? random() % 3000
                                         : std::ldexp(random() - 2e9, static_cast<int>(random() % 60) - 60));
      if (writer.row_names) text += cell(std::to_string(row + writer.quotes_all)) + delimiter;
      text += fmt::format("{}{}{}{}", cell(keys.back()), delimiter,
                          replace_all(fmt::format("{}", values.back()), ".", std::string(1, writer.mark)), end);
    }
    SCOPED_TRACE(text);
    const bool by_name = random() % 2 == 0;
    const Size first = writer.row_names;
    ASSERT_EQ(all_of<double>(read_table(text, {{by_name ? ColumnName("w") : first + 1}})), values);
    ASSERT_EQ(read_keys(text, {{by_name ? ColumnName("city") : first}}), keys);
  }
}

/// As pandas prints them: each column is as wide as its widest text, and the index has no name above it.
TEST(Layouts, RandomPrintedTablesKeepEachNameAboveItsColumn) {
  std::mt19937 random(8);
  const std::vector<Names> kinds{{"1.5", "-20.25"},
                                 {"7", "1234567"},
                                 {"Oslo", "Z\u00fcrich"},
                                 {"Ann Lee", "Christine Po"},
                                 {"2020-01-01 10:00:01", "2020-01-02 11:00:01"}};
  Names names{"n", "unit price", "total net cost", "Gr\u00f6\u00dfe", "price"};
  for (int round = 0; round < 1000; ++round) {
    std::ranges::shuffle(names, random);
    const std::size_t columns = 2 + random() % 4, wanted = random() % columns;
    const bool indexed = random() % 2 == 0;
    std::vector<std::string> lines = indexed ? std::vector<std::string>{"  ", "12", "3 "} : std::vector<std::string>(3);
    for (std::size_t c = 0; c < columns; ++c) {
      const Names& cells = kinds[c == wanted ? 0 : random() % kinds.size()];
      const std::size_t width = 2 + std::max(names[c].size(), cells[1].size());
      for (int line = 0; line < 3; ++line)
        lines[line] += fmt::format("{:>{}}", line == 0 ? names[c] : cells[line - 1], width);
    }
    const std::string text = join(lines, "\n");
    ASSERT_EQ(table_text(text, {{std::string(names[wanted])}}, "t.txt"), "1.5 -20.25") << text;
  }
}

}  // namespace
}  // namespace tally::app
