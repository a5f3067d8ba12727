#include "app/run/owned/experiment.hpp"

#include <fmt/core.h>

#include <cstring>

#include "app/run/owned/parts.hpp"
#include "app/run/sums/reference.hpp"
#include "app/run/world.hpp"

namespace tally::app {
namespace {

/// What the problem has that no owned run takes; empty where there is nothing.
std::string obstacle_to_owning(const Inputs& inputs) {
  if (inputs.kind == Kind::sort) return inputs.offsets ? "segments" : "";
  if (!is_summable(inputs.type)) return fmt::format("type: {}", name_of(inputs.type));
  if (inputs.output_type() != inputs.type && !is_arg(inputs.op)) return "output_type";
  if (inputs.op > Operation::max) return fmt::format("op: {}", name_of(inputs.op));
  if (inputs.particles) return "fused";
  if (inputs.gathering && inputs.kind == Kind::scatter) return "sources";
  if (inputs.out_of_range > OutOfRange::drop) return "out_of_range";
  return inputs.per_element ? "indices for each element" : "";
}

}  // namespace

std::unique_ptr<Experiment> prepare_owned(const Inputs& inputs) {
  if (const std::string obstacle = obstacle_to_owning(inputs); !obstacle.empty()) {
    return std::make_unique<Skipped>(fmt::format("'distribution: owned' cannot go with '{}'", obstacle));
  }
  if (inputs.kind == Kind::sort) return prepare_owned_sort(inputs);
  return inputs.kind == Kind::gather ? prepare_owned_gather(inputs) : prepare_owned_scatter(inputs);
}

Memory owned_memory(const Inputs& inputs) {
  if (!obstacle_to_owning(inputs).empty()) return {};
  const Size items = my_share(inputs.size, inputs.updates_per_element).size(), bins = my_share(inputs.bins).size();
  const Size row = inputs.components * bytes_of(inputs.type);
  Size views = items * (row + bytes_of(inputs.index_type)) + bins * row, host = 2 * items * row;
  if (inputs.kind == Kind::sort) views = host = items * (row + (inputs.payload ? bytes_of(Type::i64) : 0));
  if (inputs.kind == Kind::scatter) {
    host = 2 * bins * row + Reference::bytes(bins * inputs.components, inputs.size, inputs.components);
  }
  return runs_on_host ? Memory{0, views + host} : Memory{views, host};
}

void conclude(Measurement& result, const std::string& fault, Size first_row, Span output) {
  const bool alone = world::size() == 1;
  result.reason = parts::first_text(
      fault.empty() || alone ? fault : fmt::format("on rank {}, from row {} on: {}", world::rank(), first_row, fault));
  result.status = result.reason.empty() ? Status::pass : Status::fail;
  Checksum checksum;
  parts::add_to(checksum, std::ssize(output.bytes()), [&](Size first, std::span<std::byte> piece) {
    std::memcpy(piece.data(), output.data + first, piece.size());
  });
  result.checksum = checksum.hex();
}

}  // namespace tally::app
