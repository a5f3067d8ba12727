// `tally check`.
#include "app/cli/agreement.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/console.hpp"
#include "app/report/align.hpp"

namespace tally::app {
namespace {

std::string job_text(const Job& job) {
  std::string memory = byte_text(job.needed.host);
  if (job.needed.device > 0)
    memory = fmt::format("{} on the device and {} on the host", byte_text(job.needed.device), memory);
  if (!job.shortage.empty()) memory += "; too large for this machine: it " + job.shortage;

  std::vector<Cells> lines;
  for (const Choice& choice : job.problem.strategies) {
    const StrategyInfo& strategy = *choice.info;
    lines.push_back({"  " + strategy.name, job.description.case_id(strategy.name),
                     strategy.missing.empty() ? "" : "will be skipped: " + strategy.missing});
  }
  return fmt::format("{}\n{}  memory: {}\n{}\n", job.description.heading(), job.description.reading_lines(), memory,
                     align(lines, "<<<"));
}

}  // namespace

int check_command(const Request& request) {
  const auto batch = agreed_batch(request);
  if (world::rank() != 0) return exit_done;
  batch->warn();
  for (const Job& job : batch->jobs) print(job_text(job));
  print(counted(batch->cases, "valid case") + "\n");
  return exit_done;
}

}  // namespace tally::app
