// The sum over a table's paths from x + mu to x.
#pragma once

#include <latke/kernels/gauge/detail/walk.hpp>
#include <latke/kernels/gauge/path_table.hpp>

namespace latke::detail {

/// The k-th of the three directions other than mu.
LATKE_INLINE int other_direction(int mu, int k) { return k < mu ? k : k + 1; }

/// Calls `body` with a walker at the head of the link, in each of the three planes through it.
template <bool Unrolled, class Cursor, class Body>
LATKE_INLINE void for_each_plane(const Cursor& cursor, int mu, const Body& body) {
  const Axis own = cursor.axis(mu);
  const auto visit = [&](int k) {
    body(Walker<Cursor>{cursor, {own, cursor.axis(other_direction(mu, k))}, {1, 0, 0}});
  };
  if constexpr (Unrolled) {
    LATKE_UNROLL
    for (int k = 0; k < 3; ++k) visit(k);
  } else {
    LATKE_NO_UNROLL
    for (int k = 0; k < 3; ++k) visit(k);
  }
}

// `resident_teams` trades a GPU's registers for its occupancy, as measured on an H100.

struct PlaquetteStaples {
  static constexpr int resident_teams(int link_bytes) {
    return link_bytes <= 48 ? 6 : link_bytes <= 96 ? 4 : 3;
  }

  template <class Cursor>
  LATKE_INLINE auto operator()(const Cursor& cursor, int mu) const {
    auto sum = empty_sum<typename Cursor::T>();
    for_each_plane<on_gpu && Cursor::rows == 2>(cursor, mu, [&](const Walker<Cursor>& head) {
      head.template add_product<along_nu, -along_mu, -along_nu>(sum);
      head.template add_product<-along_nu, -along_mu, along_nu>(sum);
    });
    return sum;
  }
};

/// Plaquettes and rectangles, and parallelograms if asked, in units of the rectangles'
/// coefficient. Of the paths on one side of the link, all but one end on the same link, which is
/// factored out.
template <class Real, bool Parallelograms>
struct ImprovedStaples {
  static constexpr int resident_teams(int link_bytes) {
    return link_bytes <= 48 && Parallelograms ? 4 : link_bytes <= 72 ? 3 : 2;
  }

  Real plaquette;
  Real parallelogram;

  template <int Side, class Cursor, class T>
  LATKE_INLINE void add_parallelograms(Matrix<T>& open, Walker<Cursor> head) const {
    const int low = std::min(head.axes[0].direction, head.axes[1].direction);
    const int high = std::max(head.axes[0].direction, head.axes[1].direction);
    constexpr int rho = along_rho;
    LATKE_NO_UNROLL
    for (int k = 0; k < 2; ++k) {
      head.axes[2] = head.cursor.axis(other_direction(high, other_direction(low, k)));
      add_to(open, parallelogram, head.template product<rho, Side, -along_mu, -rho>());
      forget_loads();
      add_to(open, parallelogram, head.template product<-rho, Side, -along_mu, rho>());
    }
  }

  template <int Side, class Cursor, class T>
  LATKE_INLINE void add_side(Matrix<T>& sum, const Walker<Cursor>& head) const {
    constexpr int mu = along_mu;
    const Walker<Cursor> aside = head.template after<Side>();
    const Walker<Cursor> corner = head.template after<Side, -mu>();
    typename Cursor::Value spare;
    const auto& first = head.template start<Side>(spare);
    const auto to_corner = aside.template extend<-mu>(first);
    corner.template add_extended<-mu, -Side, mu>(sum, to_corner);
    forget_loads();
    Matrix<T> open = (plaquette - T{}) * full_matrix(to_corner);
    aside.template add_extended<Side, -mu, -Side>(open, first);
    forget_loads();
    head.template add_product<mu, Side, -mu, -mu>(open);
    forget_loads();
    if constexpr (Parallelograms) add_parallelograms<Side>(open, head);
    add_times<(Side > 0)>(sum, open, corner.template link<-Side>(spare));
    forget_loads();
  }

  template <class Cursor>
  LATKE_INLINE auto operator()(const Cursor& cursor, int mu) const {
    auto sum = empty_sum<typename Cursor::T>();
    for_each_plane<false>(cursor, mu, [&](const Walker<Cursor>& head) {
      add_side<along_nu>(sum, head);
      add_side<-along_nu>(sum, head);
    });
    return sum;
  }
};

struct GeneralStaples {
  static constexpr int resident_teams(int link_bytes) {
    return link_bytes <= 48 ? 6 : link_bytes <= 96 ? 4 : 3;
  }

  HopsOnDevice program;

  template <class Cursor>
  LATKE_INLINE auto operator()(const Cursor& cursor, int mu) const {
    using T = Cursor::T;
    using Value = Cursor::Value;
    // The sum is seldom touched, and in memory it leaves registers for one more team.
    std::array<volatile T, 18> sum{};
    const auto held = [&](int i, int j) {
      return Complex<T>{sum[6 * i + 2 * j], sum[6 * i + 2 * j + 1]};
    };
    Matrix<T> open{};
    run_hops(
        cursor, program, mu,
        [&](const Value& product, double weight) {
          add_to(open, static_cast<ScalarOf<T>>(weight), product);
        },
        [&](const Value& link, bool backward) {
          open = backward ? times<true>(open, link) : times<false>(open, link);
          LATKE_UNROLL
          for (int n = 0; n < 9; ++n) {
            const Complex<T> total = held(n / 3, n % 3) + open(n / 3, n % 3);
            sum[2 * n] = total.re;
            sum[2 * n + 1] = total.im;
          }
          open = {};
        });
    return make_matrix<T, 3, 3>(held);
  }
};

}  // namespace latke::detail
