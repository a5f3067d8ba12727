#include <random>

#include "app/report/advice.hpp"
#include "app/report/calls.hpp"
#include "app/report/compare.hpp"
#include "app/report/formats.hpp"
#include "app/report/table.hpp"
#include "support.hpp"

namespace tally::app {
namespace {

Description description_of(const std::string& keys) {
  return describe(expand("{" + keys + "}").at(0), inputs_of(keys));
}

Row timed(const StrategyInfo& strategy, double milliseconds, Status status = Status::pass) {
  Measurement measured;
  measured.status = status;
  measured.samples_ms = {milliseconds, milliseconds, milliseconds};
  measured.repeatable = true;
  measured.setup_ms = 9;
  measured.bytes_moved = 8'000'000;
  return {strategy, measured};
}

std::vector<Row> contest() {
  static const StrategyInfo plan{Kind::scatter, "sorted", "tally::Sorted", "", true, true, true};
  const Catalog& catalog = small_catalog();
  return {timed(catalog[0], 8), timed(catalog[1], 5), timed(catalog[2], 4), timed(catalog[3], 1, Status::racy),
          timed(plan, 2)};
}

TEST(CaseId, FollowsTheProblemAndNotItsSpelling) {
  const auto id = [](const std::string& keys) {
    return description_of("kind: scatter, bins: 4, " + keys).case_id("auto");
  };
  EXPECT_EQ(id("size: 1024"), id("size: 2^10, op: sum, values: {pattern: normal}, samples: 3"));
  for (const char* other : {"size: 1025", "size: 1024, seed: 1", "size: 1024, op: max", "size: 1024, team_size: 2"}) {
    EXPECT_NE(id("size: 1024"), id(other));
  }
  EXPECT_NE(id("name: a/b"), id("name: a b"));
  EXPECT_THAT(id("name: ../../x y"), testing::MatchesRegex("x-y-f64-auto-[0-9a-f]{12}"));
}

TEST(Table, MarksTheFastestRightAnswerAndThePayOff) {
  EXPECT_EQ(result_table({"p", Kind::scatter}, contest()),
            "  strategy  status  error  time ms  GB/s  extra memory  vs atomic  same bits  setup ms  pays off\n"
            "  atomic    pass        0    8.000  1.00           0 B      1.00x  yes\n"
            "  exact     pass        0    5.000  1.60           0 B      1.60x  yes\n"
            "  auto      pass        0    4.000  2.00           0 B      2.00x  yes\n"
            "  racy      racy        0    1.000  8.00           0 B      8.00x  yes\n"
            "* sorted    pass        0    2.000  4.00           0 B      4.00x  yes           9.000  after 5\n");
}

TEST(Advice, OffersAPlanAndTheBestWithoutOne) {
  const std::string text = advice(inputs_of("kind: scatter, type: f32, bins: 4"), contest(), 0);
  EXPECT_THAT(text, AllOf(HasSubstr("fastest: sorted, 2.000 ms, 0 B of extra memory; pays off after 5"),
                          HasSubstr("tally::ScatterPlan<float> plan(exec, indices, bins, tally::Sorted{});"),
                          HasSubstr("fastest without a plan: auto"),
                          HasSubstr("fastest reproducible without a plan: exact"), Not(HasSubstr("racy"))));
  EXPECT_THAT(advice(inputs_of("kind: scatter, type: i32, bins: 4"), contest(), 0),
              HasSubstr("reproducible without a plan: auto"));
}

TEST(Advice, ALeadWithinTheNoiseIsUnclear) {
  const Inputs inputs = inputs_of("kind: scatter, bins: 4");
  std::vector<Row> rows = contest();
  EXPECT_THAT(advice(inputs, rows, 0), Not(HasSubstr("unclear")));
  rows[2] = timed(*rows[2].strategy, 2.1);
  EXPECT_THAT(advice(inputs, rows, 0), AllOf(HasSubstr("within the noise over auto\n"), Not(HasSubstr("pays off"))));

  Measurement disturbed = timed(*rows[2].strategy, 20).measured;
  disturbed.waited_ms = 19;
  rows[2] = {*rows[2].strategy, disturbed};
  EXPECT_THAT(advice(inputs, rows, 0), HasSubstr("within the noise over auto\n"));
  rows[2].merge(timed(*rows[2].strategy, 0.04));
  EXPECT_THAT(advice(inputs, rows, 0), HasSubstr("fastest: auto, 0.040"));
  rows[2].merge(timed(*rows[2].strategy, 9, Status::fail));
  rows[2].merge(timed(*rows[2].strategy, 0.01));
  EXPECT_THAT(advice(inputs, rows, 0), Not(HasSubstr("auto")));
}

TEST(Advice, SpellsEachKindsCall) {
  const std::vector<std::pair<std::string, std::string>> calls{
      {"kind: reduce, op: min", "tally::reduce<tally::Min>(exec, values, result, "},
      {"kind: grid, dims: [4, 5], function: one", "tally::accumulate(exec, {4, 5}, tally::keep<0>, f, out, "},
      {"kind: scatter, bins: 2, op: max", "tally::scatter<tally::Max>(exec, indices, values, out, "},
      {"kind: scatter, indices: particles, fused: true", "tally::scatter_add(exec, n, emit, out, "},
      {"kind: scatter, bins: 2, sources: uniform, weights: ones",
       "tally::scatter_add(exec, indices, tally::gathered(values, sources, weights), out, "},
      {"kind: segment, segments: 4, op: min", "tally::segment_reduce<tally::Min>(exec, offsets, values, out, "},
      {"kind: segment, segments: 4, op: argmax", "tally::segment_arg<tally::Max>(exec, offsets, values, out, where, "},
      {"kind: scatter, bins: 2, op: count", "tally::scatter_count(exec, indices, out, "},
      {"kind: sort, payload: true", "tally::sort(exec, keys, payload, "},
      {"kind: sort, segments: 4", "tally::sort_segments(exec, offsets, keys, "},
  };
  for (const auto& [keys, call] : calls)
    EXPECT_THAT(advice(inputs_of(keys), contest(), 0), HasSubstr(call + "tally::Auto{});"));
}

TEST(Advice, SetsTheScatterViewBesideKokkoss) {
  const StrategyInfo ours{Kind::scatter, "compat", "tally::Compat", ""}, theirs{Kind::scatter, "scatter_view", "", ""};
  const Inputs inputs = inputs_of("kind: scatter, bins: 4, op: max");
  EXPECT_THAT(advice(inputs, std::vector{timed(theirs, 6), timed(ours, 2)}, 0),
              AllOf(HasSubstr("inside your own kernel, where Kokkos's ScatterView takes 6.000 ms: compat, 2.000 ms"),
                    HasSubstr("tally::compat::create_scatter_view<tally::compat::ScatterMax>(out);")));
  EXPECT_THAT(advice(inputs, contest(), 0), Not(HasSubstr("own kernel")));
}

TEST(Advice, SpellsThePythonCall) {
  EXPECT_THAT(advice(inputs_of("kind: scatter, bins: 4"), contest(), 0),
              AllOf(HasSubstr("Python: plan = tally.Plan(index, bins); plan.scatter(values)\n"),
                    HasSubstr("Python: tally.scatter(values, index, bins, exact=True)\n")));
  const auto call = [](const std::string& keys) { return python_call(inputs_of(keys), small_catalog()[0]); };
  EXPECT_EQ(call("kind: grid, dims: [2, 3, 4], keep: [1], op: max"),
            "tally.reduce(values, axis=(0, 2,), op=\"max\")  # runs auto");
  EXPECT_EQ(call("kind: grid, dims: [2], function: one"), "");
}

TEST(Advice, TheCallsKeepTheProblemsTypesAndPromises) {
  const StrategyInfo serial{
      .kind = Kind::reduce, .name = "serial", .tag = "tally::Serial", .summary = "", .reproducible = true};
  EXPECT_EQ(python_call(inputs_of("kind: reduce"), serial), "tally.reduce(values, exact=True)  # runs exact");
  EXPECT_THAT(
      advice(inputs_of("kind: scatter, bins: 4, type: f32, output_type: f64, out_of_range: drop"), contest(), 0),
      AllOf(HasSubstr("ScatterPlan<double>"), HasSubstr("tally.Plan(index, bins, check=False)"),
            HasSubstr("tally.scatter(values, index, bins, out=out, check=False)\n")));
  const StrategyInfo compat{Kind::scatter, "compat", "tally::Compat", ""};
  EXPECT_THAT(cpp_calls(inputs_of("kind: scatter, bins: 4, op: mean"), compat, 0).back(), HasSubstr("divide"));
  EXPECT_THAT(cpp_calls(inputs_of("kind: scatter, bins: 4, op: product"), compat, 0)[0], HasSubstr("ScatterProd"));
}

TEST(Advice, SpellsAPlanOfEdgesWithItsOperation) {
  EXPECT_THAT(
      advice(inputs_of("kind: scatter, bins: 4, op: max, sources: uniform"), contest(), 0),
      HasSubstr("ScatterPlan<double, tally::Max> plan(exec, tally::edges(indices, sources, values.extent(0)), "));
}

TEST(Advice, DescribesRows) {
  const auto summary = [](const std::string& keys) { return data_summary(inputs_of(keys), {100, 1000}); };
  EXPECT_THAT(summary("kind: scatter, type: f32, components: 3, bins: 500, indices: {list: [1, 1, 7]}"),
              AllOf(HasSubstr("a row is 3 components, or 12 B; a GPU's widest loads"),
                    HasSubstr("that they reach, 24 B, fits the nearest cache"), HasSubstr("tally::segment_reduce")));
  EXPECT_THAT(summary("kind: scatter, components: 2, indices: {list: [1, 1, 0]}"),
              AllOf(HasSubstr("or 16 B\n"), Not(HasSubstr("segment_reduce"))));
  EXPECT_THAT(summary("kind: segment, size: 6, segments: {list: [0, 0, 5, 6]}, sources: uniform"),
              AllOf(HasSubstr("3 segments, the longest of 5 rows; 1 are empty"),
                    HasSubstr("3 rows are read through indices, 2 times")));
}

TEST(Csv, ANameIsNeverAFormula) {
  const auto line = [](const std::string& name) { return csv_format.row({name}, contest()[0]); };
  for (const std::string name : {"=1+1", "+1", "-1", "@x", " =1"})
    EXPECT_THAT(line(name), StartsWith("'" + name + ","));
  EXPECT_THAT(line("a,\"b\"\n=c"), StartsWith(R"("a,""b""\x0a=c",)"));
  EXPECT_THAT(line("a-b"), StartsWith("a-b,"));
}

/// A case for each time, with samples that lie within 2% of it.
SavedRun run_of(const std::vector<double>& times) {
  SavedRun run{"run", "OpenMP", "cpu", true, {}, 10};
  for (const double time : times) {
    run.cases.push_back(
        {std::to_string(run.cases.size()), "auto", Status::pass, "", "", {time, time * 1.01, time * 1.02, time * 9}});
  }
  return run;
}

TEST(Compare, OnlyAClearChangeInTimeCounts) {
  const SavedRun before = run_of({10, 10, 10, 10, 10, 10});
  const auto slower = [&](const SavedRun& after, std::optional<double> threshold = {}) {
    return compare_runs(before, after, threshold).regressions;
  };
  EXPECT_EQ(slower(run_of({10, 10.1, 9.9, 14, 14, 14})), 3);
  EXPECT_EQ(slower(run_of({10, 10, 10, 10, 10, 12})), 0);
  EXPECT_EQ(slower(run_of({10, 10, 10, 10, 10, 12}), 0.05), 1);
  EXPECT_EQ(slower(run_of({6, 7.5, 9, 11, 13, 15})), 0) << "the cases scatter";
  EXPECT_EQ(slower(run_of({6, 7.5, 9, 11, 13, 50})), 1);
  EXPECT_EQ(slower(run_of({14})), 0) << "one case shows no scatter";
  EXPECT_THAT(compare_runs(before, run_of({5}), {}).text, HasSubstr("1 faster, 0 slower"));

  SavedRun after = run_of({20});
  EXPECT_EQ(slower(after), 1);
  after.copy_gbps = 6;
  EXPECT_EQ(slower(after), 0) << "the whole machine was slower";
  after = run_of({20});
  after.cases[0].waited_ms = 9;
  EXPECT_EQ(slower(after), 0) << "its threads waited";
  after = run_of({99});
  after.cases[0].samples_ms.resize(2);
  EXPECT_EQ(slower(after), 0) << "too few samples";
}

TEST(Compare, NoiseBetweenRunsIsSeldomARegression) {
  std::mt19937 random(3);
  for (const std::size_t cases : {1, 3, 6, 20, 200}) {
    const auto noisy_run = [&] {
      std::vector<double> times(cases);
      for (double& time : times) time = std::lognormal_distribution(0.0, 0.1)(random);
      return run_of(times);
    };
    int alarms = 0;
    for (int pair = 0; pair < 200; ++pair) alarms += compare_runs(noisy_run(), noisy_run(), {}).regressions > 0;
    EXPECT_LT(alarms, 10) << cases << " cases";
  }
}

TEST(Compare, RegressionsAreWhatAGateShouldStop) {
  const SavedRun before{
      "old", "OpenMP", "", true, {{"a", "exact", Status::pass, "in", "sum"}, {"b", "auto", Status::pass, "in", "sum"}}};
  const auto regressions = [&](void (*change)(SavedRun&)) {
    SavedRun after = before;
    change(after);
    return compare_runs(before, after, 0.05).regressions;
  };
  EXPECT_EQ(regressions([](SavedRun&) {}), 0);
  EXPECT_EQ(regressions([](SavedRun& run) { run.cases[0].checksum = "other"; }), 1);
  EXPECT_EQ(regressions([](SavedRun& run) { run.cases[1].checksum = "other"; }), 0);
  EXPECT_EQ(regressions([](SavedRun& run) { run.cases[0].checksum = run.cases[0].input_checksum = "other"; }), 0);
  EXPECT_EQ(regressions([](SavedRun& run) { run.cases[1].status = Status::inaccurate; }), 1);
  EXPECT_EQ(regressions([](SavedRun& run) { run.cases[1].status = Status::skipped; }), 1);
  EXPECT_EQ(regressions([](SavedRun& run) { run.cases[1].status = Status::skipped, run.backend = "Cuda"; }), 0);
  EXPECT_EQ(regressions([](SavedRun& run) { run.cases.push_back({"c", "auto", Status::fail}); }), 1);
  EXPECT_EQ(regressions([](SavedRun& run) { run.cases.pop_back(); }), 0);
  EXPECT_EQ(regressions([](SavedRun& run) { run.cases.pop_back(), run.complete = false; }), 1);
  EXPECT_THROW(regressions([](SavedRun& run) { run.cases.clear(); }), BadInput);
}

TEST(Compare, DamagedResultsAreRefused) {
  const auto read = [](const std::string& rows) {
    read_results({"r.json", "{\"schema\": 1, \"results\": [\n" + rows + "]}"});
  };
  const std::string row = R"({"case_id": "a", "strategy": "auto", "status": "skipped"})";
  expect_refusals(read, {
                            {row + ",\n" + row, "r.json:3", "there twice"},
                            {replace_all(row, "skipped", "pass"), "r.json:2", "no list of 'samples'"},
                            {replace_all(row, "skipped", "good"), "r.json:2", "the status 'good'"},
                            {"{}", "r.json:2", "'case_id' is missing"},
                            {"3", "r.json:1", "a list of objects"},
                        });
}

}  // namespace
}  // namespace tally::app
