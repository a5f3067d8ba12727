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

/// Empty for a sum or a count.
std::string_view cpp_name(Operation op) {
  if (op == Operation::min || op == Operation::argmin) return "tally::Min";
  if (op == Operation::max || op == Operation::argmax) return "tally::Max";
  return op == Operation::product ? "tally::Product" : op == Operation::mean ? "tally::Mean" : "";
}

bool is_weighted(const Inputs& inputs) { return inputs.gathering && inputs.gathering->weights; }

/// The function's name with any template argument.
std::string cpp_function(const Inputs& inputs) {
  const std::string_view op = cpp_name(inputs.op);
  std::string name = inputs.kind == Kind::reduce    ? "reduce"
                     : inputs.kind == Kind::grid    ? "accumulate"
                     : inputs.kind == Kind::scatter ? "scatter"
                                                    : "segment_reduce";
  if (is_arg(inputs.op)) name = (inputs.kind == Kind::segment ? "segment" : name) + "_arg";
  if (name == "scatter" && op.empty()) name += inputs.op == Operation::count ? "_count" : "_add";
  return op.empty() ? "tally::" + name : fmt::format("tally::{}<{}>", name, op);
}

std::vector<std::string> scatter_view_calls(const Inputs& inputs, bool exact) {
  const std::string_view tag = inputs.op == Operation::product ? "<tally::compat::ScatterProd>"
                               : inputs.op == Operation::min   ? "<tally::compat::ScatterMin>"
                               : inputs.op == Operation::max   ? "<tally::compat::ScatterMax>"
                               : exact                         ? "<tally::compat::ScatterExactSum>"
                                                               : "";
  return {
      fmt::format("auto view = tally::compat::create_scatter_view{}(out);", tag),
      fmt::format("view.access()(bin{}).update(value);  // in your kernel", inputs.components > 1 ? ", column" : ""),
      fmt::format("tally::compat::contribute(out, view);{}",
                  inputs.op == Operation::mean ? "  // sums: divide each by its count" : "")};
}

}  // namespace

bool is_scatter_view(const StrategyInfo& strategy) { return strategy.name.starts_with("compat"); }

std::vector<std::string> cpp_calls(const Inputs& inputs, const StrategyInfo& strategy, int team_size) {
  if (is_scatter_view(strategy)) return scatter_view_calls(inputs, strategy.reproducible);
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
    return {fmt::format("tally::ScatterPlan<{}{}{}> plan(exec, {}, bins, {});", cpp_name(inputs.output_type()),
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
  if (inputs.kind == Kind::scatter)
    terms = inputs.particles ? "n, emit" : inputs.op == Operation::count ? "indices" : "indices, " + terms;
  if (inputs.kind == Kind::grid) {
    terms = fmt::format("{{{}}}, tally::keep<{}>, {}", join_counts(inputs.dims, ", "),
                        join_counts({inputs.keep.begin(), inputs.keep.end()}, ", "), terms);
  }
  return {fmt::format("{}(exec, {}, {}{}, {});", cpp_function(inputs), terms,
                      inputs.kind == Kind::reduce ? "result" : "out", is_arg(inputs.op) ? ", where" : "", last)};
}

std::string python_call(const Inputs& inputs, const StrategyInfo& strategy) {
  if (is_scatter_view(strategy) || inputs.function || inputs.particles || inputs.per_element ||
      inputs.op == Operation::count || (inputs.kind == Kind::sort && inputs.offsets))
    return "";
  const bool drops = inputs.out_of_range == OutOfRange::drop || inputs.out_of_range == OutOfRange::count;
  const std::string_view check = drops ? ", check=False" : "";
  if (inputs.kind == Kind::gather) return fmt::format("tally.gather(values, index{})", check);
  const bool offered = contains({"tally::Auto", "tally::Exact", "tally::Sorted"}, strategy.tag);
  // Without a plan, only an exact sum keeps another strategy's promise of the same bits.
  const bool exact = strategy.tag == "tally::Exact" ||
                     (!offered && strategy.reproducible && !strategy.plan && inputs.kind != Kind::sort);
  const std::string note = offered ? ""
                                   : fmt::format("  # runs {}", exact           ? "exact"
                                                                : strategy.plan ? "sorted"
                                                                                : "auto");
  if (inputs.kind == Kind::sort) {
    return fmt::format("tally.sort(keys{}{}{}){}", inputs.payload ? ", payload" : "",
                       inputs.stable ? ", stable=True" : "", inputs.descending ? ", descending=True" : "", note);
  }

  const bool fuses = inputs.gathering && inputs.kind == Kind::scatter && !strategy.plan && inputs.op == Operation::sum;
  std::string values = inputs.gathering && !fuses ? "values[sources]" : "values";
  if (is_weighted(inputs) && !fuses) values += inputs.components > 1 ? " * weights[:, None]" : " * weights";
  std::string keywords = !fuses ? "" : is_weighted(inputs) ? ", sources=sources, weights=weights" : ", sources=sources";
  if (inputs.op != Operation::sum)
    keywords += fmt::format(", op=\"{}\"", inputs.op == Operation::product ? "prod" : name_of(inputs.op));
  if (exact) keywords += ", exact=True";
  if (is_floating(inputs.type) && !is_arg(inputs.op) && inputs.output_type() != inputs.type) {
    if (inputs.kind != Kind::scatter) return "";  // only a scatter takes an output of a wider type
    keywords += ", out=out";
  }
  if (strategy.plan && inputs.op != Operation::sum) return "";
  if (strategy.plan)
    return fmt::format("plan = tally.Plan(index, bins{}); plan.scatter({}{}){}", check, values, keywords, note);
  if (inputs.kind == Kind::scatter)
    return fmt::format("tally.scatter({}, index, bins{}{}){}", values, keywords, check, note);
  if (inputs.kind == Kind::segment) return fmt::format("tally.segment_reduce({}, offsets{}){}", values, keywords, note);
  std::string summed;
  for (int axis = 0; axis < std::ssize(inputs.dims); ++axis) {
    if (std::ranges::count(inputs.keep, axis) == 0) summed += fmt::format("{}{},", summed.empty() ? "" : " ", axis);
  }
  return fmt::format("tally.reduce(values{}{}){}", inputs.kind == Kind::grid ? ", axis=(" + summed + ")" : "", keywords,
                     note);
}

}  // namespace tally::app
