// The counts of a mean, and the digits of an exact exchange. Both run the kernels of the scatters of std::int64_t.
#include "runtime/exchanges.hpp"
#include "runtime/rows.hpp"

template void tally::detail::count_updates(Context<runtime::Exec>, const AnyIndices&, std::int64_t*);
template void tally::detail::ExchangeStep<tally::runtime::Exec>::scatter_locally<tally::Sum>(
    const IndexList&, const Array<const std::int64_t>&, const Array<std::int64_t>&) const;
