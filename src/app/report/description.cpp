#include "app/report/description.hpp"

#include <xxhash.h>

#include <algorithm>

#include "app/data/open.hpp"
#include "app/deck/keys.hpp"

namespace tally::app {
namespace {

/// The name's ASCII letters and digits, with one dash for each run of anything else.
std::string slug(std::string_view name) {
  constexpr std::size_t longest = 48;
  std::string safe;
  for (const char c : name) {
    if (is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_') {
      safe += c;
    } else if (!safe.empty() && safe.back() != '-') {
      safe += '-';
    }
  }
  safe.resize(std::min(safe.size(), longest));
  if (safe.ends_with('-')) safe.pop_back();
  return safe.empty() ? "case" : safe;
}

std::vector<Parameter> shape_parameters(const Problem& problem, const Inputs& inputs) {
  if (inputs.kind == Kind::grid) {
    return {{"size", inputs.size, true},
            {"dims", inputs.dims},
            {"keep", std::vector<Size>(inputs.keep.begin(), inputs.keep.end())}};
  }
  std::vector<Parameter> all{{"size", inputs.size}};
  const Parameter index_type{"index_type", std::string(name_of(inputs.index_type)), inputs.index_type == Type::i32};
  if (inputs.kind == Kind::scatter || inputs.kind == Kind::gather) {
    all.push_back({"bins", inputs.bins});
    all.push_back({problem.keyed ? "keys" : "indices", problem.indices.label});
    all.push_back(index_type);
    all.push_back({"out_of_range", std::string(out_of_range_names[static_cast<std::size_t>(problem.out_of_range)]),
                   problem.out_of_range == OutOfRange::error});
  }
  if (inputs.kind == Kind::scatter) all.push_back({"fused", problem.fused, !problem.fused});
  if (problem.per_element) all.push_back({"per_element", true});
  if (problem.sources) {
    all.push_back({"sources", problem.sources->label});
    all.push_back({"source_rows", inputs.gathering->rows, inputs.gathering->rows == inputs.bins});
  }
  if (problem.weights) all.push_back({"weights", problem.weights->label});
  if (problem.segment_length) all.push_back({"segments", *problem.segment_length});
  if (problem.segments) all.push_back({"segments", problem.segments->label});
  if (inputs.kind == Kind::segment) all.push_back(index_type);
  if (inputs.kind == Kind::sort) {
    all.push_back({"payload", inputs.payload, !inputs.payload});
    all.push_back({"stable", inputs.stable, !inputs.stable});
    all.push_back({"descending", inputs.descending, !inputs.descending});
  }
  return all;
}

}  // namespace

std::string Parameter::text() const {
  if (const auto* count = std::get_if<Size>(&value)) return std::to_string(*count);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* word = std::get_if<std::string>(&value)) return *word;
  return "[" + join_counts(std::get<std::vector<Size>>(value), ", ") + "]";
}

std::string Description::heading() const {
  std::string text = fmt::format("{}: {} {}", name, name_of(kind), name_of(type));
  for (const Parameter& parameter : parameters) {
    if (!parameter.usual) text += fmt::format(", {} {}", parameter.key, parameter.text());
  }
  return printable(text);
}

std::string Description::reading_lines() const {
  std::string text;
  for (const std::string& reading : readings) text += "  read " + printable(reading) + "\n";
  return text;
}

// Old result files are matched by this id: what goes into the hash must never change.
std::string Description::case_id(std::string_view strategy) const {
  std::vector<std::string> facts;
  for (const Parameter& parameter : parameters) {
    if (!parameter.usual) facts.push_back(parameter.key + "=" + parameter.text());
  }
  std::sort(facts.begin(), facts.end());
  const std::string identity = fmt::format("{}\n{}\n{}", name, name_of(kind), join(facts, "\n"));
  return fmt::format("{}-{}-{}-{:012x}", slug(name), name_of(type), strategy,
                     XXH3_64bits(identity.data(), identity.size()) >> 16);
}

Description describe(const Problem& problem, const Inputs& inputs) {
  Description description{problem.name,   inputs.kind,     inputs.type,    shape_parameters(problem, inputs),
                          inputs.dropped, inputs.readings, inputs.warnings};
  std::vector<Parameter>& all = description.parameters;
  if (inputs.function) {
    all.push_back({"function", std::string(functions()[static_cast<std::size_t>(*inputs.function)].name)});
  } else {
    all.push_back({"values", value_source(problem, inputs.type).label});
  }
  if (inputs.kind != Kind::sort && inputs.kind != Kind::gather)
    all.push_back({"op", std::string(name_of(inputs.op)), inputs.op == Operation::sum});
  if (inputs.kind != Kind::reduce && inputs.kind != Kind::sort) {
    all.push_back({"components", Size{inputs.components}, inputs.components == 1});
  }
  if (inputs.wider_output && !is_arg(inputs.op))
    all.push_back({"output_type", std::string(name_of(*inputs.wider_output))});
  if (inputs.owned) all.push_back({"distribution", std::string("owned")});
  all.push_back({"seed", problem.seed, problem.seed == 0});
  if (problem.team_size > 0) all.push_back({"team_size", Size{problem.team_size}});
  if (problem.workspace) all.push_back({"workspace", *problem.workspace});
  return description;
}

}  // namespace tally::app
