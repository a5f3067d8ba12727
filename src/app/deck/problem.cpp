#include "app/deck/problem.hpp"

#include <algorithm>

#include "app/common/limits.hpp"
#include "app/common/numbers.hpp"
#include "app/deck/keys.hpp"

namespace tally::app {
namespace {

constexpr int most_axes = 4;
constexpr std::size_t longest_name = 1000;

template <class Enum, std::size_t N>
Enum as_enum(const Entry& entry, const std::array<std::string_view, N>& names) {
  return static_cast<Enum>(as_choice(entry, Names(names.begin(), names.end())));
}

bool serves(Type type, Kind kind) {
  return kind == Kind::sort ? bytes_of(type) > 1 && !is_complex(type) : type != Type::u64;
}

Type read_type(const Entry& entry, Kind kind) {
  Names names;
  for (std::size_t i = 0; i < type_names.size(); ++i) {
    if (serves(static_cast<Type>(i), kind)) names.push_back(type_names[i]);
  }
  return static_cast<Type>(std::ranges::find(type_names, names[as_choice(entry, names)]) - type_names.begin());
}

std::vector<Choice> read_strategies(const Entry& entry, Kind kind, const Catalog& catalog) {
  std::vector<const StrategyInfo*> rows;
  Names names;
  for (const StrategyInfo& row : catalog) {
    if (row.kind != kind) continue;
    rows.push_back(&row);
    names.push_back(row.name);
  }
  names.push_back("all");

  std::vector<Choice> choices;
  const auto add = [&](const StrategyInfo* row, bool named) {
    for (Choice& choice : choices) {
      if (choice.info != row) continue;
      choice.named |= named;
      return;
    }
    choices.push_back({row, named});
  };
  for (const Entry& item : as_items(entry)) {
    if (const std::size_t found = as_choice(item, names); found < rows.size()) {
      add(rows[found], true);
      continue;
    }
    for (const StrategyInfo* row : rows) {
      if (row->safe) add(row, false);
    }
  }
  if (choices.empty()) reject(entry.where, "'strategy' lists nothing");
  return choices;
}

std::vector<Size> read_dims(const Entry& entry) {
  std::vector<Size> dims;
  for (const Entry& item : as_items(entry)) dims.push_back(as_count(item, 0, limits::count));
  if (dims.empty() || dims.size() > most_axes) {
    reject(entry.where, "'dims' takes 1 to {} extents, not {}", most_axes, dims.size());
  }
  return dims;
}

std::vector<int> read_keep(const Entry& entry) {
  std::vector<int> keep;
  for (const Entry& item : as_items(entry)) {
    const auto axis = static_cast<int>(as_count(item, 0, most_axes - 1));
    if (!keep.empty() && axis <= keep.back()) reject(item.where, "'keep' lists each axis once, in ascending order");
    keep.push_back(axis);
  }
  return keep;
}

std::string read_output(const Entry& entry) {
  if (entry.value->is_map())
    reject(entry.where, "'{}' takes a path; put quotes around one that starts with {{", entry.key);
  const std::string& path = as_text(entry);
  if (!contains({".npy", ".csv"}, extension_of(path))) reject(entry.where, "'{}' must end in .npy or .csv", entry.key);
  if (replace_all(replace_all(path, "{strategy}", ""), "{case}", "").find('{') != std::string::npos) {
    reject(entry.where, "'{}' may hold {{strategy}} and {{case}}, and no other braces", entry.key);
  }
  return path;
}

Size read_workspace(const Entry& entry) {
  const auto bytes = parse_bytes(as_text(entry));
  if (!bytes) reject(entry.where, "'workspace' must be an amount such as 64MiB, not {}", quote(as_text(entry)));
  return *bytes;
}

void read_key(const Entry& entry, const Catalog& catalog, Problem& problem) {
  const std::string& key = entry.key;
  const auto source = [&] { return parse_source(entry, problem.kind, problem.folder); };
  const auto small_count = [&](Size least, Size most) { return static_cast<int>(as_count(entry, least, most)); };

  if (key == "name") problem.name = as_text(entry);
  if (key == "type") problem.type = read_type(entry, problem.kind);
  if (key == "output_type") problem.output_type = read_type(entry, problem.kind);
  if (key == "op") problem.op = as_enum<Operation>(entry, operation_names);
  if (key == "size") problem.size = as_count(entry, 0, limits::count);
  if (key == "components") problem.components = small_count(1, limits::components);
  if (key == "values") problem.values = source();
  if (key == "distribution") problem.owned = as_choice(entry, {"replicated", "owned"}) == 1;
  if (key == "seed") problem.seed = as_count(entry, 0, INT64_MAX);
  if (key == "indices" || key == "keys") problem.indices = source();
  if (key == "keys") problem.keyed = true;
  if (key == "bins") {
    problem.bins_as_size = as_text(entry) == "size";
    if (!problem.bins_as_size) problem.bins = as_count(entry, 0, limits::count);
  }
  if (key == "index_type") problem.index_type = as_choice(entry, {"i32", "i64"}) == 0 ? Type::i32 : Type::i64;
  if (key == "out_of_range") problem.out_of_range = as_enum<OutOfRange>(entry, out_of_range_names);
  if (key == "per_element") problem.per_element = as_flag(entry);
  if (key == "fused") problem.fused = as_flag(entry);
  if (key == "sources") problem.sources = source();
  if (key == "source_rows") problem.source_rows = as_count(entry, 0, limits::count);
  if (key == "weights") problem.weights = source();
  if (key == "dims") problem.dims = read_dims(entry);
  if (key == "keep") problem.keep = read_keep(entry);
  if (key == "function") problem.function = static_cast<Function>(as_choice(entry, names_in(functions())));
  if (key == "segments") {
    if (entry.value->is_scalar() && parse_count(entry.value->text)) {
      problem.segment_length = as_count(entry, 1, limits::count);
    } else {
      problem.segments = source();
    }
  }
  if (key == "payload") problem.payload = as_flag(entry);
  if (key == "stable") problem.stable = as_flag(entry);
  if (key == "descending") problem.descending = as_flag(entry);
  if (key == "strategy") problem.strategies = read_strategies(entry, problem.kind, catalog);
  if (key == "samples") problem.samples = small_count(1, limits::samples);
  if (key == "team_size") problem.team_size = small_count(0, 1 << 20);
  if (key == "workspace") problem.workspace = read_workspace(entry);
  if (key == "tolerance") problem.tolerance = as_real(entry, 0, 1e300);
  if (key == "output") problem.output = read_output(entry);
  if (key == "payload_output") problem.payload_output = read_output(entry);
}

}  // namespace

const Location& Problem::where(std::string_view key) const {
  const Entry* entry = keys->find(key);
  return entry ? entry->where : keys->where;
}

Kind parse_kind(const Entry& entry) { return as_enum<Kind>(entry, kind_names); }

Problem parse_problem(const NodePtr& keys, const Catalog& catalog, const Path& folder) {
  Problem problem;
  problem.keys = keys;
  problem.folder = folder;
  problem.kind = parse_kind(*keys->find("kind"));
  for (const Entry& entry : keys->entries) read_key(entry, catalog, problem);

  if (problem.name.size() > longest_name) reject(problem.where("name"), "'name' is longer than {} bytes", longest_name);
  if (problem.function && problem.values) reject(problem.where("function"), "give 'function' or 'values', not both");
  for (const char* rival : {"indices", "bins"}) {
    if (problem.keyed && keys->find(rival)) reject(problem.where("keys"), "give 'keys' or '{}', not both", rival);
  }
  if (problem.per_element &&
      (problem.keyed || problem.sources || contains({"mesh", "particles"}, problem.indices.pattern)))
    reject(problem.where("per_element"), "'per_element' cannot go with 'keys', 'sources', a mesh or particles");
  if (problem.op == Operation::count && (problem.values || problem.sources || problem.function))
    reject(problem.where("op"), "'op: count' counts the updates, so it takes no values");
  for (const char* key : {"weights", "source_rows"}) {
    if (keys->find(key) && !problem.sources) reject(problem.where(key), "'{}' needs 'sources'", key);
  }
  if (problem.kind == Kind::segment && !problem.segments && !problem.segment_length) {
    reject(keys->where, "'segments' is missing; it is a length, or a source of offsets");
  }
  if (!problem.payload_output.empty() && !problem.payload) {
    reject(problem.where("payload_output"), "'payload_output' needs 'payload: true'");
  }
  problem.indices.stays_in_file = problem.owned;
  if (problem.values) problem.values->stays_in_file = problem.owned;
  return problem;
}

}  // namespace tally::app
