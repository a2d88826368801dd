#include "subcommand.hpp"

#include <format>

namespace latke::app {
namespace {

struct Subcommand {
  const char* name;
  const char* purpose;
  void (*run)(Options&);
};

constexpr std::array subcommands{
    Subcommand{"hmc", "Generate an ensemble by hybrid Monte Carlo, or resume one", hmc},
    Subcommand{"measure", "Measure the observables of gauge fields", measure},
    Subcommand{"flow", "Run the gradient flow, and find the scales t0 and w0", flow},
    Subcommand{"convert", "Write a field in another format", convert},
    Subcommand{"contract", "Compute Hadrons' meson fields from two sets of vectors", contract},
    Subcommand{"stats", "Print the sum, minimum and maximum of each component of a field", stats},
    Subcommand{"create", "Write a random or unit gauge field", create},
    Subcommand{"info", "Describe this build and machine", info}};

std::string usage() {
  std::string lines = "Usage: latke SUBCOMMAND [OPTIONS], alone or under mpirun\n\n";
  for (const Subcommand& subcommand : subcommands) {
    lines += std::format("  {:10}{}\n", subcommand.name, subcommand.purpose);
  }
  return lines + "\nlatke SUBCOMMAND --help lists the options.\n";
}

void dispatch(const Arguments& arguments) {
  if (arguments.empty()) throw UsageError("no subcommand given; see latke --help");
  const std::string& name = arguments[0];
  if (name == "--help" || name == "-h") throw Help{usage()};
  if (name == "--version") throw Help{text("latke ", version, '\n')};
  for (const Subcommand& subcommand : subcommands) {
    if (name != subcommand.name) continue;
    Options options("latke " + name, subcommand.purpose, {arguments.begin() + 1, arguments.end()});
    return subcommand.run(options);
  }
  throw UsageError("there is no subcommand '", name, "'; see latke --help");
}

}  // namespace
}  // namespace latke::app

int main(int argc, char** argv) {
  return latke::app::run_program("latke", argc, argv, latke::app::dispatch);
}
