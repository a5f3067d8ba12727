// `tally compare`.
#include "app/report/compare.hpp"

#include "app/cli/commands.hpp"
#include "app/cli/console.hpp"

namespace tally::app {

int compare_command(const Request& request) {
  const auto read = [](const std::string& path) { return read_results({path, MappedFile(path, {"compare"}).bytes()}); };
  const SavedRun before = read(request.old_results);
  const auto threshold = request.threshold_percent ? std::optional(*request.threshold_percent / 100) : std::nullopt;
  const Comparison comparison = compare_runs(before, read(request.new_results), threshold);
  print(comparison.text);
  return comparison.regressions > 0 ? exit_wrong_result : exit_done;
}

}  // namespace tally::app
