#include "app/cli/shared_output.hpp"

#include <numeric>
#include <optional>
#include <stdexcept>

#include "app/data/writers.hpp"
#include "app/run/owned/parts.hpp"
#include "app/run/world.hpp"

namespace tally::app {
namespace {

Size on_lower_ranks(Size mine) {
  const std::vector<Size> all = parts::all_to_all(std::vector(world::size(), mine));
  return std::accumulate(all.begin(), all.begin() + world::rank(), Size{0});
}

}  // namespace

void write_shared_output(const Path& path, Span mine, const Inputs& inputs) {
  std::string failure;
  const auto step = [&](bool takes_part, const std::function<void()>& work) {
    try {
      if (takes_part && failure.empty()) work();
    } catch (const std::exception& error) {
      failure = world::rank() == 0 ? error.what() : fmt::format("rank {}: {}", world::rank(), error.what());
    }
    failure = parts::first_text(failure);
  };
  const bool leads = world::rank() == 0;
  const Size first = on_lower_ranks(mine.size);
  std::string bytes;
  std::optional<SharedDraft> draft;
  step(true, [&] {
    bytes = array_part(path, mine, first, leads, inputs.output_shape(), inputs.labels.get());
    if (leads) draft.emplace(path);
  });
  const std::string name = parts::first_text(draft ? draft->name() : "");
  const Size offset = on_lower_ranks(std::ssize(bytes));
  step(true, [&] { SharedDraft::write(path, name, offset, bytes); });
  step(leads, [&] { draft->finish(); });
  if (leads && !failure.empty()) throw std::runtime_error(failure);
}

}  // namespace tally::app
