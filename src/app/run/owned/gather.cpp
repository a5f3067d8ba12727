// An owned gather: the reverse of an exchange. Each rank owns a stretch of the table, and fetches the rows it names.
#include <cmath>

#include "app/run/owned/experiment.hpp"
#include "app/run/owned/indices.hpp"

namespace tally::app {
namespace {

class OwnedGather final : public Experiment {
 public:
  explicit OwnedGather(const Inputs& inputs)
      : inputs_(inputs),
        indices_(inputs),
        table_("values", inputs.type, indices_.bins, inputs.components),
        out_("output", inputs.type, indices_.stretch.rows(), inputs.components) {
    table_.upload(*inputs.gathering->table);
    out_.upload(*inputs.values);
    indices_.stretch.add_to(input_checksum_);
    out_.add_to(input_checksum_);
  }

  Measurement measure(const Settings& settings) override {
    Trial trial;
    trial.set_up = [&](const Options& options) { indices_.build(options); };
    trial.restore = [&] {
      with_summable(inputs_.type, [&]<class T>(T zero) {
        detail::fill("tally::driver::clear", Exec{}, out_.as<T>().data, out_.size(), zero);
      });
    };
    trial.call = [&](const Options&) {
      return with_summable(inputs_.type, [&]<class T>(T) {
        return reverse_exchange(*indices_.plan, Exec{}, true, table_.as<const T>(), out_.as<T>());
      });
    };
    trial.verify = [&](Measurement& verdict, const auto&) { verify(settings, verdict); };
    trial.fingerprint = [&] { return out_.fingerprint(); };
    Measurement result = run_trial(trial, settings);
    indices_.plan.reset();
    result.input_checksum = input_checksum_.hex();
    result.bytes_moved = exchanged_bytes(inputs_);
    return result;
  }

 private:
  void verify(const Settings& settings, Measurement& result) const {
    const Buffer output = out_.download(), expected(inputs_.type, out_.size());
    const Span got = output.span(), wanted = expected.span();
    fill_in_parallel(*inputs_.values, out_.rows().begin * inputs_.components, wanted);
    conclude(result, fault_in_copy(got, wanted), out_.rows().begin, got);
    result.error = result.status == Status::pass ? 0 : HUGE_VAL;
    if (settings.output && result.status == Status::pass) settings.output(got);
  }

  Inputs inputs_;
  OwnedIndices indices_;
  Stretch table_, out_;
  Checksum input_checksum_;
};

}  // namespace

std::unique_ptr<Experiment> prepare_owned_gather(const Inputs& inputs) { return std::make_unique<OwnedGather>(inputs); }

}  // namespace tally::app
