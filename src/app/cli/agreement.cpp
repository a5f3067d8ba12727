#include "app/cli/agreement.hpp"

#include <xxhash.h>

#include <algorithm>

#include "app/cli/failure.hpp"
#include "app/data/witnesses.hpp"
#include "app/run/world.hpp"

namespace tally::app {
namespace {

using Fingerprints = std::vector<FileCache::Fingerprint>;

/// What settles a job's calls, with any file's name left out: each rank may have its copy in a place of its own.
std::uint64_t hash_job(const Job& job) {
  const Problem& problem = job.problem;
  const auto is_file = [&](const std::string& key) {
    const Entry* source = problem.keys->find(key);
    return source && source->value->find("file");
  };
  std::string facts = fmt::format("{} {} {}", name_of(problem.kind), name_of(job.description.type), problem.samples);
  for (const Parameter& parameter : job.description.parameters) {
    if (!is_file(parameter.key)) facts += " " + parameter.text();
  }
  for (const Choice& choice : problem.strategies) facts += " " + choice.info->name;
  facts += fmt::format(" {} {}", problem.indices.base, problem.sources ? problem.sources->base : 0);
  return XXH3_64bits(facts.data(), facts.size());
}

void require_same(const Fingerprints& mine, std::string_view what) {
  std::vector<Size> hashes(mine.size());
  std::ranges::transform(mine, hashes.begin(), &FileCache::Fingerprint::hash);
  const std::vector<Size> firsts = world::broadcast(world::rank() == 0, hashes);
  on_all_ranks([&] {
    for (std::size_t i = 0; i < std::min(mine.size(), firsts.size()); ++i) {
      if (hashes[i] != firsts[i])
        reject({mine[i].file}, "{} differs from what rank 0 read; give every rank the same copy", what);
    }
    if (mine.size() != firsts.size()) throw BadInput("its decks differ from those that rank 0 read");
  });
}

bool is_same_on_all_ranks(Size number) { return world::largest(number) == -world::largest(-number); }

/// Each rank scans its share of each array. Where the ranks' arrays differ, each is left to scan all of its own.
void share_scans(const std::vector<StoredPtr>& arrays) {
  if (!is_same_on_all_ranks(std::ssize(arrays))) return;
  for (const StoredPtr& array : arrays) {
    const Size size = array->size(), each = (size + world::size() - 1) / world::size();
    if (!is_same_on_all_ranks(size)) continue;
    const Size first = std::min(size, each * world::rank());
    for (const Witness& mine : find_witnesses(*array, first, std::min(each, size - first))) {
      const bool best = mine.score == world::largest(mine.score);
      // A rank keeps its own as well, in case its copy of the file differs.
      for (const Size position : {world::largest(best ? mine.position : -1), mine.position}) {
        if (position >= 0) array->witnesses.push_back(position);
      }
    }
  }
}

}  // namespace

std::unique_ptr<Batch> agreed_batch(const Request& request) {
  std::unique_ptr<Batch> batch;
  on_all_ranks([&] { batch = std::make_unique<Batch>(request); });
  share_scans(batch->in_files);
  on_all_ranks([&] { batch->open(request); });
  if (world::size() == 1) return batch;
  require_same(batch->files.fingerprints(), "the data");
  Fingerprints jobs;
  for (const Job& job : batch->jobs) jobs.push_back({job.problem.keys->where.text(), hash_job(job)});
  require_same(jobs, "the problem");
  return batch;
}

}  // namespace tally::app
