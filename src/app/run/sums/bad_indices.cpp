#include "app/run/sums/bad_indices.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace tally::app {

BadIndices::BadIndices(const Inputs& inputs) : rule_(inputs.out_of_range), count_(inputs.dropped) {
  const Size first = inputs.first_dropped, width = inputs.row_indices();
  first_ = width > 1 ? fmt::format("({}, element {})", first / width, first % width) : fmt::format("({})", first);
  if (rule_ == OutOfRange::count) counter_ = Vector<Size>("tally::driver::bad_indices", 1);
}

Options BadIndices::timed(Options options) const {
  options.count_bad_indices = counter_.data();
  options.check_indices = rule_ == OutOfRange::raise && count_ == 0;
  return options;
}

void BadIndices::verify(const Prepare& prepare, const SumViews& views, Options options, Measurement& result) const {
  if (rule_ <= OutOfRange::drop || result.status == Status::fail) return;
  options = timed(options);
  options.check_indices = rule_ == OutOfRange::raise;
  const auto call = [&] { prepare(views.operands(), options)(options); };
  const std::string fault = rule_ == OutOfRange::count ? fault_in_count(call) : fault_in_throw(call, views);
  if (!fault.empty()) {
    result.status = Status::fail;
    result.reason = fault;
  } else if (options.check_indices && count_ > 0 && result.reason.empty()) {
    result.reason = fmt::format("it threw at index {}; the rest is without the check", first_);
  }
}

std::string BadIndices::fault_in_count(const std::function<void()>& call) const {
  std::array<Size, 2> counts{};
  to_host(std::span<Size>(counts).first(1), counter_.data());
  call();
  to_host(std::span<Size>(counts).last(1), counter_.data());
  const Size added = counts[1] - counts[0];
  return added == count_ ? "" : fmt::format("it counted {} indices out of range, not {}", added, count_);
}

std::string BadIndices::fault_in_throw(const std::function<void()>& call, const SumViews& views) const {
  views.clear_output();
  const std::uint64_t untouched = views.output_fingerprint();
  try {
    call();
  } catch (const std::out_of_range& error) {
    if (count_ == 0 || std::string_view(error.what()).find(first_) == std::string_view::npos)
      return fmt::format("it named the wrong index: {}", error.what());
    return views.output_fingerprint() == untouched ? "" : "it changed the output before it threw";
  }
  return count_ == 0 ? "" : fmt::format("it did not throw at index {}", first_);
}

}  // namespace tally::app
