#include "app/cli/batch.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "app/cli/console.hpp"
#include "app/cli/destinations.hpp"
#include "app/data/open.hpp"
#include "app/deck/deck.hpp"
#include "app/run/machine.hpp"
#include "app/run/world.hpp"

namespace tally::app {
namespace {

std::vector<Problem> read_problems(const Request& request) {
  std::vector<Deck> decks;
  decks.reserve(request.decks.size());
  for (const std::string& path : request.decks) decks.push_back(read_deck(path));
  Selection selection{request.overrides, request.only};
  if (request.command == Command::advise) selection.overrides.insert(selection.overrides.begin(), "strategy=all");
  return expand_decks(decks, selection, strategy_catalog());
}

std::string shortage_of(const Memory& needed, const Memory& available) {
  const bool on_device = needed.device > available.device;
  if (!on_device && needed.host <= available.host) return "";
  return fmt::format("needs {} of {}memory, and {} is free", byte_text(on_device ? needed.device : needed.host),
                     on_device ? "device " : "", byte_text(on_device ? available.device : available.host));
}

/// Keeps case ids unique. A sweep may reach one point twice, as `bins: [256, size]` does at size 256: it runs once.
class CaseRegister {
 public:
  void drop_repeats(Job& job) {
    const Problem& problem = job.problem;
    const Origin origin{problem.keys->where.text(), problem.output, problem.payload_output};
    std::erase_if(job.problem.strategies, [&](const Choice& choice) {
      const auto [known, added] = origins_.try_emplace(job.description.case_id(choice.info->name), origin);
      if (known->second != origin) {
        reject(problem.keys->where, "the problem {} repeats a case of the one at {}; give each a 'name' of its own",
               quote(problem.name), known->second.place);
      }
      return !added;
    });
  }

 private:
  struct Origin {
    std::string place, output, payload_output;
    bool operator==(const Origin&) const = default;
  };
  std::map<std::string, Origin> origins_;
};

}  // namespace

Path Job::output_path(const std::string& pattern, const Choice& choice) const {
  const std::string& strategy = choice.info->name;
  return problem.folder /
         replace_all(replace_all(pattern, "{strategy}", strategy), "{case}", description.case_id(strategy));
}

Batch::Batch(const Request& request) : files(free_memory().host), problems(read_problems(request)) {
  for (const Problem& problem : problems) {
    for (const StoredPtr& array : arrays_in_files(problem, files)) {
      if (std::ranges::find(in_files, array) == in_files.end()) in_files.push_back(array);
    }
  }
}

void Batch::open(const Request& request) {
  CaseRegister seen;
  for (Problem& problem : std::exchange(problems, {})) {
    if (request.command == Command::advise) problem.output = problem.payload_output = "";
    const Inputs inputs = open_inputs(problem, files);
    Description description = describe(problem, inputs);
    Job job{std::move(problem), std::move(description), memory_needed(inputs), ""};
    seen.drop_repeats(job);
    cases += std::ssize(job.problem.strategies);
    if (!job.problem.strategies.empty()) jobs.push_back(std::move(job));
  }
  const Memory available = free_memory();  // now that the files are in memory
  for (Job& job : jobs) job.shortage = shortage_of(job.needed, available);
  if (world::rank() == 0) check_destinations(request, jobs);
}

void Batch::warn() const {
  std::set<std::string> said;
  for (const Job& job : jobs) {
    for (const std::string& warning : job.description.warnings) {
      if (said.insert(warning).second) complain("warning: " + warning);
    }
  }
}

}  // namespace tally::app
