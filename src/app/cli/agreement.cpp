#include "app/cli/agreement.hpp"

#include <xxhash.h>

#include "app/cli/failure.hpp"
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

void require_same(const Fingerprints& mine, std::string_view what, const Engine& engine) {
  const bool first = engine.rank() == 0;
  std::vector<Size> firsts(world::largest(first ? std::ssize(mine) : 0));  // a sum with zeros carries rank 0's
  for (std::size_t i = 0; first && i < mine.size(); ++i) firsts[i] = static_cast<Size>(mine[i].hash);
  if (!firsts.empty()) world::add_up(firsts);
  on_all_ranks(engine, [&] {
    for (std::size_t i = 0; i < std::min(mine.size(), firsts.size()); ++i) {
      if (static_cast<Size>(mine[i].hash) != firsts[i])
        reject({mine[i].file}, "{} differs from what rank 0 read; give every rank the same copy", what);
    }
    if (mine.size() != firsts.size()) throw BadInput("its decks differ from those that rank 0 read");
  });
}

}  // namespace

void check_agreement(const Batch& batch, const Engine& engine) {
  if (engine.ranks() == 1) return;
  require_same(batch.files.fingerprints(), "the data", engine);
  Fingerprints jobs;
  for (const Job& job : batch.jobs) jobs.push_back({job.problem.keys->where.text(), hash_job(job)});
  require_same(jobs, "the problem", engine);
}

}  // namespace tally::app
