// An exact exchange. The ranks agree on the digit planes (exact/digits.hpp), and sum their updates as integers. Ghosts
// travel as those integers, and the owner rounds once, so no partition and no number of ranks changes a bit.
// Extra memory: 8 bytes for each plane of each owned bin, ghost and shared bin.
#pragma once

#include <any>
#include <optional>
#include <utility>

#include "tally/core/for_each.hpp"
#include "tally/distributed/combine.hpp"
#include "tally/distributed/host/window.hpp"

namespace tally::detail {

/// The range of all ranks' terms.
template <class Exec, class T>
ExponentRange<T> global_exponents(const ExchangeStep<Exec>& step, const Array<const T>& values) {
  ExponentRange<T> range;
  step.agree([&] {
    step.check();
    Context<Exec> context = step.context;
    context.workspace = &step.state.local;
    range = find_exponents(context, ArraySource<std::int32_t, T>{{nullptr, values.rows}, values});
  });
  agree(*step.lists.network, range, 0);
  range.terms = step.lists.terms;
  return range;
}

/// The words of one host thread: for each slot and column, a word for each plane.
template <class Exec>
class SlotWords {
 public:
  SlotWords(ExchangeStep<Exec> step, int columns, int planes) : step_(step), width_(columns * planes) {
    const ExchangeLists& lists = step.lists;
    const Size clear = std::exchange(step.state.clear_words, 0), owned = lists.owned.size() * width_;
    const Size count = owned + (lists.ghosts() + 1) * width_;
    step_.agree([&] {
      step_.check();
      words_ = step_.context.template take<Size>(count);
      received_ = step_.prepare_messages(words_ + owned + width_, width_);
    });
    const Size first = clear == count ? owned : 0;
    fill("tally::exchange::clear", step.context.exec, words_ + first, count - first, Size{0});
    count_ = count;
  }

  [[nodiscard]] Size* data() const { return words_; }

  void add_received() const {
    const std::uint32_t* const slots = narrow_slots(step_.lists.shared);
    const auto add = [&, words = words_, received = received_](auto width) {
      for (Size i = 0; i < received.rows; ++i) {
        Size* __restrict const sum = words + slots[i] * Size{width};
        backend::prefetch(words + slots[i + slot_lookahead] * Size{width});
        prefetch_stream(received.data + i * width);
        for (int w = 0; w < width; ++w) update<Sum>(sum[w], received.data[i * width + w]);
      }
    };
    width_ == 2 ? add(std::integral_constant<int, 2>{}) : add(width_);
  }

  /// Says that the words of the owned bins are zero again, which spares the next call a pass.
  void mark_clear() const { step_.state.clear_words = count_; }

 private:
  ExchangeStep<Exec> step_;
  int width_;
  Size count_ = 0;
  Size* words_ = nullptr;
  Array<const Size> received_;
};

/// Returns false, with the output untouched, where the window is a guess and some rank has a term outside it.
template <class Exec, class T>
bool sum_in_window(const ExchangeStep<Exec>& step, const Window<T>& window, bool guessed, const Array<const T>& values,
                   const Array<T>& out) {
  const ExchangeLists& lists = step.lists;
  const SlotWords<Exec> words(step, out.columns, Window<T>::planes);
  Size misfit = 0;
  const auto add = [&](Interval stretch, bool) {
    if (misfit != 0) return;
    if (!window.add(narrow_slots(lists.slots), values, stretch, lists.schedule.scattered, words.data()))
      misfit = guessed;
  };
  walk_schedule(step, add, [] {});
  if (guessed) lists.network->merge(&misfit, 1, Ranks::Merge::max_64);
  if (misfit != 0) return false;
  run_tasks("tally::exchange::round", step.context.exec, 1, [&](int) {
    words.add_received();
    window.round(words.data(), out);
  });
  words.mark_clear();
  return true;
}

/// For one host thread, and terms that no window holds.
template <class Exec, class T>
void sum_in_many_planes(const ExchangeStep<Exec>& step, const Digits<T>& digits, const Array<const T>& values,
                        const Array<T>& out) {
  const int planes = digits.planes();
  const SlotWords<Exec> words(step, out.columns, planes);
  const auto words_of = [&](Size slot, int column) { return words.data() + (slot * out.columns + column) * planes; };
  const auto add = [&](Interval stretch, bool) {
    constexpr int block = 16;
    for (Size first = stretch.begin; first < stretch.end; first += block) {
      const std::uint32_t* const slots = narrow_slots(step.lists.slots) + first;
      const int count = static_cast<int>(std::min<Size>(block, stretch.end - first));
      for (int c = 0; c < out.columns; ++c) {
        T terms[block] = {};
        for (int j = 0; j < count; ++j) {
          terms[j] = values(first + j, c);
          backend::prefetch(words_of(slots[j + slot_lookahead], c));
        }
        digits.split(terms, SingleLane{}, [&](int plane, const Size* parts) {
          for (int j = 0; j < count; ++j) update<Sum>(words_of(slots[j], c)[plane], parts[j]);
        });
      }
    }
  };
  walk_schedule(step, add, [] {});
  run_tasks("tally::exchange::round", step.context.exec, 1, [&](int) {
    words.add_received();
    for (Size row = 0; row < out.rows; ++row) {
      for (int c = 0; c < out.columns; ++c) out(row, c) = digits.round(out(row, c), words_of(row, c), 1);
    }
  });
}

/// Puts each ghost's planes together, as they travel.
struct InterleavePlanes {
  const Size* planes;
  Size* rows;
  Size plane_words;
  int count;

  KOKKOS_FUNCTION void operator()(Size word) const {
    for (int p = 0; p < count; ++p) rows[word * count + p] = planes[p * plane_words + word];
  }
};

/// For any backend, by the tuned scatter.
template <class Exec, class T>
void sum_by_scatter(ExchangeStep<Exec> step, const Digits<T>& digits, const Array<const T>& values,
                    const Array<T>& out) {
  const ExchangeLists& lists = step.lists;
  const Exec& exec = step.context.exec;
  const int planes = digits.planes(), columns = out.columns;
  const auto sum_into = [&](Size* words, Size rows, const IndexList& slots, const Array<const T>& terms) {
    const DigitTarget<T> target{packed(words, rows, columns), 0, digits};
    fill("tally::exchange::clear", exec, words, target.span(), Size{0});
    if (target.span() == 0 || slots.count == 0) return;
    Context<Exec> context = step.context;
    context.cap = context.used + std::min(context.available(), default_cap(terms.bytes() + target.out.bytes()));
    slots.visit([&]<class Index>(const Array<const Index>& indices) {
      scatter_best(context, ArraySource<Index, T>{indices, terms}, target);
    });
  };
  Size* own = nullptr;
  Array<const Size> received;
  step.agree([&] {
    const Size plane_words = lists.ghosts() * columns;
    own = step.context.template take<Size>(out.size() * planes);
    Size* const ghosts = step.context.template take<Size>(plane_words * planes);
    Size* const outgoing = step.context.template take<Size>(plane_words * planes);
    received = step.prepare_messages(outgoing, columns * planes);
    sum_into(ghosts, lists.ghosts(), lists.ghost_numbers,
             as_input(packed_rows(step.context, lists.ghost_updates, values)));
    for_each_index("tally::exchange::interleave", exec, plane_words,
                   InterleavePlanes{ghosts, outgoing, plane_words, planes});
  });
  step.agree([&] {  // a local scatter may allocate
    step.state.messenger.overlap(exec, [&] { sum_into(own, out.rows, lists.slots, values); });
    for (int p = 0; p < planes && received.rows > 0; ++p) {
      const Array<const Size> plane{received.data + p, received.rows, received.row_stride, columns, planes};
      step.template scatter_locally<Sum>(lists.shared, plane, packed(own + p * out.size(), out.rows, columns));
    }
  });
  if (out.size() > 0) round_planes(exec, digits, own, out);
}

template <class Exec, class T>
void sum_exactly_at_owners(const ExchangeStep<Exec>& step, const Array<const T>& values, const Array<T>& out) {
  if constexpr (on_host<Exec>) {
    if (step.lists.sequential) {
      std::any& kept = step.state.window;
      const auto* const last = std::any_cast<Window<T>>(&kept);
      if (last && sum_in_window(step, *last, true, values, out)) return;
      const ExponentRange<T> range = global_exponents(step, values);
      const std::optional<Window<T>> window = Window<T>::around(range);
      kept.reset();
      if (!window) return sum_in_many_planes(step, Digits<T>(range), values, out);
      sum_in_window(step, kept.emplace<Window<T>>(*window), false, values, out);
      return;
    }
  }
  sum_by_scatter(step, Digits<T>(global_exponents(step, values)), values, out);
}

}  // namespace tally::detail
