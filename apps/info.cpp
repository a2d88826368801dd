#include "subcommand.hpp"

namespace latke::app {

void info(Options& options) {
  CommonOptions common(options);
  options.parse();
  common.printer().list(describe_build());
}

}  // namespace latke::app
