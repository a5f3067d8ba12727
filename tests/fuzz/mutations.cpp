// The fuzzer's quick twin: the same parsers and seeds under a fixed series of mutations.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "app/common/files.hpp"
#include "app/common/text.hpp"
#include "parsers.hpp"

namespace tally::app {
namespace {

void mutate(std::string& bytes, std::mt19937& random) {
  static const Names tokens =
      split("0 -1 9 1e308 2^48 99999999999999999999 nan \" ' , ; . : # % [ ] { } &a *a \n \r \t \xff", ' ');
  const std::size_t at = random() % (bytes.size() + 1), length = random() % 4;
  switch (random() % 4) {
    case 0:
      bytes.replace(at, length, tokens[random() % tokens.size()]);
      break;
    case 1:
      bytes.replace(at, 1, 1, static_cast<char>(random()));
      break;
    case 2:
      bytes.insert(random() % (bytes.size() + 1), bytes.substr(at, 8 * length));
      break;
    default:
      bytes.erase(at, length == 0 ? bytes.size() : length);
  }
}

class Mutations : public testing::TestWithParam<const char*> {};

TEST_P(Mutations, AreReadOrProperlyRefused) {
  const std::filesystem::directory_iterator folder(Path(TALLY_SEEDS) / GetParam());
  std::mt19937 random(1);
  std::array<int, 2> outcomes{};
  for (const Path& path : std::set<Path>(begin(folder), end(folder))) {
    const MappedFile seed(path, {});
    for (int round = 0; round < 1500; ++round) {
      std::string bytes(seed.bytes());
      for (int step = 0; step <= round % 3; ++step) mutate(bytes, random);
      const std::vector<char> exact(bytes.begin(), bytes.end());  // with no terminator to hide a read past the end
      ASSERT_NO_THROW(++outcomes[try_parser(GetParam(), {exact.data(), exact.size()})])
          << testing::PrintToString(bytes);
    }
  }
  EXPECT_GT(outcomes[0], 50) << "refused";
  EXPECT_GT(outcomes[1], 50) << "read";
}

INSTANTIATE_TEST_SUITE_P(Parsers, Mutations,
                         testing::Values("deck", "text", "mtx", "npy", "spatter", "results", "packed"));

}  // namespace
}  // namespace tally::app
