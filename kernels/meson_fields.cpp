#include <latke/kernels/meson_fields.hpp>

#include <latke/kernels/detail/meson_contraction.hpp>

#include <cmath>

namespace latke {

void MesonKinds::check(const SiteFormat& site) const {
  const bool staggered = site.shape == std::vector{3};
  if (!site.complex || (!staggered && site.shape != std::vector{4, 3})) {
    throw Error("meson fields need vectors of 4x3 or of 3 complex numbers at a site");
  }
  if (gammas.empty() || momenta.empty() || gammas.size() * momenta.size() > max_count) {
    throw Error(text(gammas.size()), " gamma matrices with ", momenta.size(),
                " momenta are outside the limit of 1 to ", max_count, " meson fields");
  }
  for (const Gamma& gamma : gammas) {
    if (staggered && gamma.name() != "Identity") {
      throw Error("staggered vectors have no spin, so they take Identity alone, not ",
                  gamma.name());
    }
  }
  for (const Momentum& momentum : momenta) {
    for (const double component : momentum) {
      if (std::abs(component) <= Geometry::max_extent) continue;
      throw Error("the momentum ", join(momentum, ","), " is beyond any lattice's");
    }
  }
}

SliceMatrices& MesonFields::resize(const Geometry& geometry, const MesonKinds& kinds, int rows,
                                   int columns) {
  const Index all_rows = std::ssize(kinds.gammas) * std::ssize(kinds.momenta) * rows;
  if (all_rows > std::numeric_limits<int>::max()) {
    throw Error("meson_fields: the result would have more than 2^31 rows");
  }
  matrices_.resize(geometry, static_cast<int>(all_rows), columns);
  gammas_ = static_cast<int>(kinds.gammas.size());
  rows_ = rows;
  return matrices_;
}

void meson_fields(MesonFields& result, const AnyVectorSet& left, const AnyVectorSet& right,
                  const MesonKinds& kinds, Index work_bytes) {
  const Region region("latke::meson_fields");
  detail::require_matching(left, right, "meson_fields");
  if (left.geometry().dimensions() != 4) throw Error("meson fields need four dimensions");
  kinds.check(left.format());
  SliceMatrices& matrices = result.resize(left.geometry(), kinds, left.size(), right.size());
  if (left.format().real_bytes == sizeof(float)) {
    detail::MesonContraction<float>(left, right, kinds, work_bytes).run(matrices);
  } else {
    detail::MesonContraction<double>(left, right, kinds, work_bytes).run(matrices);
  }
}

double meson_field_bytes(const Geometry& geometry, int rows, int columns, int gammas, int momenta) {
  const double matrix = 1.0 * sizeof(Complex<double>) * rows * columns;
  const double result = matrix * geometry.extents()[3] * gammas * momenta;
  const double totals = matrix * (detail::all_pairs_pay(gammas) ? 16 : 1) *
                        (geometry.largest_local_box().extent[3] + 1);
  return result + totals +
         2.0 * detail::least_piece_sites * sizeof(Spinor<double>) * std::min(rows, columns);
}

}  // namespace latke
