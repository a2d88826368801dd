#pragma once

#include <optional>
#include <span>

namespace latke {

struct ChainMean {
  std::optional<double> mean{};     ///< needs one member
  std::optional<double> error{};    ///< needs two
  std::optional<double> tau_int{};  ///< the integrated autocorrelation time, at least 1/2
};

/// The mean of a Markov chain's values, by Wolff's Gamma method with its automatic window.
ChainMean chain_mean(std::span<const double> values);

/// Whether the first tenth of a chain of 100 or more is over four errors from its second half.
bool starts_far_off(std::span<const double> values);

}  // namespace latke
