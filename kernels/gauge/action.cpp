#include <latke/kernels/gauge/action.hpp>

#include <latke/core/error.hpp>
#include <latke/kernels/gauge/detail/hop_program.hpp>

#include <cmath>
#include <complex>
#include <numbers>

namespace latke {
namespace {

using TermLoops = std::vector<std::vector<Steps>>;
using Polarisation = std::array<std::complex<double>, 4>;
using Kernel = std::array<Polarisation, 4>;

TermLoops loops_of_terms(const std::vector<LoopTerm>& terms) {
  if (terms.empty() || terms.size() > Action::max_terms) {
    throw Error("an action has 1 to ", Action::max_terms, " loop shapes, not ", terms.size());
  }
  TermLoops loops;
  for (const LoopTerm& term : terms) {
    std::vector<Steps> own = loops_of_shape(term.shape);
    if (!std::isfinite(term.coefficient)) {
      throw Error("the loop shape '", term.shape, "' has no finite coefficient");
    }
    if (const auto same = std::ranges::find(loops, own); same != loops.end()) {
      throw Error("the loop shapes '", terms[same - loops.begin()].shape, "' and '", term.shape,
                  "' are the same; a shape stands for all of its rotations and reflections");
    }
    loops.push_back(std::move(own));
  }
  return loops;
}

PathTable table_of(const std::vector<LoopTerm>& terms, const TermLoops& loops) {
  std::array<std::vector<Steps>, 4> paths;
  std::vector<double> coefficients;
  for (std::size_t term = 0; term < terms.size(); ++term) {
    for (int mu = 0; mu < 4; ++mu) {
      const std::vector<Steps> own = paths_of_loops(loops[term], mu);
      paths[mu].insert(paths[mu].end(), own.begin(), own.end());
    }
    coefficients.resize(paths[0].size(), terms[term].coefficient);
  }
  return {std::move(paths), std::move(coefficients)};
}

/// Adds weight w w† for the loop's circulation w of a wave with these phases for each step.
void add_loop(Kernel& kernel, const Steps& loop, double weight, const Polarisation& step_phases) {
  Polarisation circulation{};
  std::complex<double> phase = 1;
  for (const int step : loop) {
    const int axis = axis_of(step);
    if (is_backward(step)) phase *= std::conj(step_phases[axis]);
    circulation[axis] += is_backward(step) ? -phase : phase;
    if (!is_backward(step)) phase *= step_phases[axis];
  }
  for (int a = 0; a < 4; ++a) {
    for (int b = 0; b < 4; ++b) kernel[a][b] += weight * circulation[a] * std::conj(circulation[b]);
  }
}

/// The largest modulus of a Hermitian matrix's eigenvalues, as the limit of |K^n|^(1/n).
double spectral_radius(Kernel kernel) {
  double radius = 1;
  for (int squarings = 0; squarings < 40; ++squarings) {
    double norm = 0;
    Kernel square{};
    for (int a = 0; a < 4; ++a) {
      for (int b = 0; b < 4; ++b) norm += std::norm(kernel[a][b]);
    }
    if (norm == 0) return 0;
    for (int n = 0; n < 64; ++n) {
      square[n / 16][n % 4] += kernel[n / 16][n / 4 % 4] * kernel[n / 4 % 4][n % 4] / norm;
    }
    radius *= std::pow(norm, std::ldexp(0.5, -squarings));
    kernel = square;
  }
  return radius;
}

}  // namespace

Action::Action(std::vector<LoopTerm> terms)
    : terms_(std::move(terms)), loops_(loops_of_terms(terms_)), table_(table_of(terms_, loops_)) {
  detail::WeightedSteps weighted;
  for (std::size_t term = 0; term < terms_.size(); ++term) {
    if (terms_[term].coefficient == 0) continue;
    for (const Steps& loop : loops_[term]) weighted[loop] = terms_[term].coefficient;
  }
  program_ = detail::compile_loops(weighted);
}

Action Action::improved(double c1) {
  if (c1 == 0) return Action({{"xyXY", 1}});
  return Action({{"xyXY", 1 - 8 * c1}, {"xxyXXY", c1}});
}

Action Action::named(std::string_view name) {
  if (name == "wilson") return wilson();
  if (name == "symanzik") return improved(-1.0 / 12);
  if (name == "iwasaki") return improved(-0.331);
  if (name == "dbw2") return improved(-1.4067);
  throw Error("there is no action '", name, "'; choose wilson, symanzik, iwasaki or dbw2");
}

double Action::weight() const {
  double sum = 0;
  for (std::size_t term = 0; term < terms_.size(); ++term) {
    sum += std::abs(terms_[term].coefficient) * static_cast<double>(loops_[term].size());
  }
  return sum;
}

double Action::stiffness() const {
  // By symmetry it is enough to scan momenta with rising components between 0 and pi.
  constexpr int divisions = 8;
  const Box momenta{{}, {divisions + 1, divisions + 1, divisions + 1, divisions + 1, 1}};
  double fastest = 0;
  for (Index number = 0; number < momenta.volume(); ++number) {
    const Coordinates p = momenta.point(number);
    if (!std::is_sorted(p.begin(), p.begin() + 4)) continue;
    Polarisation phases;
    for (int axis = 0; axis < 4; ++axis) {
      phases[axis] = std::polar(1.0, std::numbers::pi * p[axis] / divisions);
    }
    Kernel kernel{};
    for (std::size_t term = 0; term < terms_.size(); ++term) {
      for (const Steps& loop : loops_[term])
        add_loop(kernel, loop, terms_[term].coefficient, phases);
    }
    fastest = std::max(fastest, spectral_radius(kernel));
  }
  return fastest;
}

}  // namespace latke
