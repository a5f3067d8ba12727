#include "app/data/typing.hpp"

#include "app/common/numbers.hpp"

namespace tally::app {
namespace {

void check_output_type(const Problem& problem, Type type, Type output) {
  const Location& where = problem.where(problem.output_type ? "output_type" : "type");
  if (is_arg(problem.op)) {
    if (output != Type::i64) reject(where, "the output of {} is a position, of type i64", name_of(problem.op));
    return;
  }
  Names allowed;
  for (std::size_t i = 0; i < type_names.size(); ++i) {
    const auto other = static_cast<Type>(i);
    const bool alike = is_floating(other) == is_floating(type) && is_complex(other) == is_complex(type);
    if (alike && holds(other, type) && (is_floating(other) || is_summable(other))) allowed.push_back(name_of(other));
  }
  if (!contains(allowed, name_of(output)))
    reject(where, "values of type {} need an 'output_type' of {}, not {}", name_of(type), join(allowed, " or "),
           name_of(output));
}

}  // namespace

Type stated_type(const Problem& problem) {
  return problem.type.value_or(problem.op == Operation::count ? problem.output_type.value_or(Type::i64) : Type::f64);
}

void settle_types(const Problem& problem, const Stored* stored, Inputs& inputs) {
  Type& type = inputs.type = stated_type(problem);
  if (!problem.type && stored && stored->own_type) {
    if (problem.kind == Kind::sort ? !stored->complex : !is_unsigned(*stored->own_type)) type = *stored->own_type;
  }
  if (problem.kind == Kind::sort || problem.kind == Kind::gather) return;

  const Type output = problem.output_type.value_or(is_arg(problem.op) ? Type::i64 : type);
  check_output_type(problem, type, output);
  if (output != type) inputs.wider_output = output;
  const Operation op = problem.op;
  if (is_complex(type) && op != Operation::sum && op != Operation::mean)
    reject(problem.where("op"), "complex values take 'op: sum' or 'op: mean', not {}", name_of(op));
  if (op == Operation::mean && !is_floating(type))
    reject(problem.where("op"), "a mean of {} is no whole number; say 'type: f64'", name_of(type));
  if (problem.kind == Kind::grid && is_arg(op)) reject(problem.where("op"), "{} does not apply to a grid", name_of(op));
  if ((problem.function || problem.fused) && (!is_summable(type) || output != type || op > Operation::max)) {
    reject(problem.where(problem.fused ? "fused" : "function"),
           "computed terms take f32, f64, i32 or i64, an output of the same type, and sum, min or max");
  }
}

void check_altered(const Problem& problem, const Stored& stored, Inputs& inputs) {
  const std::string altered = first_altered(stored, inputs.type);
  if (altered.empty()) return;
  const std::string_view number = std::string_view(altered).substr(altered.rfind(' ') + 1), type = name_of(inputs.type);
  const bool whole = parse_number<Size>(number) || parse_number<std::uint64_t>(number);
  std::string cause = fmt::format("{} becomes {} in {}", altered, whole ? "another integer" : "0", type);
  if (parse_number<Size>(number) || (whole && problem.kind == Kind::sort))
    cause += fmt::format("; 'type: {}' keeps it", parse_number<Size>(number) ? "i64" : "u64");
  if (!problem.type) throw BadInput(fmt::format("{}; 'type: {}' accepts the change", cause, type));
  inputs.warnings.push_back(cause);
}

}  // namespace tally::app
