// An owned scatter. A rank makes the terms that reach its bins again from their source, so its reference depends on
// none of the exchange's lists or messages.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "app/data/columns.hpp"
#include "app/run/owned/experiment.hpp"
#include "app/run/owned/indices.hpp"
#include "app/run/owned/parts.hpp"
#include "app/run/sums/experiment.hpp"
#include "app/run/sums/reference.hpp"

namespace tally::app {
namespace {

/// For each rank, the shortest stretch of its updates that holds all that name this rank's bins.
std::vector<Interval> updates_that_reach_me(const Inputs& inputs, Interval mine) {
  const int ranks = world::size();
  std::vector<Size> starts(ranks + 1, inputs.bins), begins(ranks), ends(ranks);
  for (int rank = 0; rank < ranks; ++rank) starts[rank] = detail::share(inputs.bins, rank, ranks).begin;
  Size owner = 0;
  scan_column<Size>(*inputs.indices, mine.begin, mine.size(), [&](Size update, std::span<Size> bins) {
    for (const Size bin : bins) {
      ++update;
      if (bin < 0) continue;
      if (bin < starts[owner] || bin >= starts[owner + 1]) {
        owner = std::ranges::upper_bound(starts, bin) - starts.begin() - 1;
      }
      if (ends[owner] == 0) begins[owner] = update - 1;
      ends[owner] = update;
    }
  });
  begins = parts::all_to_all(begins);
  ends = parts::all_to_all(ends);
  std::vector<Interval> stretches(ranks);
  for (int rank = 0; rank < ranks; ++rank) stretches[rank] = {begins[rank], ends[rank]};
  return stretches;
}

Reference reference_for(const Inputs& inputs, const std::vector<Interval>& stretches, Interval bins) {
  // Calls visit(first update, its place among the rows asked for, count) for each run of them.
  const auto for_rows = [&](Size first, Size count, const std::function<void(Size, Size, Size)>& visit) {
    Size done = 0;
    for (const Interval stretch : stretches) {
      const Size skipped = std::min(first, stretch.size()), taken = std::min(count - done, stretch.size() - skipped);
      if (taken > 0) visit(stretch.begin + skipped, done, taken);
      first -= skipped;
      done += taken;
    }
  };
  const int width = inputs.components;
  TermReader terms{.type = inputs.type, .rows = 0, .places = {}, .values = {}, .width = width};
  for (const Interval stretch : stretches) terms.rows += stretch.size();
  terms.places = [&](Size first, std::span<Size> places) {
    for_rows(first, std::ssize(places), [&](Size update, Size at, Size count) {
      fill_in_parallel(*inputs.indices, update, places.subspan(at, count));
    });
    for (Size& place : places) place = place >= bins.begin && place < bins.end ? place - bins.begin : -1;
  };
  terms.values = [&](Size first, Span values) {
    for_rows(first / width, values.size / width, [&](Size update, Size at, Size count) {
      fill_in_parallel(*inputs.values, update * width, values.subspan(at * width, count * width));
    });
  };
  terms.origins = [&](Size first, std::span<Size> origins) {
    for_rows(first, std::ssize(origins),
             [&](Size update, Size at, Size count) { std::iota(&origins[at], &origins[at] + count, update); });
  };
  std::optional<Reference> reference;
  world::apart([&] { reference.emplace(inputs.op, inputs.type, bins.size() * width, terms); });
  return std::move(*reference);
}

class OwnedScatter final : public Experiment {
 public:
  explicit OwnedScatter(const Inputs& inputs)
      : inputs_(inputs),
        indices_(inputs),
        reference_(reference_for(inputs, updates_that_reach_me(inputs, indices_.stretch.rows()), indices_.bins)),
        values_("values", inputs.type, indices_.stretch.rows(), inputs.components),
        out_("output", inputs.type, indices_.bins, inputs.components) {
    values_.upload(*inputs.values);
    indices_.stretch.add_to(input_checksum_);
    values_.add_to(input_checksum_);
  }

  Measurement measure(const Settings& settings) override {
    const bool exact = settings.strategy == Exact::name;
    Measurement result;
    result.reason = "an owned scatter runs under auto and exact";
    if (exact || settings.strategy == Auto::name) {
      Trial trial;
      trial.set_up = [&](const Options& options) { indices_.build(options); };
      trial.restore = [&] { clear_output(); };
      trial.call = [&](const Options&) {
        return with_summable(inputs_.type, [&]<class T>(T) {
          return apply_exchange(*indices_.plan, Exec{}, inputs_.op, exact, values_.as<const T>(), out_.as<T>());
        });
      };
      trial.verify = [&](Measurement& verdict, const auto& again) { verify(exact, settings, verdict, again); };
      trial.fingerprint = [&] { return out_.fingerprint(); };
      result = run_trial(trial, settings);
      indices_.plan.reset();
    }
    Size overflows[] = {reference_.overflows()};
    world::add_up(overflows);
    result.warning = overflow_warning(overflows[0], inputs_.type, inputs_.op);
    result.input_checksum = input_checksum_.hex();
    result.bytes_moved = exchanged_bytes(inputs_);
    return result;
  }

 private:
  void clear_output() const {
    with_summable(inputs_.type, [&]<class T>(T identity) {
      Reference::write_identity(inputs_.op, std::span(&identity, 1));
      detail::fill("tally::driver::clear", Exec{}, out_.as<T>().data, out_.size(), identity);
    });
  }

  /// The first difference on zeros and ones.
  [[nodiscard]] std::string probe(const Settings& settings, const std::function<Report()>& call) const {
    Reference::Losses losses;
    const int rounds = reference_.probe_rounds();  // the same on all ranks, since the terms have origins
    for (int round = 0; round < rounds; ++round) {
      if (settings.progress) settings.progress(fmt::format("zeros and ones, round {} of {}", round + 1, rounds));
      values_.upload(*column_of<std::int32_t>(inputs_.values->size(), Probe{round, rounds}));
      clear_output();
      call();
      reference_.check_round(round, out_.download().span(), losses);
    }
    if (rounds > 0) values_.upload(*inputs_.values);
    return losses.first_difference.empty() ? "" : "on zeros and ones, " + losses.first_difference;
  }

  void verify(bool exact, const Settings& settings, Measurement& result, const std::function<Report()>& call) const {
    const Buffer output = out_.download();
    const bool has_one_answer = exact || !reference_.rounds();
    const std::string difference = has_one_answer ? reference_.first_difference(output.span()) : "";
    unify_nans(output.span());
    const double error = reference_.error(output.span(), !runs_on_host);
    result.error = std::bit_cast<double>(world::largest(std::bit_cast<Size>(error)));  // no error is negative
    std::string fault = probe(settings, call);
    if (fault.empty()) fault = difference;
    if (fault.empty() && !has_one_answer) {
      const double tolerance = settings.tolerance.value_or(usual_tolerance(inputs_.type));
      if (error > tolerance) fault = fmt::format("the error is above the tolerance of {:.2g}", tolerance);
    }
    conclude(result, fault, indices_.bins.begin, output.span());
    if (settings.output && result.status == Status::pass) settings.output(output.span());
  }

  Inputs inputs_;
  OwnedIndices indices_;
  Reference reference_;
  Stretch values_, out_;
  Checksum input_checksum_;
};

}  // namespace

std::unique_ptr<Experiment> prepare_owned_scatter(const Inputs& inputs) {
  return std::make_unique<OwnedScatter>(inputs);
}

}  // namespace tally::app
