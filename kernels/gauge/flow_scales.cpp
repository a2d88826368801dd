#include <latke/kernels/gauge/flow_scales.hpp>

#include <latke/core/error.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace latke {
namespace {

using Series = std::vector<double>;

constexpr double reference = 0.3;

/// The polynomial through up to `points` entries around entry `centre`, and its slope, at `t`.
std::pair<double, double> interpolate(const Series& times, const Series& values, int centre,
                                      int points, double t) {
  const int size = static_cast<int>(times.size());
  points = std::min(points, size);
  const int first = std::clamp(centre - points / 2, 0, size - points);
  // Neville's scheme.
  Series value(values.begin() + first, values.begin() + first + points);
  Series slope(points);
  for (int span = 1; span < points; ++span) {
    for (int i = 0; i + span < points; ++i) {
      const double left = t - times[first + i];
      const double right = times[first + i + span] - t;
      slope[i] =
          (right * slope[i] + left * slope[i + 1] + value[i + 1] - value[i]) / (left + right);
      value[i] = (right * value[i] + left * value[i + 1]) / (left + right);
    }
  }
  return {value[0], slope[0]};
}

std::optional<double> first_crossing(const Series& times, const Series& values) {
  for (int i = 1; i < std::ssize(times); ++i) {
    if (!(values[i - 1] < reference && values[i] >= reference)) continue;
    double low = times[i - 1];
    double high = times[i];
    for (int halvings = 0; halvings < 60; ++halvings) {
      const double middle = (low + high) / 2;
      (interpolate(times, values, i, 4, middle).first < reference ? low : high) = middle;
    }
    return high;
  }
  return std::nullopt;
}

std::optional<double> find_w0(const Series& times, const Series& t2_energy) {
  Series w(times.size());
  for (int i = 0; i < std::ssize(times); ++i) {
    w[i] = times[i] * interpolate(times, t2_energy, i, 5, times[i]).second;
  }
  const std::optional<double> square = first_crossing(times, w);
  return square ? std::optional(std::sqrt(*square)) : std::nullopt;
}

/// t² times the mean energy of the configurations outside [skip_first, skip_end).
Series mean_t2_energy(const Series& times, const std::vector<Series>& energies,
                      std::size_t skip_first, std::size_t skip_end) {
  Series mean(times.size());
  const auto kept = static_cast<double>(energies.size() - (skip_end - skip_first));
  for (std::size_t n = 0; n < energies.size(); ++n) {
    if (n >= skip_first && n < skip_end) continue;
    for (std::size_t i = 0; i < times.size(); ++i) {
      mean[i] += times[i] * times[i] * energies[n][i] / kept;
    }
  }
  return mean;
}

template <class Find>
Scale estimate(const Series& times, const std::vector<Series>& energies, const Find& find) {
  Scale scale{find(times, mean_t2_energy(times, energies, 0, 0)), std::nullopt};
  const std::size_t count = energies.size();
  if (!scale.value || count < 2) return scale;
  // Bins lengthen with the chain, but there are at least twenty if it has so many members.
  const std::size_t bins =
      std::min(count, std::max<std::size_t>(20, static_cast<std::size_t>(std::sqrt(count))));
  Series samples;
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const auto sample =
        find(times, mean_t2_energy(times, energies, count * bin / bins, count * (bin + 1) / bins));
    if (!sample) return scale;
    samples.push_back(*sample);
  }
  const auto n = static_cast<double>(bins);
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / n;
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  scale.error = std::sqrt(squares * (n - 1) / n);
  return scale;
}

}  // namespace

FlowScales flow_scales(const Series& times, const std::vector<Series>& energies) {
  for (const Series& series : energies) {
    if (series.size() != times.size()) {
      throw Error("flow_scales: ", series.size(), " energies for ", times.size(), " times");
    }
  }
  return {estimate(times, energies, first_crossing), estimate(times, energies, find_w0)};
}

}  // namespace latke
