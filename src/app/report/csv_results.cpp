// The CSV result file: one line a case, with the same columns for every kind.
#include "app/report/formats.hpp"

namespace tally::app {
namespace {

constexpr std::array parameter_columns{"size",       "bins",         "indices", "values",   "op",   "components",
                                       "index_type", "out_of_range", "fused",   "dims",     "keep", "function",
                                       "segments",   "payload",      "seed",    "workspace"};

// These stand last, so that the columns of release 1.0 keep their places.
constexpr std::array later_columns{"keys",        "sources", "source_rows", "weights",     "output_type",
                                   "per_element", "stable",  "descending",  "distribution"};

std::string text_cell(std::string_view text) {
  std::string cell = inert(printable(text));
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  return '"' + replace_all(cell, "\"", "\"\"") + '"';
}

std::string parameter_cell(const Description& problem, std::string_view key) {
  for (const Parameter& parameter : problem.parameters) {
    if (parameter.key == key) return text_cell(parameter.text());
  }
  return "";
}

std::string csv_head(const Environment&, bool) {
  return fmt::format(
      "problem,case_id,kind,type,strategy,chosen,{},status,reason,error,repeatable,input_checksum,checksum,"
      "median_ms,min_ms,max_ms,setup_ms,gbps,workspace_bytes,team_size,dropped,{}\n",
      join(parameter_columns, ","), join(later_columns, ","));
}

std::string csv_row(const Description& problem, const Row& row) {
  const Measurement& measured = row.measured;
  std::string line =
      fmt::format("{},{},{},{},{},{},", text_cell(problem.name), problem.case_id(row.strategy->name),
                  name_of(problem.kind), name_of(problem.type), row.strategy->name, text_cell(measured.chosen));
  for (const std::string_view key : parameter_columns) line += parameter_cell(problem, key) + ',';
  line += fmt::format("{},{},{},{},{},{},", name_of(measured.status), text_cell(measured.reason),
                      row.ran() ? fmt::format("{}", measured.error) : "", measured.repeatable, measured.input_checksum,
                      measured.checksum);
  line += row.time ? fmt::format("{},{},{},{},{},", row.time->median, row.time->min, row.time->max, measured.setup_ms,
                                 row.gbps())
                   : ",,,,,";
  line += fmt::format("{},{},{}", measured.workspace_bytes, measured.team_size, problem.dropped);
  for (const char* key : later_columns) line += ',' + parameter_cell(problem, key);
  return line + '\n';
}

}  // namespace

const ResultFormat csv_format{csv_head, csv_row, "", ""};

}  // namespace tally::app
