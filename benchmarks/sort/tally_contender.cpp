#include <cstdint>
#include <memory>

#include "contenders.hpp"
#include "tally/sort/argsort.hpp"

namespace sort_benchmark {
namespace {

template <class Tag, class Key>
Contender<Key> contender(const std::string& name, const Arrays<Key>& arrays, tally::Options options = {}) {
  const auto workspace = std::make_shared<tally::Workspace>(Exec{});
  options.workspace = workspace.get();
  const auto sort = [=] {
    if (arrays.offsets.size() > 0) {
      tally::sort_segments(Exec{}, arrays.offsets, arrays.keys, Tag{}, options);
    } else if (arrays.payload.size() > 0) {
      tally::sort(Exec{}, arrays.keys, arrays.payload, Tag{}, options);
    } else {
      tally::sort(Exec{}, arrays.keys, Tag{}, options);
    }
    return arrays;
  };
  return {name, sort, [=] { return workspace->bytes(); }};
}

}  // namespace

template <class Key>
Contender<Key> tally_contender(const std::string& strategy, const Arrays<Key>& arrays) {
  if (strategy == tally::Bitonic::name) return contender<tally::Bitonic>(strategy, arrays);
  if (strategy == tally::Partition::name) return contender<tally::Partition>(strategy, arrays);
  if (strategy == tally::Radix::name) return contender<tally::Radix>(strategy, arrays);
  if (strategy == "uncapped") return contender<tally::Auto>(strategy, arrays, {.max_bytes = SIZE_MAX});
  return contender<tally::Auto>(strategy, arrays, {.stable = strategy == "stable"});
}

template Contender<std::uint32_t> tally_contender(const std::string&, const Arrays<std::uint32_t>&);
template Contender<std::uint64_t> tally_contender(const std::string&, const Arrays<std::uint64_t>&);
template Contender<tally::half> tally_contender(const std::string&, const Arrays<tally::half>&);
template Contender<float> tally_contender(const std::string&, const Arrays<float>&);
template Contender<double> tally_contender(const std::string&, const Arrays<double>&);

std::function<void(const Particles&)> tally_particle_sort() {
  return [workspace = std::make_shared<tally::Workspace>(Exec{})](const Particles& particles) {
    const auto& [x, y, z, u, v, w, charge] = particles.arrays;
    tally::sort(Exec{}, particles.cells, tally::with(x, y, z, u, v, w, charge), tally::Auto{},
                {.workspace = workspace.get(), .stable = true});
  };
}

std::function<void(const Vector<double>&, const Vector<Size>&)> tally_argsort() {
  return
      [workspace = std::make_shared<tally::Workspace>(Exec{})](const Vector<double>& keys, const Vector<Size>& order) {
        tally::argsort(Exec{}, keys, order, {.workspace = workspace.get()});
      };
}

}  // namespace sort_benchmark
