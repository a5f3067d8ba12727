#include "app/report/calls.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/common/text.hpp"

namespace tally::app {
namespace {

std::string cpp_name(Type type) {
  if (is_complex(type)) return fmt::format("Kokkos::complex<{}>", cpp_name(part_of(type)));
  if (is_half(type)) return type == Type::f16 ? "tally::half" : "tally::bfloat16";
  if (is_floating(type)) return type == Type::f32 ? "float" : "double";
  return fmt::format("std::{}int{}_t", is_unsigned(type) ? "u" : "", 8 * bytes_of(type));
}

/// Empty for an operation that adds.
std::string_view cpp_name(Operation op) {
  if (op == Operation::min || op == Operation::argmin) return "tally::Min";
  if (op == Operation::max || op == Operation::argmax) return "tally::Max";
  return op == Operation::product ? "tally::Product" : "";
}

bool is_weighted(const Inputs& inputs) { return inputs.gathering && inputs.gathering->weights; }

/// The function's name with any template argument.
std::string cpp_function(const Inputs& inputs) {
  const std::string_view op = cpp_name(inputs.op);
  std::string name = inputs.kind == Kind::reduce    ? "reduce"
                     : inputs.kind == Kind::grid    ? "accumulate"
                     : inputs.kind == Kind::scatter ? "scatter"
                                                    : "segment_reduce";
  if (is_arg(inputs.op)) name += "_arg";
  if (inputs.op == Operation::mean) name += "_mean";
  if (name == "scatter" && op.empty()) name += "_add";
  return op.empty() ? "tally::" + name : fmt::format("tally::{}<{}>", name, op);
}

}  // namespace

std::vector<std::string> cpp_calls(const Inputs& inputs, const StrategyInfo& strategy, int team_size) {
  std::vector<std::string> fields;
  if (team_size > 0) fields.push_back(fmt::format(".team_size = {}", team_size));
  if (inputs.stable) fields.emplace_back(".stable = true");
  if (inputs.descending) fields.emplace_back(".descending = true");
  const std::string options = fields.empty() ? "" : ", {" + join(fields, ", ") + "}";
  const std::string last = strategy.tag + "{}" + options;
  const std::string_view weights = is_weighted(inputs) ? ", weights" : "";
  if (strategy.plan) {
    const std::string_view op = cpp_name(inputs.op);
    const std::string indices =
        inputs.gathering ? fmt::format("tally::edges(indices, sources, values.extent(0){})", weights) : "indices";
    return {fmt::format("tally::ScatterPlan<{}{}{}> plan(exec, {}, bins, {});", cpp_name(inputs.type),
                        op.empty() ? "" : ", ", op, indices, last),
            "plan.add(exec, values, out);"};
  }
  if (inputs.kind == Kind::gather) return {fmt::format("tally::gather(exec, indices, values, out{});", options)};
  if (inputs.kind == Kind::sort) {
    return {fmt::format("tally::sort{}keys, {}{});", inputs.offsets ? "_segments(exec, offsets, " : "(exec, ",
                        inputs.payload ? "payload, " : "", last)};
  }
  std::string terms = inputs.function ? "f" : "values";
  if (inputs.gathering) terms = fmt::format("tally::gathered(values, sources{})", weights);
  if (inputs.kind == Kind::segment) terms = "offsets, " + terms;
  if (inputs.kind == Kind::scatter) terms = inputs.particles ? "n, emit" : "indices, " + terms;
  if (inputs.kind == Kind::grid) {
    terms = fmt::format("{{{}}}, tally::keep<{}>, {}", join_counts(inputs.dims, ", "),
                        join_counts({inputs.keep.begin(), inputs.keep.end()}, ", "), terms);
  }
  return {fmt::format("{}(exec, {}, {}{}, {});", cpp_function(inputs), terms,
                      inputs.kind == Kind::reduce ? "result" : "out", is_arg(inputs.op) ? ", where" : "", last)};
}

std::string python_call(const Inputs& inputs, const StrategyInfo& strategy) {
  if (inputs.function || inputs.particles || (inputs.kind == Kind::sort && inputs.offsets)) return "";
  if (inputs.kind == Kind::gather) return "tally.gather(values, index)";
  const bool exact = strategy.tag == "tally::Exact";
  const std::string note = exact || strategy.tag == "tally::Auto" || strategy.tag == "tally::Sorted"
                               ? ""
                               : fmt::format("  # runs {}", strategy.plan ? "sorted" : "auto");
  if (inputs.kind == Kind::sort) {
    return fmt::format("tally.sort(keys{}{}{}){}", inputs.payload ? ", payload" : "",
                       inputs.stable ? ", stable=True" : "", inputs.descending ? ", descending=True" : "", note);
  }

  std::string values = inputs.gathering ? "values[sources]" : "values";
  if (is_weighted(inputs)) values += inputs.components > 1 ? " * weights[:, None]" : " * weights";
  std::string keywords = inputs.op == Operation::sum ? "" : fmt::format(", op=\"{}\"", name_of(inputs.op));
  if (exact) keywords += ", exact=True";
  if (strategy.plan && inputs.op != Operation::sum) return "";
  if (strategy.plan) return fmt::format("plan = tally.Plan(index, bins); plan.scatter({}{}){}", values, keywords, note);
  if (inputs.kind == Kind::scatter) return fmt::format("tally.scatter({}, index, bins{}){}", values, keywords, note);
  if (inputs.kind == Kind::segment) return fmt::format("tally.segment_reduce({}, offsets{}){}", values, keywords, note);
  std::string summed;
  for (int axis = 0; axis < std::ssize(inputs.dims); ++axis) {
    if (std::ranges::count(inputs.keep, axis) == 0) summed += fmt::format("{}{},", summed.empty() ? "" : " ", axis);
  }
  return fmt::format("tally.reduce(values{}{}){}", inputs.kind == Kind::grid ? ", axis=(" + summed + ")" : "", keywords,
                     note);
}

}  // namespace tally::app
