// Times whichever OpenCL driver the loader shows, and checks its results.

#include <fnmatch.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <format>
#include <nlohmann/json.hpp>

#include "harness/runner.h"

namespace cuttle::bench {
namespace {

using Json = nlohmann::json;

struct Options {
  std::vector<std::string> wanted;
  std::vector<std::string> skipped;
  double warmUpScale = 1;
  bool quick = false;
  bool json = false;
  bool list = false;
  bool openOnly = false;
};

bool matches(const Row& row, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return pattern == row.group || fnmatch(pattern.c_str(), row.name.c_str(), 0) == 0;
  });
}

Rows chosenRows(const Options& options) {
  Rows rows;
  for (const auto add :
       {addHostRows, addSolverRows, addTransferRows, addLinearAlgebraRows, addStencilRows,
        addPictureRows, addSparseRows, addReductionRows, addSimulationRows, addHashRows,
        addBuiltinRows, addImageRows, addBuildRows}) {
    add(rows);
  }
  for (const std::string& pattern : options.wanted) {
    if (std::ranges::none_of(rows, [&](const Row& row) { return matches(row, {pattern}); })) {
      throw std::runtime_error(std::format("no row or group is called {}; see --list", pattern));
    }
  }
  std::erase_if(rows, [&](const Row& row) {
    return (!options.wanted.empty() && !matches(row, options.wanted)) ||
           matches(row, options.skipped);
  });
  return rows;
}

void printLine(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

void printJson(const Json& record) {
  printLine(record.dump(-1, ' ', false, Json::error_handler_t::replace));
}

const char* nameOf(Outcome::Status status) {
  return std::array{"ok", "unsupported", "failed"}.at(static_cast<std::size_t>(status));
}

Json recordOf(const Row& row, const Outcome& outcome) {
  return {{"row", row.name},
          {"group", row.group},
          {"target", row.target},
          {"unit", row.unit == Unit::Seconds ? "seconds" : "cores"},
          {"status", nameOf(outcome.status)},
          {"reason", outcome.reason},
          {"figure", outcome.figure},
          {"first", outcome.firstLaunch},
          {"second", outcome.secondLaunch},
          {"bytes", outcome.movedBytes}};
}

std::string describe(const Row& row, const Outcome& outcome) {
  if (outcome.status != Outcome::Status::Ok) {
    return std::format("{}: {}", nameOf(outcome.status), outcome.reason);
  }
  if (row.unit == Unit::CoreShare) return std::format("{:12.1f} % of a core", outcome.figure * 100);
  std::string text = std::format("{:12.2f} µs", outcome.figure * 1e6);
  if (outcome.movedBytes != 0) {
    text += std::format("  {:.1f} GB/s", outcome.movedBytes / outcome.figure / 1e9);
  }
  if (outcome.firstLaunch != 0) {
    text += std::format("  (first launch {:.0f}, second {:.0f})", outcome.firstLaunch * 1e6,
                        outcome.secondLaunch * 1e6);
  }
  return text;
}

int run(const Options& options) {
  if (options.openOnly) {
    const Session session(options.quick);
    if (session.responds()) printLine("open");
    return 0;
  }
  const Rows rows = chosenRows(options);
  if (options.list) {
    for (const Row& row : rows) printLine(std::format("{:9}{}", row.group, row.name));
    return 0;
  }
  Session session(options.quick);
  const std::string device = std::format("{}, driver {}", session.deviceText(CL_DEVICE_NAME),
                                         session.deviceText(CL_DRIVER_VERSION));
  options.json ? printJson({{"device", device}}) : printLine(device);

  bool failed = false;
  const auto running = [&](const Row& row) {
    if (options.json) printJson({{"running", row.name}, {"group", row.group}});
  };
  const auto finished = [&](const Row& row, const Outcome& outcome) {
    failed |= outcome.status == Outcome::Status::Failed;
    options.json
        ? printJson(recordOf(row, outcome))
        : printLine(std::format("{:9}{:34}{}", row.group, row.name, describe(row, outcome)));
  };
  runRows(session, rows, options.warmUpScale, {running, finished});
  return failed ? 1 : 0;
}

}  // namespace
}  // namespace cuttle::bench

int main(int argc, char** argv) try {
  cuttle::bench::Options options;
  CLI::App app("Times the OpenCL driver that the loader shows, and checks every result.");
  app.add_option("rows", options.wanted, "Groups, or row names with wildcards (default: all)");
  app.add_option("--skip", options.skipped, "A group or row to leave out")->allow_extra_args(false);
  app.add_option("--warm-up", options.warmUpScale, "Scales the kernels' warm-up time")
      ->check(CLI::Range(0.0, 1000.0));
  app.add_flag("--quick", options.quick, "Tiny sizes: check results only");
  app.add_flag("--json", options.json, "Print one JSON object a line");
  app.add_flag("--list", options.list, "List the rows");
  app.add_flag("--open-only", options.openOnly,
               "Open the device and exit (process-start runs this)");
  CLI11_PARSE(app, argc, argv);
  return cuttle::bench::run(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "cuttle-bench: %s\n", error.what());
  return 2;
}
