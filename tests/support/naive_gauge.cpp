#include "support/naive_gauge.hpp"

#include <numbers>

namespace latke::test::naive {
namespace {

template <class Element>
Mat make(const Element& element) {
  Mat m;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) m.e[i][j] = element(i, j);
  }
  return m;
}

Mat from_rows(const double* reals, int rows) {
  Mat m = make([&](int i, int j) {
    return i < rows ? Number(reals[6 * i + 2 * j], reals[6 * i + 2 * j + 1]) : 0.0;
  });
  for (int j = 0; j < 3 && rows == 2; ++j) {
    const int k = (j + 1) % 3;
    const int l = (j + 2) % 3;
    m.e[2][j] = std::conj(m.e[0][k] * m.e[1][l] - m.e[0][l] * m.e[1][k]);
  }
  return m;
}

Mat from_momentum(const double* r) {
  Mat upper;
  upper.e[0] = {Number(0, r[6] / 2), Number(r[0], r[1]), Number(r[2], r[3])};
  upper.e[1] = {0, Number(0, r[7] / 2), Number(r[4], r[5])};
  upper.e[2][2] = Number(0, -(r[6] + r[7]) / 2);
  return upper + -1.0 * dagger(upper);
}

Links combined(double a, const Links& x, double b, Links y) {
  for (std::size_t n = 0; n < y.matrices.size(); ++n)
    y.matrices[n] = a * x.matrices[n] + b * y.matrices[n];
  return y;
}

Mat field_strength(const Links& u, long x, int mu, int nu) {
  const int back_mu = 7 - mu;
  const int back_nu = 7 - nu;
  return 0.25 * traceless_antihermitian(u.product(x, {mu, nu, back_mu, back_nu}) +
                                        u.product(x, {nu, back_mu, back_nu, mu}) +
                                        u.product(x, {back_mu, back_nu, mu, nu}) +
                                        u.product(x, {back_nu, mu, nu, back_mu}));
}

}  // namespace

Mat unit() {
  return make([](int i, int j) { return i == j ? 1.0 : 0.0; });
}

Mat operator+(const Mat& a, const Mat& b) {
  return make([&](int i, int j) { return a.e[i][j] + b.e[i][j]; });
}

Mat operator*(const Mat& a, const Mat& b) {
  return make([&](int i, int j) {
    return a.e[i][0] * b.e[0][j] + a.e[i][1] * b.e[1][j] + a.e[i][2] * b.e[2][j];
  });
}

Mat operator*(Number a, const Mat& b) {
  return make([&](int i, int j) { return a * b.e[i][j]; });
}

Mat dagger(const Mat& a) {
  return make([&](int i, int j) { return std::conj(a.e[j][i]); });
}

Number trace(const Mat& a) { return a.e[0][0] + a.e[1][1] + a.e[2][2]; }

Mat traceless_antihermitian(const Mat& a) {
  const Mat difference = a + -1.0 * dagger(a);
  return 0.5 * difference + (-trace(difference) / 6.0) * unit();
}

Mat exponential(const Mat& a) {
  if (trace(a * dagger(a)).real() > 1) {
    const Mat root = exponential(0.5 * a);
    return root * root;
  }
  Mat sum = unit();
  for (int n = 20; n > 0; --n) sum = unit() + (1.0 / n) * (a * sum);
  return sum;
}

Links::Links(std::vector<int> lattice, const std::vector<double>& reals)
    : extents(std::move(lattice)) {
  matrices.resize(4L * extents[0] * extents[1] * extents[2] * extents[3]);
  const std::size_t each = reals.size() / matrices.size();
  for (std::size_t n = 0; n < matrices.size(); ++n) {
    matrices[n] = each == 8 ? from_momentum(&reals[8 * n])
                            : from_rows(&reals[each * n], static_cast<int>(each / 6));
  }
}

long Links::step(long site, int direction) const {
  const int axis = direction < 4 ? direction : 7 - direction;
  long stride = 1;
  for (int faster = 0; faster < axis; ++faster) stride *= extents[faster];
  const long x = site / stride % extents[axis];
  return site + ((x + (direction < 4 ? 1 : extents[axis] - 1)) % extents[axis] - x) * stride;
}

Mat Links::product(long site, const Path& path) const {
  Mat m = unit();
  for (const int direction : path) {
    const long next = step(site, direction);
    m = m * (direction < 4 ? at(site, direction) : dagger(at(next, 7 - direction)));
    site = next;
  }
  return m;
}

std::vector<double> Links::reals() const {
  const auto* first = reinterpret_cast<const double*>(matrices.data());
  return {first, first + 18 * matrices.size()};
}

Links force(const Links& u, const std::array<std::vector<Path>, 4>& paths,
            const std::vector<double>& coefficients) {
  Links f = u;
  for (long x = 0; x < u.volume(); ++x) {
    for (int mu = 0; mu < 4; ++mu) {
      Mat sum;
      for (std::size_t i = 0; i < coefficients.size(); ++i) {
        sum = sum + coefficients[i] * u.product(u.step(x, mu), paths[mu][i]);
      }
      f.at(x, mu) = traceless_antihermitian(u.at(x, mu) * sum);
    }
  }
  return f;
}

Links rotated(const Links& u, const Links& p, double step) {
  Links moved = u;
  for (std::size_t n = 0; n < u.matrices.size(); ++n) {
    moved.matrices[n] = exponential(step * p.matrices[n]) * u.matrices[n];
  }
  return moved;
}

Links flowed(const Links& u, const std::array<std::vector<Path>, 4>& paths,
             const std::vector<double>& coefficients, double step) {
  const Links z0 = force(u, paths, coefficients);
  const Links w1 = rotated(u, z0, -step / 4);
  const Links z1 = force(w1, paths, coefficients);
  const Links w2 = rotated(w1, combined(8.0 / 9, z1, -17.0 / 36, z0), -step);
  const Links z2 = force(w2, paths, coefficients);
  return rotated(w2, combined(3.0 / 4, z2, 1, combined(-8.0 / 9, z1, 17.0 / 36, z0)), -step);
}

Links transformed(const Links& u, const Links& g) {
  Links moved = u;
  for (long x = 0; x < u.volume(); ++x) {
    for (int mu = 0; mu < 4; ++mu)
      moved.at(x, mu) = g.at(x, 0) * u.at(x, mu) * dagger(g.at(u.step(x, mu), 0));
  }
  return moved;
}

Observables measure(const Links& u) {
  Observables o;
  const auto volume = static_cast<double>(u.volume());
  for (long x = 0; x < u.volume(); ++x) {
    for (int mu = 0; mu < 4; ++mu) {
      o.link_trace += trace(u.at(x, mu)).real() / (12 * volume);
      for (int nu = 0; nu < 4; ++nu) {
        if (nu == mu) continue;
        o.rectangle +=
            trace(u.product(x, {mu, mu, nu, 7 - mu, 7 - mu, 7 - nu})).real() / (36 * volume);
        if (nu < mu) continue;
        (nu == 3 ? o.plaquette_temporal : o.plaquette_spatial) +=
            trace(u.product(x, {mu, nu, 7 - mu, 7 - nu})).real() / (9 * volume);
        const Mat f = field_strength(u, x, mu, nu);
        o.energy -= trace(f * f).real() / volume;
      }
    }
    for (int i = 0; i < 3; ++i) {
      o.charge -= trace(field_strength(u, x, i, (i + 1) % 3) * field_strength(u, x, (i + 2) % 3, 3))
                      .real() /
                  (4 * std::numbers::pi * std::numbers::pi);
    }
    o.polyakov += trace(u.product(x, Path(u.extents[3], 3))) / (3 * volume);
  }
  return o;
}

}  // namespace latke::test::naive
