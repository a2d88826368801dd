// Gauge theory straight from its definitions, on std::complex and one rank. It shares no
// arithmetic with the library.
#pragma once

#include <array>
#include <complex>
#include <vector>

namespace latke::test::naive {

using Number = std::complex<double>;
using Path = std::vector<int>;

struct Mat {
  std::array<std::array<Number, 3>, 3> e{};
};

Mat unit();
Mat operator+(const Mat& a, const Mat& b);
Mat operator*(const Mat& a, const Mat& b);
Mat operator*(Number a, const Mat& b);
Mat dagger(const Mat& a);
Number trace(const Mat& a);
Mat traceless_antihermitian(const Mat& a);
Mat exponential(const Mat& a);

/// Four matrices at each site: links or momenta.
struct Links {
  std::vector<int> extents;
  std::vector<Mat> matrices;

  /// From 72 reals a site, 48 for two rows, or 32 for momenta.
  Links(std::vector<int> lattice, const std::vector<double>& reals);

  long volume() const { return static_cast<long>(matrices.size() / 4); }
  Mat& at(long site, int mu) { return matrices[4 * site + mu]; }
  const Mat& at(long site, int mu) const { return matrices[4 * site + mu]; }
  /// Where a step of 0 to 7 leads.
  long step(long site, int direction) const;
  Mat product(long site, const Path& path) const;
  /// 72 a site.
  std::vector<double> reals() const;
};

/// TA[U sum_i c_i Path_i].
Links force(const Links& u, const std::array<std::vector<Path>, 4>& paths,
            const std::vector<double>& coefficients);

/// exp(step P) U.
Links rotated(const Links& u, const Links& p, double step);

/// One step of Lüscher's scheme, as he writes it.
Links flowed(const Links& u, const std::array<std::vector<Path>, 4>& paths,
             const std::vector<double>& coefficients, double step);

/// g(x) U_mu(x) g(x + mu)†, with the direction-0 matrices of `g`.
Links transformed(const Links& u, const Links& g);

struct Observables {
  double plaquette_spatial = 0;
  double plaquette_temporal = 0;
  double rectangle = 0;
  double link_trace = 0;
  Number polyakov;
  double energy = 0;
  double charge = 0;
};

Observables measure(const Links& u);

}  // namespace latke::test::naive
