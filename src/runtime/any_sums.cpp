#include "runtime/any_sums.hpp"

#include <memory>
#include <string>

#include "tally/core/errors.hpp"

namespace tally::runtime {
namespace {

/// The same memory in elements of T, which must divide its rows.
template <class T>
detail::Array<T> recast(const AnyArray& any) {
  detail::Array<T> array = any.as<T>();
  const Size bytes = bytes_of(any.type);
  if (bytes == sizeof(T)) return array;
  if (array.column_stride != 1 || array.columns * bytes % sizeof(T) != 0 || array.row_stride * bytes % sizeof(T) != 0)
    throw Unsupported("this program moves " + std::string(name_of(any.type)) + " in rows of whole 4-byte words");
  array.columns = static_cast<int>(array.columns * bytes / sizeof(T));
  array.row_stride = array.row_stride * bytes / sizeof(T);
  return array;
}

template <class T>
Operands<T> typed(const AnyOperands& any) {
  Operands<T> operands;
  operands.exec = any.exec;
  operands.op = any.op;
  operands.values = recast<const T>(any.values);
  operands.out = recast<T>(any.out);
  operands.probe = any.probe;
  operands.indices = any.indices;
  operands.sources = any.sources;
  operands.weights = any.weights.as<const T>();
  operands.updates_per_element = any.updates_per_element;
  if (any.side) {
    operands.deposit = {any.positions.as<T>().data, any.charges.as<T>().data, any.charges.array.rows, *any.side, {}};
  }
  operands.grid = any.grid;
  operands.function = any.function;
  return operands;
}

Call prepare_row(Type type, Kind kind, std::string_view strategy, const AnyOperands& any, const Options& options) {
  return with_summable(type, [&]<class T>(T) -> Call {
    const auto prepare = sum_strategy<T>(kind, strategy).prepare;
    if (!prepare) throw Unsupported("this build has no Kokkos Kernels");
    const auto operands = std::make_shared<Operands<T>>(typed<T>(any));
    return [&any, operands, call = prepare(*operands, options)](const Options& call_options) {
      *operands = typed<T>(any);
      return call(call_options);
    };
  });
}

}  // namespace

Call prepare_call(Kind kind, std::string_view strategy, const AnyOperands& operands, const Options& options) {
  const Type type = operands.values.type;
  if (kind == Kind::gather) return prepare_row(is_summable(type) ? type : Type::i32, kind, strategy, operands, options);

  const bool per_element = std::visit([](const auto& indices) { return indices.columns > 1; }, operands.indices);
  if (operands.out.type == type && operands.op <= Operation::max && !per_element) {
    if (is_summable(type)) return prepare_row(type, kind, strategy, operands, options);
    if (is_complex(type) && (kind == Kind::scatter || kind == Kind::segment))
      return prepare_row(part_of(type), kind, strategy, operands, options);
  }
  throw Unsupported("this program has no " + std::string(strategy) + " for the " + std::string(name_of(operands.op)) +
                    " of " + std::string(name_of(type)) + " into " + std::string(name_of(operands.out.type)));
}

}  // namespace tally::runtime
