// The counts of a mean. They run the kernels of the scatters of std::int64_t.
#include "runtime/rows.hpp"

template void tally::detail::count_updates(Context<runtime::Exec>, const AnyIndices&, std::int64_t*);
