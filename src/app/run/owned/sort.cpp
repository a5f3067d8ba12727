// An owned sort, which is global. Each rank checks the order of its keys from the last one of the rank before, and the
// hashes of all ranks together show whether any key was lost or parted from its payload.
#include <array>
#include <cstring>

#include "app/data/columns.hpp"
#include "app/run/owned/experiment.hpp"
#include "app/run/owned/parts.hpp"
#include "app/run/sort/verify.hpp"
#include "app/run/world.hpp"
#include "runtime/global_sorts.hpp"
#include "runtime/mix.hpp"

namespace tally::app {
namespace {

class OwnedSort final : public Experiment {
 public:
  explicit OwnedSort(const Inputs& inputs)
      : inputs_(inputs),
        bounds_{0, inputs.size},
        keys_("keys", inputs.type, my_share(inputs.size)),
        payload_("payload", Type::i64, inputs.payload ? keys_.rows() : Interval{0, 0}) {
    restore();
    keys_.add_to(input_checksum_);
    input_hashes_ = all_hashes(keys_.download().span(), payload_.download().span());
  }

  Measurement measure(const Settings& settings) override {
    Measurement result;
    result.reason = "an owned sort runs under auto";
    if (settings.strategy == Auto::name) {
      Trial trial;
      trial.restore = [&] { restore(); };
      trial.call = [&](Options options) {
        options.stable = inputs_.stable;
        options.descending = inputs_.descending;
        const AnyRows arrays[] = {{keys_.data(), bytes_of(inputs_.type), keys_.size()},
                                  {payload_.data(), bytes_of(Type::i64), payload_.size()}};
        return runtime::global_sort(Exec{}, world::network(), inputs_.type, {arrays, inputs_.payload ? 2U : 1U},
                                    options);
      };
      trial.verify = [&](Measurement& verdict, const auto&) { verify(settings, verdict); };
      trial.fingerprint = [&] {
        const std::uint64_t of_keys = keys_.fingerprint();
        return mix(of_keys) + payload_.fingerprint();
      };
      result = run_trial(trial, settings);
    }
    result.input_checksum = input_checksum_.hex();
    result.bytes_moved = 2 * inputs_.size * (bytes_of(inputs_.type) + (inputs_.payload ? bytes_of(Type::i64) : 0));
    return result;
  }

 private:
  void restore() const {
    keys_.upload(*inputs_.values);
    payload_.upload(*column_of<Size>(inputs_.size, [](Size position) { return position; }));
  }

  [[nodiscard]] std::array<Size, 2> all_hashes(Span keys, Span payload) const {
    SortSummary summary(bounds_);
    summary.add(keys, payload.as<std::int64_t>());
    std::array<Size, 2> hashes = summary.hashes();
    world::add_up(hashes);
    return hashes;
  }

  /// The last element of the rank before. Where that rank has none, neither has this one.
  static Size last_before(Span mine) {
    Size last = 0;
    if (mine.size > 0) std::memcpy(&last, mine.subspan(mine.size - 1, 1).data, bytes_of(mine.type));
    return parts::all_to_all(std::vector(world::size(), last))[std::max(world::rank() - 1, 0)];
  }

  void verify(const Settings& settings, Measurement& result) const {
    const Buffer keys = keys_.download(), payload = payload_.download();
    Size key = last_before(keys.span());
    const Size position = last_before(payload.span());
    const bool follows = world::rank() > 0 && keys_.size() > 0;
    SortSummary order(bounds_, {inputs_.stable, inputs_.descending});
    if (follows) order.add({inputs_.type, &key, 1}, {&position, inputs_.payload ? 1U : 0U});
    order.add(keys.span(), payload.span().as<std::int64_t>());
    conclude(result, order.fault(order), keys_.rows().begin - (follows ? 1 : 0), keys.span());

    if (const auto hashes = all_hashes(keys.span(), payload.span()); hashes != input_hashes_) {
      result.status = Status::fail;
      result.reason =
          hashes[0] != input_hashes_[0] ? "keys were lost or repeated" : "payloads were parted from their keys";
    }
    if (result.status == Status::fail) return;
    if (settings.output) settings.output(keys.span());
    if (settings.payload_output && inputs_.payload) settings.payload_output(payload.span());
  }

  Inputs inputs_;
  std::array<std::int64_t, 2> bounds_;
  Stretch keys_, payload_;
  Checksum input_checksum_;
  std::array<Size, 2> input_hashes_ = {};
};

}  // namespace

std::unique_ptr<Experiment> prepare_owned_sort(const Inputs& inputs) { return std::make_unique<OwnedSort>(inputs); }

}  // namespace tally::app
