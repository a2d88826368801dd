#include <latke/kernels/gauge/autocorrelation.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace latke {

ChainMean chain_mean(std::span<const double> values) {
  if (values.empty()) return {};
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  if (values.size() < 2) return {mean};
  std::vector<double> centred(values.begin(), values.end());
  for (double& value : centred) value -= mean;
  const auto covariance = [&](std::ptrdiff_t lag) {
    return std::inner_product(centred.begin() + lag, centred.end(), centred.begin(), 0.0) /
           (count - static_cast<double>(lag));
  };
  const double variance = covariance(0);
  if (!(variance > 0) || std::isinf(variance)) return {mean, variance, 0.5};

  // The window grows until the tail that it leaves out is less than the noise that it takes in.
  constexpr double slowest_over_integrated = 2;
  double tau = 0.5;
  double window = 0;
  for (std::ptrdiff_t lag = 1; lag < std::ssize(values) / 2; ++lag) {
    window = static_cast<double>(lag);
    tau += covariance(lag) / variance;
    if (tau <= 0.5) break;
    const double decay = slowest_over_integrated / std::log((2 * tau + 1) / (2 * tau - 1));
    if (std::exp(-window / decay) < decay / std::sqrt(window * count)) break;
  }
  // Subtracting the chain's own mean biases every covariance down.
  tau = std::max(0.5, tau) * (1 + (2 * window + 1) / count);
  return {mean, std::sqrt(2 * tau * variance / count), tau};
}

bool starts_far_off(std::span<const double> values) {
  if (values.size() < 100) return false;
  const ChainMean early = chain_mean(values.first(values.size() / 10));
  const ChainMean late = chain_mean(values.last(values.size() / 2));
  // In equilibrium the tenth has five times the variance of the half.
  return std::abs(early.mean.value_or(0) - late.mean.value_or(0)) >
         4 * std::sqrt(6) * late.error.value_or(0);
}

}  // namespace latke
