#include "runtime/any_sums.hpp"

#include <memory>
#include <string>

#include "tally/core/errors.hpp"

namespace tally::runtime {
namespace {

/// The type in which the terms of such an output are combined. Unsigned sums and products wrap as signed ones do.
Type running_type(Type out) {
  const Type part = part_of(out);
  return is_half(part) ? Type::f32 : part == Type::u32 ? Type::i32 : part == Type::u64 ? Type::i64 : part;
}

detail::NumberType number_type(Type type) {
  using enum detail::NumberType::Family;
  const auto family = type == Type::bf16  ? bfloat
                      : is_floating(type) ? ieee
                      : is_unsigned(type) ? unsigned_integer
                                          : signed_integer;
  return {family, static_cast<std::size_t>(bytes_of(part_of(type))), is_complex(type) ? 2 : 1};
}

/// What the library takes, but for unsigned extremes, which the signed kernels would get wrong.
bool can_combine(Operation op, Type values, Type out) {
  const bool mean = op == Operation::mean, adds = mean || op == Operation::sum || op == Operation::count;
  return detail::type_mistake(number_type(values), number_type(out), adds, mean) == 0 &&
         (adds || op == Operation::product || !is_unsigned(out));
}

template <class T>
detail::AnyArray<T> stored(const AnyArray& any) {
  using enum detail::Storage;
  constexpr detail::Storage of_type[type_names.size()] = {f32,  same, i32,  same, u32, same, f16,
                                                          bf16, f32,  same, i8,   i16, u8,   u16};
  const bool narrower = bytes_of(part_of(any.type)) < Size{sizeof(T)};
  return {any.parts<std::byte>(), narrower ? of_type[static_cast<int>(any.type)] : same};
}

template <class T>
Operands<T> typed(const AnyOperands& any) {
  Operands<T> operands;
  operands.exec = any.exec;
  operands.op = any.op;
  operands.values = stored<const T>(any.values);
  operands.out = stored<T>(is_arg(any.op) ? any.extremes : any.out);
  operands.where = any.out.as<std::int64_t>();
  operands.parts = is_complex(any.out.type) ? 2 : 1;
  operands.probe = any.probe;
  operands.indices = any.indices;
  operands.sources = any.sources;
  operands.weights = stored<const T>(any.weights);
  operands.updates_per_element = any.updates_per_element;
  if (any.side) {
    if (any.charges.type != running_type(any.out.type))
      throw Unsupported("the fused deposit takes f32 or f64 into the same type");
    operands.deposit = {any.positions.as<T>().data, any.charges.as<T>().data, any.charges.array.rows, *any.side, {}};
  }
  operands.grid = any.grid;
  operands.function = any.function;
  return operands;
}

}  // namespace

Call prepare_call(Kind kind, std::string_view strategy, const AnyOperands& any, const Options& options) {
  if (kind == Kind::gather) return [&any](const Options& call_options) { return gather_rows(any, call_options); };
  const Type out = is_arg(any.op) ? any.extremes.type : any.out.type;
  const bool reads_values = any.op != Operation::count || kind == Kind::reduce || kind == Kind::grid;
  if (!can_combine(any.op, reads_values ? any.values.type : out, out)) {
    throw Unsupported("this program has no " + std::string(name_of(any.op)) + " of " +
                      std::string(name_of(any.values.type)) + " into " + std::string(name_of(out)));
  }
  return with_summable(running_type(out), [&]<class T>(T) -> Call {
    const auto prepare = sum_strategy<T>(kind, strategy).prepare;
    if (!prepare) throw Unsupported("this build has no Kokkos Kernels");
    const auto operands = std::make_shared<Operands<T>>(typed<T>(any));
    return [&any, operands, call = prepare(*operands, options)](const Options& call_options) {
      *operands = typed<T>(any);
      return call(call_options);
    };
  });
}

}  // namespace tally::runtime
