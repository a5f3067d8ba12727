#include "app/cli/destinations.hpp"

#include <map>
#include <set>

namespace tally::app {
namespace {

class Destinations {
 public:
  void add_input(const Path& path) {
    if (!path.empty()) inputs_.insert(resolved(path));
  }

  void add_output(const Path& path, const Location& where) {
    const Path target = resolved(path);
    if (inputs_.contains(target)) reject(where, "{} is an input of this run, and would be overwritten", path.string());
    if (const auto [other, added] = outputs_.try_emplace(target, where.text()); !added && !is_stream(path)) {
      if (other->second != where.text()) reject(where, "{} is also written by {}", path.string(), other->second);
      reject(where, "several cases would write {}; put {{case}} in the path, or {{strategy}} if only that differs",
             path.string());
    }
    check_writable(path, where);
  }

  void add_results(const std::string& path, const std::string& option) {
    if (path.empty() || path == "-") return;
    // In "--json *.yaml", the first deck would be taken for the result file.
    if (contains({".yaml", ".yml"}, extension_of(path)))
      reject({option}, "{} is named like a deck, not like results", path);
    add_output(path, {option});
  }

 private:
  std::set<Path> inputs_;
  std::map<Path, std::string> outputs_;  ///< with the place that asks for each
};

}  // namespace

void check_destinations(const Request& request, const std::vector<Job>& jobs) {
  Destinations destinations;
  for (const std::string& deck : request.decks) destinations.add_input(deck);
  for (const Job& job : jobs) {
    destinations.add_input(job.problem.indices.file);
    for (const auto* source :
         {&job.problem.values, &job.problem.segments, &job.problem.sources, &job.problem.weights}) {
      if (*source) destinations.add_input((*source)->file);
    }
  }
  destinations.add_results(request.json, "--json");
  destinations.add_results(request.csv, "--csv");
  for (const Job& job : jobs) {
    const auto add = [&](const std::string& pattern, std::string_view key) {
      if (pattern.empty()) return;
      for (const Choice& choice : job.problem.strategies) {
        destinations.add_output(job.output_path(pattern, choice), job.problem.where(key));
      }
    };
    add(job.problem.output, "output");
    add(job.problem.payload_output, "payload_output");
  }
}

}  // namespace tally::app
