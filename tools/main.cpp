#include <CLI/CLI.hpp>

#include "commands.h"

int main(int argc, char** argv) {
  CLI::App app("An OpenCL driver for NVIDIA GPUs.", "cuttle");
  app.require_subcommand(1);
  cuttle::tool::RunOptions run;
  CLI::App* command = app.add_subcommand("run", "Run a program with Cuttle as its only platform");
  command->add_flag("--emulate", run.emulate, "Use the emulator in place of the GPU");
  // CLI11 would split an argument such as [a,b].
  char** separator = std::find(argv, argv + argc, std::string_view("--"));
  CLI11_PARSE(app, separator - argv, argv);
  if (argv + argc - separator < 2) return app.exit(CLI::RequiredError("-- PROGRAM"));
  run.command.assign(separator + 1, argv + argc);
  return cuttle::tool::runProgram(run);
}
