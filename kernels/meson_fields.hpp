// Hadrons' meson field, M(p, gamma, t, i, j) = the sum over sites x of slice t of
// exp(+2 pi i sum_k p_k x_k / L_k) left_i(x)† gamma right_j(x).
#pragma once

#include <latke/kernels/gamma.hpp>
#include <latke/kernels/spatial_sum.hpp>

namespace latke {

/// In units of 2 pi / L along x, y and z. It need not be whole.
using Momentum = std::array<double, 3>;

struct MesonKinds {
  static constexpr std::size_t max_count = 1 << 16;

  std::vector<Gamma> gammas;
  std::vector<Momentum> momenta{{0, 0, 0}};

  /// Throws unless these suit vectors with such sites: Wilson ones, or staggered ones with the
  /// identity alone.
  void check(const SiteFormat& site) const;
};

/// The result, on the host. Passing the same one again reuses its memory.
class MesonFields {
 public:
  /// `momentum` and `gamma` count in the order in which they were asked for.
  const Complex<double>& operator()(int momentum, int gamma, int t, int i, int j) const {
    return matrices_(t, (momentum * gammas_ + gamma) * rows_ + i, j);
  }

  /// Collective. Leaves the numbers undefined, as [t][momentum][gamma][i][j].
  SliceMatrices& resize(const Geometry& geometry, const MesonKinds& kinds, int rows, int columns);

 private:
  SliceMatrices matrices_;
  int gammas_ = 0;
  int rows_ = 0;
};

inline constexpr Index default_meson_work_bytes = on_gpu ? Index{1} << 31 : Index{1} << 26;

/// Collective. Every rank gets all slices. Results on different rank grids agree to rounding.
void meson_fields(MesonFields& result, const AnyVectorSet& left, const AnyVectorSet& right,
                  const MesonKinds& kinds, Index work_bytes = default_meson_work_bytes);

/// What that call holds on a rank beside the vectors and `work_bytes`, at most.
double meson_field_bytes(const Geometry& geometry, int rows, int columns, int gammas, int momenta);

}  // namespace latke
