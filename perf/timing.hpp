// How rows are timed, and what a row is.
#pragma once

#include <latke/core/field.hpp>

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace latke::perf {

/// The time of one call, and its useful bytes and nominal operations on all ranks together.
struct Result {
  double seconds = 0;
  double bytes = 0;
  double flops = 0;
  std::map<std::string, double> counters{};
};

using Run = std::function<Result(const Geometry&)>;

/// A kernel and its case, such as "force/wilson".
struct Case {
  std::string name;
  int dimensions;  ///< that it needs; 0 for any
  Run f32;         ///< empty if it lacks the precision
  Run f64;
  bool has_ceiling = true;
  bool (*suits)(const std::vector<int>& lattice) = nullptr;
};

/// About how long each row is repeated for. A GPU's default ends before it slows down under load.
inline double seconds_per_row = on_gpu ? 0.02 : 0.5;

/// The median over repeats, after a warm-up, of the slowest rank's time between fences. The call
/// gets the repeat's number.
double median_seconds(const std::function<void(int)>& call);

/// So many sets of this size are used in turn that the caches hold none of them.
int sets_to_defeat_caches(double bytes);

template <class Make>
auto rotating_sets(double bytes, const Make& make) {
  std::vector<decltype(make(0))> sets;
  const int count = sets_to_defeat_caches(bytes);
  sets.reserve(count);
  for (int n = 0; n < count; ++n) sets.push_back(make(n));
  return sets;
}

inline double sites(const Geometry& geometry) { return static_cast<double>(geometry.volume()); }

/// Throws unless the row's own result is right.
void expect_near(const char* what, double found, double expected, double tolerance);

/// Makes the next kernel exchange the field's halo, as it would after an update.
void mark_changed(AnyField& field);

std::vector<Case> gauge_cases();
std::vector<Case> reduction_cases();
std::vector<Case> site_loop_cases();
std::vector<Case> contraction_cases();
std::vector<Case> system_cases();

/// Bytes read plus written, far beyond the caches, by the better of a loop and memcpy.
Result copy_ceiling();
/// Multiply-adds in double at the full vector width.
Result fma_ceiling();

/// Prints what su3_bench prints, in its units.
void report_like_su3_bench(const Geometry& geometry, bool single);

}  // namespace latke::perf
