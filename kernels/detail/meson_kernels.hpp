// The kernels of a meson field before and after its GEMMs.
#pragma once

#include <latke/core/elementary.hpp>
#include <latke/core/layout.hpp>
#include <latke/kernels/detail/gemm.hpp>
#include <latke/kernels/meson_fields.hpp>

#include <cmath>

namespace latke::detail {

/// Fills [momentum][site] for some sites of a slice, which are `step` apart.
inline void fill_phases(Complex<double>* phases, const Geometry& geometry, const Momentum* momenta,
                        int count, double sign, Index first_site, Index sites, Index step = 1) {
  const Box local = geometry.local_box();
  const Coordinates extent = geometry.global_box().extent;
  for_each_index(
      "latke::meson_fields::phases", count * sites, KOKKOS_LAMBDA(Index item) {
        const Coordinates x = local.point<4>(first_site + item % sites * step);
        double turns = 0;
        for (int axis = 0; axis < 3; ++axis) {
          turns += momenta[item / sites][axis] * x[axis] / extent[axis];
        }
        phases[item] = phase_of_turns(sign * turns - std::floor(sign * turns));
      });
}

/// From rows [slice][vector and spin] to rows [slice][momentum][vector and spin].
template <class Real>
struct ApplyPhases {
  GemmOperand<Real> from;
  GemmOperand<Real> to;
  const Complex<double>* phases;
  int sites;
  int momenta;

  /// On a GPU an item is one number, and on a CPU a row.
  Index items(int slices) const { return Index{slices} * from.vectors * (on_gpu ? 3 * sites : 1); }

  LATKE_INLINE void operator()(Index item) const {
    using Number = Word<Real>;
    const auto line = static_cast<unsigned>(on_gpu ? item / (3 * sites) : item);
    const unsigned slice = line / from.vectors;
    const unsigned row = line % from.vectors;
    const auto* in =
        reinterpret_cast<const Number*>(from.data + slice * from.slice_stride + row * from.pitch);
    for (int p = 0; p < momenta; ++p) {
      auto* out =
          reinterpret_cast<Number*>(const_cast<Complex<Real>*>(to.data) + slice * to.slice_stride +
                                    (Index{p} * from.vectors + row) * to.pitch);
      const auto apply = [&](int site, int k) {
        const Complex<double> phase = phases[Index{p} * sites + site];
        const Number number = in[k];
        const auto product =
            Complex<Real>{static_cast<Real>(phase.re), static_cast<Real>(phase.im)} *
            Complex<Real>{number.first, number.second};
        out[k] = {product.re, product.im};
      };
      if constexpr (on_gpu) {
        const auto k = static_cast<int>(item - Index{line} * 3 * sites);
        apply(k / 3, k);
      } else {
        for (int site = 0; site < sites; ++site) {
          for (int colour = 0; colour < 3; ++colour) apply(site, 3 * site + colour);
        }
      }
    }
  }
};

/// Adds up the matrices of some planes with their phases.
struct AddPlanes {
  const Complex<double>* first_plane;
  const Complex<double>* phases;
  Complex<double>* sum;  ///< without gaps
  int planes;
  int rows;
  int columns;
  Index row_stride;
  Index plane_stride;

  /// On a GPU an item is one number, and on a CPU a row.
  Index items() const { return Index{rows} * (on_gpu ? columns : 1); }

  LATKE_INLINE void operator()(Index item) const {
    const Index i = on_gpu ? item / columns : item;
    const Index first = on_gpu ? item % columns : 0;
    for (Index j = first; j < (on_gpu ? first + 1 : columns); ++j) {
      Complex<double> own = sum[i * columns + j];
      for (int z = 0; z < planes; ++z)
        own = multiply_add(phases[z], first_plane[z * plane_stride + i * row_stride + j], own);
      sum[i * columns + j] = own;
    }
  }
};

/// Writes one gamma matrix's results for a group of momenta, from totals [t][row][column] in which
/// each vector has `spins` rows or columns.
struct CombineSpins {
  const Complex<double>* totals;
  Complex<double>* results;
  int rows;
  int columns;
  int momenta;
  bool left_phased;
  int spins;
  Index momentum_stride;
  Index slice_stride;
  int flip;
  std::array<Complex<double>, 4> elements;

  /// On a GPU an item is one number, and on a CPU a row.
  Index items(int slices) const { return Index{slices} * momenta * rows * (on_gpu ? columns : 1); }

  LATKE_INLINE void operator()(Index item) const {
    const Index line = on_gpu ? item / columns : item;
    const Index i = line % rows;
    const Index p = line / rows % momenta;
    const Index t = line / rows / momenta;
    const Index width = Index{columns} * spins * (left_phased ? 1 : momenta);
    const Index row = left_phased ? line : t * rows + i;
    const Complex<double>* in =
        totals + row * spins * width + (left_phased ? 0 : p * columns * spins);
    auto* out = reinterpret_cast<Word<double>*>(results + t * slice_stride + p * momentum_stride +
                                                i * columns);
    const Index first = on_gpu ? item % columns : 0;
    for (Index j = first; j < (on_gpu ? first + 1 : columns); ++j) {
      Complex<double> sum = spins == 1 ? in[j] : Complex<double>{};
      LATKE_UNROLL
      for (int a = 0; a < 4; ++a) {
        if (spins > 1) sum = multiply_add(elements[a], in[a * width + 4 * j + (a ^ flip)], sum);
      }
      out[j] = {sum.re, sum.im};
    }
  }
};

}  // namespace latke::detail
