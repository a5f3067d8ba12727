#include "app/run/sort/experiment.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "app/run/checksum.hpp"
#include "app/run/device.hpp"
#include "app/run/sort/verify.hpp"
#include "app/run/trial.hpp"
#include "runtime/mix.hpp"
#include "runtime/sorts.hpp"
#include "tally/core/context.hpp"

namespace tally::app {
namespace {

/// Keys up to this size are restored from a copy on the device; more are generated again, piece by piece.
constexpr Size most_copied_bytes = Size{1} << 31;

Size key_bytes(const Inputs& inputs) { return inputs.size * bytes_of(inputs.type); }
Size copied_bytes(const Inputs& inputs) { return key_bytes(inputs) <= most_copied_bytes ? key_bytes(inputs) : 0; }
Size payload_bytes(const Inputs& inputs) { return inputs.payload ? inputs.size * bytes_of(Type::i64) : 0; }
Size offset_count(const Inputs& inputs) { return inputs.offsets ? inputs.offsets->size() : 0; }

void write_positions(std::int64_t* payload, Size count) {
  Kokkos::parallel_for(
      "tally::driver::positions", detail::Range<Exec>(Exec{}, 0, count), KOKKOS_LAMBDA(Size i) { payload[i] = i; });
}

class SortExperiment final : public Experiment {
 public:
  explicit SortExperiment(const Inputs& inputs)
      : inputs_(inputs),
        bounds_(read_bounds(inputs)),
        keys_(allocate<std::byte>("keys", key_bytes(inputs))),
        original_(allocate<std::byte>("original_keys", copied_bytes(inputs))),
        payload_(allocate<std::int64_t>("payload", inputs.payload ? inputs.size : 0)),
        offsets_(allocate<std::int64_t>("offsets", std::ssize(bounds_))),
        piece_(inputs.type, std::min(inputs.size, piece_size)),
        input_(bounds_) {
    to_device<std::int64_t>(offsets_.data(), bounds_);
    generate();
    copy_bytes(original_.data(), keys_.data(), copied_bytes(inputs), true, true);
    write_positions(payload_.data(), payload_.size());
    input_checksum_ = summarise(input_);
  }

  Measurement measure(const Settings& settings) override {
    const SortStrategy& strategy = sort_strategy(inputs_.type, settings.strategy);
    Measurement measurement;
    measurement.reason = reason_to_skip(strategy, settings);
    if (measurement.reason.empty()) {
      Trial trial;
      trial.baseline = strategy.is(SortStrategy::baseline);
      trial.restore = [&] { restore(); };
      trial.call = [&](Options options) {
        options.stable = inputs_.stable;
        options.descending = inputs_.descending;
        return strategy.call(arrays(), options);
      };
      trial.verify = [&](Measurement& result, const auto&) { verify(strategy, settings, result); };
      trial.fingerprint = [&] {
        return mix(fingerprint(keys_.data(), key_bytes(inputs_))) +
               fingerprint(payload_.data(), payload_bytes(inputs_));
      };
      measurement = run_trial(trial, settings);
    }
    measurement.input_checksum = input_checksum_;
    measurement.bytes_moved =
        2 * (key_bytes(inputs_) + payload_bytes(inputs_)) + offset_count(inputs_) * bytes_of(Type::i64);
    return measurement;
  }

 private:
  static std::vector<std::int64_t> read_bounds(const Inputs& inputs) {
    if (!inputs.offsets) return {0, inputs.size};
    std::vector<std::int64_t> bounds(inputs.offsets->size());
    fill_in_parallel(*inputs.offsets, 0, std::span(bounds));
    if (bounds.empty()) bounds.push_back(0);  // no segments, as with one offset
    return bounds;
  }

  [[nodiscard]] SortArrays arrays() const {
    return {inputs_.type,
            keys_.data(),
            inputs_.size,
            inputs_.payload ? payload_.data() : nullptr,
            inputs_.offsets ? offsets_.data() : nullptr,
            std::ssize(bounds_)};
  }

  [[nodiscard]] std::string reason_to_skip(const SortStrategy& strategy, const Settings& settings) const {
    if (strategy.is(SortStrategy::baseline) && input_.has_nan_or_minus_zero()) {
      return "the keys hold NaN or -0, for which Kokkos::sort has its own rules";
    }
    if (strategy.is(SortStrategy::quadratic) && !settings.named) {
      // Segments that cost as much as one array of this length.
      double squares = 0;
      for (std::size_t i = 1; i < bounds_.size(); ++i) squares += std::pow(bounds_[i] - bounds_[i - 1], 2);
      if (std::sqrt(squares) > longest_quadratic()) return "quadratic: it would take minutes; name it to run it anyway";
    }
    return {};
  }

  [[nodiscard]] Span keys() const { return {inputs_.type, keys_.data(), inputs_.size}; }

  void generate() {
    upload(keys(), [&](Size first, Span piece) { fill_in_parallel(*inputs_.values, first, piece); });
  }

  void restore() {
    if (copied_bytes(inputs_) > 0) {
      copy_bytes(keys_.data(), original_.data(), key_bytes(inputs_), true, true);
    } else {
      generate();
    }
    write_positions(payload_.data(), payload_.size());
  }

  /// Adds the device's arrays to the summary, and returns the keys' checksum.
  std::string summarise(SortSummary& summary) const {
    Checksum checksum;
    std::vector<std::int64_t> payload;
    for (Size first = 0; first < inputs_.size; first += piece_size) {
      const Size count = std::min(piece_size, inputs_.size - first);
      to_host(piece_.first(count).bytes(), keys_.data() + first * bytes_of(inputs_.type));
      if (inputs_.payload) {
        payload.resize(count);
        to_host(std::span(payload), payload_.data() + first);
      }
      summary.add(piece_.first(count), payload);
      checksum.add(piece_.first(count).bytes());
    }
    return checksum.hex();
  }

  [[nodiscard]] std::string describe_race(const std::string& fault, const SortSummary& output) const {
    if (fault.empty()) return "no key was lost or repeated this time";
    const Buffer before(inputs_.type, inputs_.size), after = download(keys());
    fill_in_parallel(*inputs_.values, 0, before.span());
    const RaceDamage damage = race_damage(before.span(), after.span());
    return std::to_string(damage.lost) + " keys lost, " + std::to_string(damage.repeated) + " repeated, " +
           std::to_string(output.descents()) + " out of order";
  }

  void verify(const SortStrategy& strategy, const Settings& settings, Measurement& result) const {
    SortSummary output(bounds_, {inputs_.stable, inputs_.descending});
    result.checksum = summarise(output);
    result.reason = output.fault(input_);
    result.status = result.reason.empty() ? Status::pass : Status::fail;
    if (strategy.is(SortStrategy::unsafe)) {
      result.status = Status::racy;
      result.reason = describe_race(result.reason, output);
    }
    if (strategy.is(SortStrategy::baseline) && !inputs_.offsets && !runs_on_host) {
      // Kokkos does not see what Thrust allocates.
      result.workspace_bytes = key_bytes(inputs_) + payload_bytes(inputs_);
    }
    if (result.status == Status::fail) return;
    if (settings.output) settings.output(download(keys()).span());
    if (settings.payload_output && inputs_.payload)
      settings.payload_output(download({Type::i64, payload_.data(), inputs_.size}).span());
  }

  Inputs inputs_;
  std::vector<std::int64_t> bounds_;  ///< the offsets, or those of one segment of all the keys
  Vector<std::byte> keys_, original_;
  Vector<std::int64_t> payload_, offsets_;
  Buffer piece_;
  SortSummary input_;
  std::string input_checksum_;
};

}  // namespace

Size longest_quadratic() { return runs_on_host ? Size{1} << 18 : Size{1} << 25; }

Catalog sort_catalog() {
  Catalog catalog;
  for (const SortStrategy& row : sort_strategies(Type::f64)) {
    catalog.push_back({.kind = Kind::sort,
                       .name = std::string(row.name),
                       .tag = std::string(row.tag),
                       .summary = std::string(row.summary),
                       .safe = !row.is(SortStrategy::unsafe),
                       .reproducible = row.is(SortStrategy::reproducible)});
  }
  return catalog;
}

std::unique_ptr<Experiment> prepare_sort(const Inputs& inputs) { return std::make_unique<SortExperiment>(inputs); }

Memory sort_memory(const Inputs& inputs) {
  const Size offsets = offset_count(inputs) * bytes_of(Type::i64);
  const Size views = key_bytes(inputs) + copied_bytes(inputs) + payload_bytes(inputs) + offsets;
  const Size piece = std::min(inputs.size, piece_size) * (bytes_of(inputs.type) + (inputs.payload ? 8 : 0));
  return runs_on_host ? Memory{0, views + offsets + piece} : Memory{views, offsets + piece};
}

}  // namespace tally::app
