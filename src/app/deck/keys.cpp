#include "app/deck/keys.hpp"

namespace tally::app {

// Sweeps nest in this order, the last key varying fastest.
const std::vector<KeyInfo>& deck_keys() {
  static const std::vector<KeyInfo> table{
      {"name", Sweep::never},
      {"kind", Sweep::never},
      {"type", Sweep::list},
      {"output_type", Sweep::list, {"reduce", "grid", "scatter", "segment"}},
      {"op", Sweep::list, {"reduce", "grid", "scatter", "segment"}},
      {"size", Sweep::list, {"reduce", "scatter", "segment", "gather", "sort"}},
      {"dims", Sweep::list_of_lists, {"grid"}},
      {"keep", Sweep::list_of_lists, {"grid"}},
      {"function", Sweep::list, {"grid"}},
      {"bins", Sweep::list, {"scatter", "gather"}},
      {"indices", Sweep::source, {"scatter", "gather"}},
      {"keys", Sweep::source, {"scatter"}},
      {"values", Sweep::source},
      {"index_type", Sweep::list, {"scatter", "segment", "gather"}},
      {"components", Sweep::list, {"grid", "scatter", "segment", "gather"}},
      {"out_of_range", Sweep::list, {"scatter", "gather"}},
      {"per_element", Sweep::list, {"scatter"}},
      {"fused", Sweep::list, {"scatter"}},
      {"sources", Sweep::source, {"scatter", "segment"}},
      {"source_rows", Sweep::list, {"scatter", "segment"}},
      {"weights", Sweep::source, {"scatter", "segment"}},
      {"segments", Sweep::source, {"segment", "sort"}},
      {"payload", Sweep::list, {"sort"}},
      {"stable", Sweep::list, {"sort"}},
      {"descending", Sweep::list, {"sort"}},
      {"distribution", Sweep::list, {"scatter", "gather", "sort"}},
      {"seed", Sweep::list},
      {"team_size", Sweep::list},
      {"workspace", Sweep::list},
      {"tolerance", Sweep::never},
      {"samples", Sweep::never},
      {"strategy", Sweep::never},  // its list shares one problem's data
      {"output", Sweep::never},
      {"payload_output", Sweep::never, {"sort"}},
  };
  return table;
}

const std::vector<PatternInfo>& patterns() {
  static const std::vector<PatternInfo> table{
      {"values", "normal", "mean 0 and deviation 1; integers are scaled up"},
      {"values", "uniform", "in [0, 1); integers in [0, 1000), and integer keys use all bits"},
      {"values", "ones", "all 1"},
      {"values", "iota", "0, 1, 2, ..."},
      {"values", "wide", "either sign and many magnitudes"},
      {"values", "cancelling", "large terms that cancel in pairs, between small ones"},
      {"values", "factors", "near 1, or odd integers: their product neither vanishes nor overflows"},
      {"values", "index", "each update's own index", "scatter"},
      {"values", "permutation", "0 to size - 1, shuffled", "sort"},
      {"values", "sorted", "0 to size - 1", "sort"},
      {"values", "reversed", "size - 1 down to 0", "sort"},
      {"values", "few", "16 distinct keys", "sort"},
      {"values", "zipf", "skewed: key k - 1 with probability about 1 / k^exponent", "sort", {"exponent"}},
      {"indices", "uniform", "every bin equally likely"},
      {"indices", "zipf", "the k-th hottest bin with probability about 1 / k^exponent", {}, {"exponent"}},
      {"indices", "graph", "degrees by a power law: the k-th hottest bin with probability about 1 / sqrt(k)"},
      {"indices", "experts", "every bin equally often, in random order; 8 times unless both sizes are given"},
      {"indices", "sorted", "floor(i * bins / size)"},
      {"indices", "strided", "4099 i mod bins"},
      {"indices", "drifting", "uniform in a window of 40000 bins that moves from the first to the last"},
      {"indices", "vertical", "i mod bins: neighbours go to neighbouring bins"},
      {"indices", "horizontal", "runs of 64 updates to one bin, the bins far apart"},
      {"indices", "mesh", "the 8 nodes of each element of a hexahedral mesh", {}, {"cells", "order"}},
      {"indices", "particles", "cloud-in-cell deposition on 8 nodes", {}, {"cells", "distribution", "order"}},
      {"segments", "mixed", "lengths from 1 to 65536, each scale equally likely"},
      {"segments", "even", "lengths that differ by at most 1", {}, {"count"}},
      {"segments",
       "lopsided",
       "one segment holds half of the rows, and seven in eight of the others are empty",
       {},
       {"count"}},
  };
  return table;
}

const std::vector<FormatInfo>& file_formats() {
  static const std::vector<FormatInfo> table{
      {{".npy"}, {"base"}},
      {{".npz"}, {"array", "base"}},
      {{".csv", ".tsv", ".txt", ".dat"}, {"column", "base", "header", "comments", "delimiter", "decimal", "skip"}},
      {{".mtx"}, {"column"}},
      {{".json"}, {"entry", "count"}},
  };
  return table;
}

const std::vector<FunctionInfo>& functions() {
  static const std::vector<FunctionInfo> table{
      {"cos_plus_sin", "cos(theta) + sin(phi) on two axes"},
      {"four_products", "cos or sin of theta times cos or sin of phi: four components on two axes"},
      {"one", "1 at every point"},
      {"index_sum", "the sum of the point's indices"},
      {"last_index", "the point's last index"},
  };
  return table;
}

}  // namespace tally::app
