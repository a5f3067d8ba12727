// A stable least-significant-digit radix sort in one sweep for each digit (Onesweep, after Adinets and Merrill).
//
// A first kernel (radix_histogram.hpp) counts all digits. Each step then splits the keys by one byte. A team draws a
// tile, counts its digits, puts it in digit order in scratch and writes each digit's run to its place. It learns those
// places by a chained scan with decoupled look-back: it publishes its counts at once, and adds up those of earlier
// tiles until it meets one that has published its running total.
//
// Unlike a vendor's sort, the steps read from device memory which bytes are in use. So they skip the others, and all of
// them for sorted keys, and the host never waits.
//
// Invariant: tiles are drawn in order, and a team waits only for the counts of earlier tiles. The earliest unfinished
// tile therefore belongs to a running team that waits for nothing.
#pragma once

#include <algorithm>
#include <cstdint>

#include "tally/backend/memory.hpp"
#include "tally/backend/unroll.hpp"
#include "tally/core/fill.hpp"
#include "tally/core/teams.hpp"
#include "tally/primitives/gpu/warp_rank.hpp"
#include "tally/primitives/team.hpp"
#include "tally/sort/gpu/radix_histogram.hpp"

namespace tally::detail::sorting {

/// A tile's word for one digit: 0 until it is published, then the tile's count, and at last the place after its run.
struct TileStatus {
  static constexpr std::uint32_t first_total = 1 << 16;  // above any count
  static constexpr Size most_keys = (Size{1} << 32) - 2 * first_total;
  KOKKOS_FUNCTION static std::uint32_t count(std::uint32_t keys) { return keys + 1; }
  KOKKOS_FUNCTION static std::uint32_t total(std::uint32_t place) { return place + first_total; }
};

/// Where the first step reads the keys, and where the last writes them.
template <class Key>
struct RadixEnds {
  Alias<Key>* source;
  Alias<Key>* result;  ///< the source, or null where only the payload is wanted
  bool number;         ///< whether the payload starts as each key's position, whatever its array holds
};

template <class I>
struct RadixStepKernel {
  using Key = typename I::Key;
  /// A payload doubles the runs that a tile writes, and short runs write slowly. So one team then takes all the
  /// registers of a multiprocessor, for a tile of over twice the size.
  static constexpr int threads = 512, teams_per_multiprocessor = I::has_payload ? 1 : 2;
  static constexpr int words = divide_up(sizeof(Key), 4) + (I::has_payload ? sizeof(typename I::Payload) / 4 : 0);
  /// As many items as stay in registers.
  static constexpr int per_thread = I::has_payload ? 80 / words : words == 1 ? 24 : 16;
  static constexpr int window = 8;       // earlier tiles whose status words are in flight together
  static constexpr int most_warps = 32;  // each has a KiB of counters
  Records<I> home, spare;                ///< contiguous; the payload ends at home
  RadixEnds<Key> ends;
  RadixState* state;
  std::uint32_t *status, *next_status;  ///< by tile and digit; a step clears those of the next
  int step;

  /// At the start of scratch. Each warp's counters follow, and then the tile.
  struct alignas(16) TempStorage {
    std::uint32_t counts[radix_digits];
    std::uint32_t bias[radix_digits];  ///< from a place in the tile to one in the output
    std::uint32_t warp_totals[most_warps];
    std::uint32_t tile;
    int byte;
  };

  static std::size_t scratch(int team_size, int warp_size) {
    return sizeof(TempStorage) + sizeof(std::uint32_t) * radix_digits * (team_size / warp_size) +
           Buffer<I>::bytes(team_size * per_thread);
  }

  template <TeamHandle Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    std::uint32_t bytes = 0;
    TALLY_UNROLL
    for (int byte = 0; byte < int{sizeof(Key)}; ++byte) bytes |= state->flags[byte] << byte;
    bytes *= state->flags[RadixState::most_bytes];
    const int splits = Kokkos::Experimental::popcount_builtin(bytes);
    // The steps alternate between the copies and end at home. One that only copies is added where a split would
    // otherwise write what it reads, and where there is no split to number the keys.
    const bool collides = ends.source == home.keys ? splits % 2 == 1 : splits == 1 && ends.result;
    const int steps = splits + (collides || (splits == 0 && ends.number) ? 1 : 0);
    if (step >= steps) return;
    const bool homeward = (steps - step) % 2 == 1;
    Move move{homeward ? spare : home, homeward ? home : spare, step == 0 && ends.number};
    if (step == 0) move.from.keys = ends.source;
    if (step + 1 == steps) move.to.keys = splits > 0 ? ends.result : nullptr;
    move.from.key_stride = move.from.payload_stride = move.to.key_stride = move.to.payload_stride = 1;
    if (step >= splits) return copy(team, move);
    // Between the first split and the last, the arrays hold codes.
    if (step > 0) move.from.order = {};
    if (step + 1 < splits) move.to.order = {};
    move.padding = move.from.order.decode(static_cast<Key>(~Key{0}));
    for (int earlier = 0; earlier < step; ++earlier) bytes &= bytes - 1;
    split(team, move, trailing_zeros(bytes));
  }

 private:
  struct Move {
    Records<I> from, to;
    bool number;
    Key padding = 0;  ///< what becomes the largest code
  };

  /// A thread's items lie a warp apart from `first` on. Those past the end get the largest code, so they sort last.
  template <int Step>
  KOKKOS_FORCEINLINE_FUNCTION static void load(const Move& move, Size first, I (&items)[per_thread]) {
    const Records<I> mine = move.from.from(first);
    const int left = static_cast<int>(Kokkos::clamp<Size>(move.from.size - first, 0, Step * per_thread));
    const auto load_where = [&](const auto& exists) {
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) items[i].key = exists(i) ? mine.keys[i * Step].bits : move.padding;
      if constexpr (I::has_payload) {
        TALLY_UNROLL
        for (int i = 0; i < per_thread; ++i) {
          items[i].payload = static_cast<std::uint32_t>(first) + i * Step;
          if (!move.number && exists(i)) items[i].payload = mine.payload[i * Step].bits;
        }
      }
    };
    if (left > (per_thread - 1) * Step) return load_where([](int) { return true; });
    load_where([&](int i) { return i * Step < left; });
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION static void copy(const Team& team, const Move& move) {
    constexpr int lanes = Team::warp_size;
    const Size tile = team.size() * per_thread, offset = (team.rank() - team.lane()) * per_thread + team.lane();
    for (Size first = team.league_rank() * tile + offset; first < move.from.size; first += team.league_size() * tile) {
      I items[per_thread];
      load<lanes>(move, first, items);
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) {
        if (first + i * lanes < move.from.size) store(move, first + i * lanes, items[i]);
      }
    }
  }

  template <class Index>
  KOKKOS_FORCEINLINE_FUNCTION static void store(const Move& move, Index place, const I& item) {
    if (!I::has_payload || move.to.keys) move.to.keys[place].bits = item.key;
    if constexpr (I::has_payload) move.to.payload[place].bits = item.payload;
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void split(const Team& team, const Move& move, int byte) const {
    constexpr int lanes = Team::warp_size;
    const int tile_size = team.size() * per_thread, offset = (team.rank() - team.lane()) * per_thread + team.lane();
    TempStorage& storage = *team.template scratch<TempStorage>();
    auto* const counters = team.template scratch<std::uint32_t>(sizeof(TempStorage));
    std::uint32_t* const my_counters = counters + team.rank() / lanes * radix_digits;
    const auto staged =
        Buffer<I>::at(reinterpret_cast<std::byte*>(counters + team.size() / lanes * radix_digits), tile_size);
    const auto draw = [&] {
      if (team.rank() == team.size() - 1) storage.tile = Kokkos::atomic_fetch_add(&state->tiles_drawn[step], 1U);
    };

    draw();
    if (team.rank() == 0) storage.byte = byte;
    team.barrier();
    std::uint32_t tile = storage.tile;
    I items[per_thread];
    load<lanes>(move, Size{tile} * tile_size + offset, items);
    while (Size{tile} * tile_size < move.from.size) {
      for (int d = team.lane(); d < radix_digits; d += lanes) my_counters[d] = 0;
      team.warp_barrier();
      if (step == 0) {
        move.from.order.with_kind([&](const KeyOrder<Key> order) {
          TALLY_UNROLL
          for (I& item : items) item.key = order.encode(item.key);
        });
      }
      TALLY_UNROLL
      for (const I& item : items) team.add(&my_counters[digit_of(item.key, byte)], 1U);
      team.barrier();
      scan_counters(team, storage, counters, tile, byte);
      team.barrier();
      const int reread = storage.byte;  // or the compiler keeps every item's digit from the count, and spills them
      TALLY_UNROLL
      for (const I& item : items) {
        staged.set(rank_in_warp<radix_bits>(team, digit_of(item.key, reread), my_counters), item);
      }
      draw();
      look_back(team, storage, tile);
      team.barrier();

      const int left = static_cast<int>(Kokkos::min<Size>(move.from.size - Size{tile} * tile_size, tile_size)) - offset;
      tile = storage.tile;
      load<lanes>(move, Size{tile} * tile_size + offset, items);  // in flight while this tile is written
      const auto write = [&](int i, const KeyOrder<Key> order) {
        const std::uint32_t place = offset + i * lanes;
        const I item = staged.get(place);
        store(move, storage.bias[digit_of(item.key, byte)] + place, {order.decode(item.key), item.payload});
      };
      if (left > (per_thread - 1) * lanes) {
        move.to.order.with_kind([&](const KeyOrder<Key> order) {
          TALLY_UNROLL
          for (int i = 0; i < per_thread; ++i) write(i, order);
        });
      } else {
        TALLY_NO_UNROLL
        for (int i = 0; i * lanes < left; ++i) write(i, move.to.order);
      }
    }
  }

  /// Publishes the tile's counts, and turns each warp's into its first places in the tile. The first tile takes its
  /// places in the output from the histogram.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void scan_counters(const Team& team, TempStorage& storage, std::uint32_t* counters,
                                                 std::uint32_t tile, int byte) const {
    const int warps = team.size() / Team::warp_size;
    std::uint32_t lower = 0, lower_in_all = 0;
    for (int first = 0; first < radix_digits; first += team.size()) {
      const int d = first + team.rank();
      const bool is_digit = d < radix_digits;
      const bool more = first + team.size() < radix_digits;
      std::uint32_t count = 0;
      if (is_digit) {
        for (int warp = 0; warp < warps; ++warp) count += counters[warp * radix_digits + d];
        if (tile > 0) publish(tile, d, TileStatus::count(count));
        next_status[Size{tile} * radix_digits + d] = 0;
      }
      std::uint32_t place = lower + team_exclusive_sum(team, count, storage.warp_totals);
      for (int warp = 0; more && warp < warps; ++warp) lower += storage.warp_totals[warp];
      if (is_digit) {
        storage.counts[d] = count;
        storage.bias[d] = 0U - place;
        for (int warp = 0; warp < warps; ++warp) {
          const std::uint32_t of_warp = counters[warp * radix_digits + d];
          counters[warp * radix_digits + d] = place;
          place += of_warp;
        }
      }
      if (tile == 0) {
        team.barrier();
        const std::uint32_t in_all = is_digit ? state->histograms[byte][d] : 0;
        place = lower_in_all + team_exclusive_sum(team, in_all, storage.warp_totals);
        for (int warp = 0; more && warp < warps; ++warp) lower_in_all += storage.warp_totals[warp];
        if (is_digit) {
          publish(0, d, TileStatus::total(place + count));
          storage.bias[d] += place;
        }
      }
      if (more) team.barrier();
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void publish(std::uint32_t tile, int digit, std::uint32_t word) const {
    backend::publish(&status[Size{tile} * radix_digits + digit], word);
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void look_back(const Team& team, TempStorage& storage, std::uint32_t tile) const {
    for (int d = team.rank(); d < radix_digits && tile > 0; d += team.size()) {
      std::uint32_t place = 0;
      for (int earlier = static_cast<int>(tile) - 1; earlier >= 0;) {
        std::uint32_t words[window];
        TALLY_UNROLL
        for (int k = 0; k < window; ++k)
          words[k] = team.load(&status[Size{Kokkos::max(earlier - k, 0)} * radix_digits + d]);
        TALLY_UNROLL
        for (const std::uint32_t word : words) {
          if (word == 0 || earlier < 0) break;
          const bool is_total = word >= TileStatus::first_total;
          place += word - (is_total ? TileStatus::total(0) : TileStatus::count(0));
          earlier = is_total ? -1 : earlier - 1;
        }
      }
      publish(tile, d, TileStatus::total(place + storage.counts[d]));
      storage.bias[d] += place;
    }
  }
};

template <class Exec, class I>
class Onesweep {
  using Key = typename I::Key;
  using Step = RadixStepKernel<I>;
  using Histogram = RadixHistogramKernel<Key>;

 public:
  Onesweep(const Context<Exec>& context, Size size)
      : exec_(context.exec), limits_(backend::limits(exec_)), size_(size) {
    // Smaller tiles spread a short array over more multiprocessors, but a team should have a thread for each digit.
    const bool is_short = size < Size{limits_.processors} * Step::threads * Step::per_thread;
    int most = std::min(Step::threads, Step::most_warps * limits_.warp_size);
    while (Step::scratch(most, limits_.warp_size) > limits_.scratch) most -= limits_.warp_size;
    // The tiles of a longer one shrink until the last wave of teams is as full as the others.
    const Size per_wave = Size{limits_.processors} * Step::teams_per_multiprocessor * Step::per_thread;
    const Size even = divide_up(size, per_wave * std::max<Size>(divide_up(size, per_wave * most), 1));
    team_size_ = team_size_for(context, limits_,
                               is_short ? radix_digits : static_cast<int>(std::max<Size>(even, radix_digits)), most);
    tiles_ = divide_up(size, team_size_ * Step::per_thread);
  }

  /// With the second copy.
  [[nodiscard]] Size bytes() const {
    Arena arena;
    carve(arena);
    return arena.used;
  }

  /// The arguments are those of RadixStepKernel.
  void sort(const Records<I>& home, RadixEnds<Key> ends, Arena arena) const {
    const Memory memory = carve(arena);
    const Records<I> spare{memory.keys, memory.payload, size_, 1, 1, home.order};
    auto* const state = reinterpret_cast<RadixState*>(memory.words);
    std::uint32_t* const status[] = {memory.words + state_words, memory.words + state_words + tiles_ * radix_digits};
    fill("tally::sort::radix::clear", exec_, memory.words, status[1] - memory.words, 0U);

    const int counting_threads = std::min(Histogram::threads, limits_.team_size);
    backend::launch<Histogram::threads, Histogram::teams_per_multiprocessor>(
        "tally::sort::radix::histogram", exec_,
        {teams(divide_up(size_, counting_threads * Histogram::per_thread), Histogram::teams_per_multiprocessor),
         counting_threads, (Histogram::counters + Histogram::flags) * sizeof(std::uint32_t)},
        Histogram{{ends.source, nullptr, size_, 1, 1, home.order}, state});
    const backend::Shape shape{teams(tiles_, Step::teams_per_multiprocessor * Step::threads / team_size_), team_size_,
                               Step::scratch(team_size_, limits_.warp_size)};
    for (int step = 0; step < int{sizeof(Key)}; ++step) {
      backend::launch<Step::threads, Step::teams_per_multiprocessor>(
          "tally::sort::radix::step", exec_, shape,
          Step{home, spare, ends, state, status[step % 2], status[1 - step % 2], step});
    }
  }

 private:
  static constexpr Size state_words = Arena::bytes_for<RadixState>(1) / sizeof(std::uint32_t);

  struct Memory {
    Alias<Key>* keys;
    Alias<typename I::Payload>* payload;
    std::uint32_t* words;
  };

  Memory carve(Arena& arena) const {
    return {arena.take<Alias<Key>>(size_), arena.take<Alias<typename I::Payload>>(I::has_payload ? size_ : 0),
            arena.take<std::uint32_t>(state_words + 2 * tiles_ * radix_digits)};
  }

  [[nodiscard]] int teams(Size tiles, int per_multiprocessor) const {
    return static_cast<int>(std::min<Size>(tiles, limits_.processors * per_multiprocessor));
  }

  const Exec& exec_;
  backend::Limits limits_;
  Size size_, tiles_;
  int team_size_;
};

}  // namespace tally::detail::sorting
