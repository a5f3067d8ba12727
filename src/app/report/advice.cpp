#include "app/report/advice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/common/text.hpp"
#include "app/data/columns.hpp"
#include "app/data/profile.hpp"
#include "app/data/stored.hpp"
#include "app/report/align.hpp"
#include "app/report/calls.hpp"

namespace tally::app {
namespace {

std::string place_in(Size bytes, const Caches& caches) {
  if (bytes <= caches.nearest) return fmt::format("fits the nearest cache ({})", byte_text(caches.nearest));
  if (bytes > caches.last) return fmt::format("is larger than the last-level cache ({})", byte_text(caches.last));
  return fmt::format("fits the last-level cache ({}) but not the nearest ({})", byte_text(caches.last),
                     byte_text(caches.nearest));
}

std::string row_summary(const Inputs& inputs) {
  constexpr Size wide_load = 16;
  const Size bytes = inputs.components * bytes_of(inputs.type);
  std::string text;
  if (inputs.components > 1) {
    text = fmt::format("  a row is {} components, or {}{}\n", inputs.components, byte_text(bytes),
                       bytes % wide_load == 0 ? "" : "; a GPU's widest loads need a multiple of 16 B");
  }
  if (!inputs.gathering || inputs.gathering->rows == 0) return text;
  return text + fmt::format("  {} rows are read through indices, {:.3g} times each on average\n",
                            inputs.gathering->rows,
                            static_cast<double>(inputs.size) / static_cast<double>(inputs.gathering->rows));
}

std::string index_summary(const Inputs& inputs, const Caches& caches) {
  const IndexProfile profile = profile_indices(*inputs.indices);
  if (profile.examined == 0) return "  there are no updates\n";
  const bool sampled = profile.examined < inputs.indices->size() - inputs.dropped;
  std::string text = fmt::format(
      "  {}{} updates reach {} of the {} bins; the hottest bin takes {:.3g}% of them\n"
      "  runs of equal neighbours are {:.2f} long on average, and {} at most\n",
      sampled ? "in a sample, " : "", profile.examined, profile.distinct, inputs.bins, 100 * profile.hottest_share,
      profile.mean_run, profile.longest_run);
  if (inputs.components == 1 || inputs.per_element) return text;
  if (!sampled && profile.distinct < inputs.bins) {
    const Size bytes = profile.distinct * inputs.components * bytes_of(inputs.output_type());
    text +=
        fmt::format("  the part of the output that they reach, {}, {}\n", byte_text(bytes), place_in(bytes, caches));
  }
  if (profile.ascending && profile.mean_run > 1) {
    text += fmt::format(
        "  the {}indices ascend: given their offsets, tally::segment_reduce ('kind: segment') needs no plan\n",
        sampled ? "sampled " : "");
  }
  return text;
}

std::string segment_summary(const Column& offsets, Kind kind) {
  Size longest = 0, empty = 0, previous = 0;
  scan_column<Size>(offsets, 0, offsets.size(), [&](Size position, std::span<Size> part) {
    for (const Size offset : part) {
      if (position++ > 0) {
        longest = std::max(longest, offset - previous);
        empty += offset == previous ? 1 : 0;
      }
      previous = offset;
    }
  });
  return fmt::format("  there are {} segments, the longest of {} {}{}\n", offsets.size() - 1, longest,
                     kind == Kind::sort ? "keys" : "rows", empty > 0 ? fmt::format("; {} are empty", empty) : "");
}

/// Whether the right answer is a single pattern of bits, which every strategy that passes then gives.
bool has_one_answer(const Inputs& inputs) {
  if (inputs.kind == Kind::sort) return !inputs.payload || inputs.stable;
  return !is_floating(inputs.output_type()) || inputs.op == Operation::min || inputs.op == Operation::max ||
         inputs.kind == Kind::gather;
}

class Adviser {
 public:
  Adviser(const Inputs& inputs, std::span<const Row> rows, int team_size)
      : inputs_(inputs),
        rows_(rows),
        team_size_(team_size),
        best_without_plan_(fastest(rows, [](const Row& row) { return !row.strategy->plan; })) {}

  /// The best of the eligible rows and, where that needs fixed indices, the best that does not.
  template <class Eligible>
  void recommend(const std::string& title, const Eligible& eligible) {
    const Row* best = fastest(rows_, eligible);
    add(title, best, eligible);
    if (!best || !best->strategy->plan) return;
    const auto planless = [&](const Row& row) { return eligible(row) && !row.strategy->plan; };
    add(title + " without a plan", fastest(rows_, planless), planless);
  }

  /// For a kernel that has side effects, and so cannot be one of tally's functors.
  void recommend_scatter_view() {
    const auto eligible = [](const Row& row) {
      return is_scatter_view(*row.strategy) || row.strategy->name == "scatter_view";
    };
    const Row* ours = fastest(rows_, [](const Row& row) { return is_scatter_view(*row.strategy); });
    if (!ours) return;
    const Row* kokkos = fastest(rows_, [](const Row& row) { return row.strategy->name == "scatter_view"; });
    const std::string beside =
        kokkos ? fmt::format(", where Kokkos's ScatterView takes {} ms", figure(kokkos->time->median)) : "";
    add("inside your own kernel" + beside, ours, eligible);
  }

  std::string text;

 private:
  static bool beats(const Row& row, const Row& rival) {
    constexpr double margin = 0.1;  // for what all rounds of one run have in common, such as their memory layout
    return rival.range.clearly_above(row.range, margin);
  }

  template <class Eligible>
  void add(const std::string& title, const Row* row, const Eligible& eligible) {
    if (!row) {
      text += fmt::format("  {}: none of these strategies\n", title);
      return;
    }
    text += fmt::format("  {}: {}, {} ms, {} of extra memory", title, row->strategy->name, figure(row->time->median),
                        byte_text(row->measured.workspace_bytes));
    if (row->strategy->plan && best_without_plan_ && beats(*row, *best_without_plan_)) {
      if (const auto calls = pay_off(*row, *best_without_plan_))
        text += fmt::format("; pays off after {} applications", *calls);
    }
    Names ties;
    for (const Row& rival : rows_) {
      if (&rival != row && rival.measured.status == Status::pass && rival.time && eligible(rival) &&
          !beats(*row, rival) && !beats(rival, *row))
        ties.push_back(rival.strategy->name);
    }
    if (!ties.empty()) text += "; unclear, since its lead is within the noise over " + join(ties);
    text += "\n      C++:    " + join(cpp_calls(inputs_, *row->strategy, team_size_), "\n              ") + "\n";
    if (const std::string python = python_call(inputs_, *row->strategy); !python.empty())
      text += "      Python: " + python + "\n";
  }

  const Inputs& inputs_;
  std::span<const Row> rows_;
  int team_size_;
  const Row* best_without_plan_;
};

}  // namespace

std::string data_summary(const Inputs& inputs, const Caches& caches) {
  std::string text;
  if (inputs.kind == Kind::scatter) text = index_summary(inputs, caches);
  if (inputs.offsets) text = segment_summary(*inputs.offsets, inputs.kind);
  if (inputs.indices) text = row_summary(inputs) + text;
  const bool of_input = inputs.kind == Kind::reduce || inputs.kind == Kind::sort;
  const Size bytes = of_input ? inputs.size * bytes_of(inputs.type)
                              : *element_count(inputs.output_shape()) * bytes_of(inputs.output_type());
  return text +
         fmt::format("  the {} of {} {}\n", of_input ? "input" : "output", byte_text(bytes), place_in(bytes, caches));
}

std::string advice(const Inputs& inputs, std::span<const Row> rows, int team_size) {
  Adviser adviser(inputs, rows, team_size);
  adviser.recommend("fastest", [](const Row&) { return true; });
  adviser.recommend("fastest reproducible", [&](const Row& row) {
    return row.measured.repeatable && (row.strategy->reproducible || has_one_answer(inputs));
  });
  adviser.recommend_scatter_view();
  return adviser.text;
}

}  // namespace tally::app
