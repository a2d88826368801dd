// The sum over a table's paths from x + mu to x.
#pragma once

#include <latke/kernels/gauge/detail/walk.hpp>
#include <latke/kernels/gauge/path_table.hpp>

namespace latke::detail {

/// The k-th of the three directions other than mu.
LATKE_INLINE int other_direction(int mu, int k) { return k < mu ? k : k + 1; }

struct PlaquetteStaples {
  static constexpr int resident_teams(int link_bytes) { return link_bytes <= 96 ? 4 : 3; }

  template <class Cursor>
  LATKE_INLINE auto operator()(const Cursor& cursor, int mu) const {
    Matrix<typename Cursor::T> sum{};
    const Axis own = cursor.axis(mu);
    LATKE_NO_UNROLL
    for (int k = 0; k < 3; ++k) {
      const Walker<Cursor> head{cursor, {own, cursor.axis(other_direction(mu, k))}, {1, 0, 0}};
      sum = sum + full_matrix(head.template product<along_nu, -along_mu, -along_nu>());
      sum = sum + full_matrix(head.template product<-along_nu, -along_mu, along_nu>());
    }
    return sum;
  }
};

/// Plaquettes and rectangles, and parallelograms if asked. Of the paths on one side of the link,
/// all but one end on the same link, which is factored out.
template <class Real, bool Parallelograms>
struct ImprovedStaples {
  static constexpr int resident_teams(int link_bytes) { return link_bytes <= 72 ? 4 : 3; }

  Real plaquette;
  Real rectangle;
  Real parallelogram;

  template <int Side, class Cursor, class T>
  LATKE_INLINE void add_side(Matrix<T>& sum, Walker<Cursor> head) const {
    constexpr int mu = along_mu;
    const T weight = rectangle - T{};
    const Walker<Cursor> corner = head.template after<Side, -mu>();
    const auto to_corner = head.template product<Side, -mu>();
    sum = fma(weight, full_matrix(corner.template extend<-mu, -Side, mu>(to_corner)), sum);
    Matrix<T> open = (plaquette - T{}) * full_matrix(to_corner);
    open = fma(weight, full_matrix(head.template product<Side, Side, -mu, -Side>()), open);
    open = fma(weight, full_matrix(head.template product<mu, Side, -mu, -mu>()), open);
    if constexpr (Parallelograms) {
      LATKE_NO_UNROLL
      for (int k = 0; k < 2; ++k) {
        const int low = std::min(head.axes[0].direction, head.axes[1].direction);
        const int high = std::max(head.axes[0].direction, head.axes[1].direction);
        head.axes[2] = head.cursor.axis(other_direction(high, other_direction(low, k)));
        constexpr int rho = along_rho;
        open = fma(parallelogram - T{}, full_matrix(head.template product<rho, Side, -mu, -rho>()),
                   open);
        open = fma(parallelogram - T{}, full_matrix(head.template product<-rho, Side, -mu, rho>()),
                   open);
      }
    }
    sum = multiply_add<crossing<(Side > 0)>>(open, full_matrix(corner.template link<-Side>()), sum);
  }

  template <class Cursor>
  LATKE_INLINE auto operator()(const Cursor& cursor, int mu) const {
    Matrix<typename Cursor::T> sum{};
    const Axis own = cursor.axis(mu);
    LATKE_NO_UNROLL
    for (int k = 0; k < 3; ++k) {
      const Walker<Cursor> head{cursor, {own, cursor.axis(other_direction(mu, k))}, {1, 0, 0}};
      add_side<along_nu>(sum, head);
      add_side<-along_nu>(sum, head);
    }
    return sum;
  }
};

struct GeneralStaples {
  static constexpr int resident_teams(int link_bytes) { return link_bytes <= 72 ? 4 : 3; }

  HopsOnDevice program;

  template <class Cursor>
  LATKE_INLINE auto operator()(const Cursor& cursor, int mu) const {
    using T = typename Cursor::T;
    using Value = typename Cursor::Value;
    Matrix<T> sum{};
    Matrix<T> open{};
    run_hops(
        cursor, program, mu,
        [&](const Value& product, double weight) {
          open = fma(broadcast<T>(weight), full_matrix(product), open);
        },
        [&](const Value& link, bool backward) {
          const Matrix<T> full = full_matrix(link);
          sum = backward ? multiply_add<Adjoint::right>(open, full, sum)
                         : multiply_add(open, full, sum);
          open = {};
        });
    return sum;
  }
};

}  // namespace latke::detail
