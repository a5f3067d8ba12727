#include "app/run/sums/gather_experiment.hpp"

#include <fmt/core.h>

#include "app/run/trial.hpp"

namespace tally::app {

template <class T>
GatherExperiment<T>::GatherExperiment(const Inputs& inputs)
    : expected_(inputs.values), views_(inputs, Part(inputs)), input_checksum_(views_.input_checksum()) {}

template <class T>
Measurement GatherExperiment<T>::measure(const Settings& settings) {
  return measure(sum_strategy<T>(Kind::gather, settings.strategy), settings);
}

template <class T>
Measurement GatherExperiment<T>::measure(const SumStrategy<T>& strategy, const Settings& settings) {
  const Operands<T>& operands = views_.operands();
  Trial trial;
  trial.restore = [&] { views_.clear_output(); };
  trial.call = strategy.prepare(operands, {});
  trial.verify = [&](Measurement& verdict, const auto&) { verify(settings, verdict); };
  trial.fingerprint = [&] { return fingerprint(operands.out.data, static_cast<Size>(operands.out.bytes())); };
  Measurement result = run_trial(trial, settings);
  result.input_checksum = input_checksum_;
  result.bytes_moved = views_.bytes_moved();
  return result;
}

template <class T>
void GatherExperiment<T>::verify(const Settings& settings, Measurement& result) const {
  const Size size = expected_->size();
  std::vector<T> output(settings.output ? size : std::min(size, piece_size)), wanted(std::min(size, piece_size));
  Checksum checksum;
  for (Size first = 0; first < size; first += piece_size) {
    const auto got = std::span(output).subspan(settings.output ? first : 0, std::min(piece_size, size - first));
    to_host(got, views_.operands().out.data + first);
    fill_in_parallel(*expected_, first, std::span(wanted).first(got.size()));
    if (result.reason.empty() && std::memcmp(got.data(), wanted.data(), got.size_bytes()) != 0) {
      const auto bytes = std::as_bytes(got);
      const Size i = (std::ranges::mismatch(bytes, std::as_bytes(std::span(wanted))).in1 - bytes.begin()) / sizeof(T);
      result.reason = fmt::format("output {} is {}, not {}", first + i, got[i], wanted[i]);
    }
    unify_nans(got);
    checksum.add(got);
  }
  result.checksum = checksum.hex();
  result.status = result.reason.empty() ? Status::pass : Status::fail;
  result.error = result.reason.empty() ? 0 : HUGE_VAL;
  if (settings.output && result.status == Status::pass) settings.output(std::span(output));
}

template class GatherExperiment<float>;
template class GatherExperiment<double>;
template class GatherExperiment<std::int32_t>;
template class GatherExperiment<std::int64_t>;

std::unique_ptr<Experiment> prepare_gather(const Inputs& inputs) {
  return with_summable(inputs.type, [&]<class T>(T) -> std::unique_ptr<Experiment> {
    return std::make_unique<GatherExperiment<T>>(inputs);
  });
}

}  // namespace tally::app
