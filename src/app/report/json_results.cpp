// The JSON result file, written and read back.
#include "app/common/json.hpp"
#include "app/report/compare.hpp"
#include "app/report/formats.hpp"

#include <set>

namespace tally::app {
namespace {

using Json = nlohmann::json;

/// An object's text with the keys in the order given. Numbers that are not finite become null.
class JsonObject {
 public:
  JsonObject& add(std::string_view key, const Json& value) {
    return add_text(key, value.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  JsonObject& add_text(std::string_view key, std::string_view json) {
    members_.push_back(fmt::format("\"{}\": {}", key, json));
    return *this;
  }
  [[nodiscard]] std::string text() const { return "{" + join(members_) + "}"; }

 private:
  std::vector<std::string> members_;
};

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string json_head(const Environment& environment, bool complete) {
  JsonObject object;
  object.add("version", environment.version).add("backend", environment.backend).add("device", environment.device);
  object.add("threads", environment.threads).add("ranks", environment.ranks).add("kokkos", environment.kokkos);
  object.add("compiler", environment.compiler).add("copy_gbps", environment.copy_gbps);
  return fmt::format("{{\"schema\": {},\n \"complete\": {},\n \"environment\": {},\n \"results\": [\n", result_schema,
                     complete, object.text());
}

std::string json_row(const Description& problem, const Row& row) {
  const Measurement& measured = row.measured;
  JsonObject parameters, time, object;
  for (const Parameter& parameter : problem.parameters) {
    parameters.add(parameter.key, std::visit([](const auto& value) { return Json(value); }, parameter.value));
  }
  const auto timed = [&](double Timing::* field) { return row.time ? Json(*row.time.*field) : Json(); };
  time.add("median", timed(&Timing::median)).add("min", timed(&Timing::min)).add("max", timed(&Timing::max));
  time.add("samples", measured.samples_ms);

  object.add("problem", problem.name).add("case_id", problem.case_id(row.strategy->name));
  object.add("kind", name_of(problem.kind)).add("type", name_of(problem.type));
  object.add("strategy", row.strategy->name).add("chosen", or_null(measured.chosen));
  object.add_text("params", parameters.text()).add("input_checksum", or_null(measured.input_checksum));
  object.add("status", name_of(measured.status)).add("reason", or_null(measured.reason));
  object.add("error", row.ran() ? Json(measured.error) : Json()).add("repeatable", measured.repeatable);
  object.add("checksum", or_null(measured.checksum)).add_text("time_ms", time.text());
  object.add("setup_ms", measured.setup_ms).add("gbps", row.time ? Json(row.gbps()) : Json());
  object.add("workspace_bytes", measured.workspace_bytes).add("team_size", measured.team_size);
  std::vector<std::string> warnings = problem.warnings;
  if (!measured.warning.empty()) warnings.push_back(measured.warning);
  object.add("read", problem.readings)
      .add("warnings", warnings)
      .add("waited_ms", row.time ? Json(measured.waited_ms) : Json());
  return "  " + object.add("dropped", problem.dropped).text();
}

/// Null where the key is absent, or `object` is no object.
const Json& member(const Json& object, const char* key) {
  static const Json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

std::string text_member(const Json& object, const char* key, const Location& where, bool required) {
  const Json& value = member(object, key);
  if (value.is_null() && !required) return "";
  if (!value.is_string()) reject(where, "'{}' {}", key, value.is_null() ? "is missing" : "must be text");
  return value.get<std::string>();
}

/// 0 where there is none, as in the files of earlier versions.
double amount_member(const Json& object, const char* key) {
  const Json& value = member(object, key);
  return value.is_number() ? std::max(value.get<double>(), 0.0) : 0;
}

SavedCase saved_case(const Json& row, const Location& where) {
  SavedCase saved{text_member(row, "case_id", where, true), text_member(row, "strategy", where, true)};
  saved.input_checksum = text_member(row, "input_checksum", where, false);
  saved.checksum = text_member(row, "checksum", where, false);

  const std::string status = text_member(row, "status", where, true);
  const auto* found = std::find(status_names.begin(), status_names.end(), status);
  if (found == status_names.end()) reject(where, "the status {} is not one of {}", quote(status), join(status_names));
  saved.status = static_cast<Status>(found - status_names.begin());

  const Json& samples = member(member(row, "time_ms"), "samples");
  if (!samples.is_array() && saved.status != Status::skipped) reject(where, "'time_ms' has no list of 'samples'");
  for (const Json& sample : samples) {
    if (!sample.is_number() || sample.get<double>() < 0) reject(where, "a sample must be a time in milliseconds");
    saved.samples_ms.push_back(sample.get<double>());
  }
  saved.waited_ms = amount_member(row, "waited_ms");
  return saved;
}

}  // namespace

const ResultFormat json_format{json_head, json_row, ",\n", "\n ]}\n"};

SavedRun read_results(const Content& content) {
  const JsonFile file = parse_json(content, "results");
  const Location top{content.name, 1};
  const Json& schema = member(file.root, "schema");
  const Json& rows = member(file.root, "results");
  if (!schema.is_number_integer()) reject(top, "this is not a result file of tally: it has no 'schema' number");
  if (schema.get<Size>() != result_schema) {
    reject(top, "the file has schema {}, and this version reads {}", schema.get<Size>(), result_schema);
  }
  if (!rows.is_array() || rows.size() != file.records.size()) reject(top, "'results' must be a list of objects");

  const Json& environment = member(file.root, "environment");
  SavedRun run{content.name, text_member(environment, "backend", top, false),
               text_member(environment, "device", top, false), member(file.root, "complete") != Json(false)};
  run.copy_gbps = amount_member(environment, "copy_gbps");
  std::set<std::string> ids;
  for (const Json& row : rows) {
    const Location& where = file.records[run.cases.size()];
    const std::string& id = run.cases.emplace_back(saved_case(row, where)).id;
    if (!ids.insert(id).second) reject(where, "the case {} is there twice", quote(id));
  }
  return run;
}

}  // namespace tally::app
