// tally::gather, which only moves bits, for each size of element.
#include "tally/segment/gather.hpp"

#include "runtime/any_sums.hpp"
#include "runtime/rows.hpp"

namespace tally::runtime {
namespace {

template <class Word>
Report gather_words(const AnyOperands& any, const Options& options) {
  Operands<Word> operands;
  operands.parts = is_complex(any.values.type) ? 2 : 1;
  operands.values = any.values.parts<const Word>();
  operands.out = any.out.parts<Word>();
  operands.indices = any.indices;
  detail::RowArguments<Word> arguments = row_arguments(operands);
  arguments.indices.bins = operands.values.rows;
  return detail::call_gather(any.exec, options, arguments);
}

}  // namespace

Report gather_rows(const AnyOperands& operands, const Options& options) {
  if (operands.values.type != operands.out.type) throw Unsupported("a gather keeps the type of its values");
  const Size bytes = bytes_of(part_of(operands.values.type));
  return (bytes == 1   ? gather_words<std::uint8_t>
          : bytes == 2 ? gather_words<std::uint16_t>
          : bytes == 4 ? gather_words<std::uint32_t>
                       : gather_words<std::uint64_t>)(operands, options);
}

}  // namespace tally::runtime
