// The ranks of a run. Outside an MPI launcher, or in a build without MPI, there is one.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "app/common/types.hpp"

namespace tally {
class Network;
class Ranks;
}  // namespace tally

namespace tally::app::world {

/// Starting MPI takes a good part of a second, so a run without a launcher leaves this out.
void start(int& argc, char** argv);
void stop();
[[noreturn]] void abort(int status);
/// Why a process that a launcher started among others would find itself the only rank.
const char* why_alone();

int rank();
int size();
int size_on_this_host();
/// For Options::ranks. Null where there is one.
const Ranks* ranks();
/// For exchanges and global sorts, also where there is one rank.
const Network& network();
/// While `work` runs, this rank seems to be the only one.
void apart(const std::function<void()>& work);

// Every rank must make these calls.
Size largest(Size value);
void add_up(std::span<Size> values);
/// The lowest rank on which `flag` is set, if any.
inline std::optional<int> first_rank_with(bool flag) {
  const auto first = static_cast<int>(-largest(-(flag ? rank() : size())));
  return first < size() ? std::optional(first) : std::nullopt;
}
/// The numbers of the one rank that `sends`, which a sum with zeros carries.
inline std::vector<Size> broadcast(bool sends, std::vector<Size> numbers) {
  if (!sends) numbers.clear();
  numbers.resize(largest(std::ssize(numbers)));
  if (!numbers.empty()) add_up(numbers);
  return numbers;
}
/// Rank 0 is handed each other rank's bytes in turn.
void send_to_first(std::span<const std::byte> bytes, const std::function<void(std::span<const std::byte>)>& receive);

}  // namespace tally::app::world
