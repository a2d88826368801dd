#pragma once

#include <optional>
#include <vector>

namespace latke {

struct Scale {
  std::optional<double> value;  ///< empty if the flow did not reach it
  std::optional<double> error;  ///< needs two or more configurations
};

struct FlowScales {
  Scale t0;  ///< t² E = 0.3 at t = t0
  Scale w0;  ///< t d(t² E)/dt = 0.3 at t = w0²
};

/// `energies[configuration][i]` is the clover energy at `times[i]`, with the configurations in the
/// order of their chain. The scales are those of the mean energy. Errors come from a jackknife
/// over bins of consecutive configurations, which allows for autocorrelation.
FlowScales flow_scales(const std::vector<double>& times,
                       const std::vector<std::vector<double>>& energies);

}  // namespace latke
