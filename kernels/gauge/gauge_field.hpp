// Gauge fields and momenta. U_mu(x) leads from x to x + mu. All calls are collective.
#pragma once

#include <latke/core/field.hpp>
#include <latke/core/su3.hpp>

#include <cstdint>

namespace latke {

struct RandomKey;

/// With three rows it holds any complex matrices, as files may.
template <class Real, int Rows = 3>
using GaugeField = Field<std::array<Link<Real, Rows>, 4>, 4>;

/// SU(3) links as their first two rows: smaller and faster.
template <class Real>
using Su3Field = GaugeField<Real, 2>;

template <class Real>
using MomentumField = Field<std::array<Algebra<Real>, 4>, 4>;

/// Links further from SU(3) than this are refused; single precision rounds a hundred times finer.
inline constexpr double su3_tolerance = 1e-4;

template <class Real, int Rows>
void fill_unit(GaugeField<Real, Rows>& links);

/// Independent links, uniform on SU(3).
template <class Real, int Rows>
void fill_haar(GaugeField<Real, Rows>& links, RandomKey key);

/// Momenta with the weight exp(tr P²).
template <class Real>
void fill_momenta(MomentumField<Real>& momenta, RandomKey key);

/// The largest modulus, over all links, of an element of U U† - 1 or of det U - 1.
template <class Real, int Rows>
double su3_defect(const GaugeField<Real, Rows>& links);

/// Orthonormalises the rows of every link.
template <class Real>
void reunitarise(Su3Field<Real>& links);

/// Throws if the defect is above `su3_tolerance`. Links that are in SU(3) to the precision of
/// `Real` keep their bits, and 0 is returned. Otherwise they are reunitarised, and the defect that
/// this removed is returned.
template <class Real>
double convert(Su3Field<Real>& to, const GaugeField<Real>& from);

template <class Real>
void convert(GaugeField<Real>& to, const Su3Field<Real>& from);

/// U <- exp(step P) U.
template <class Real, int Rows>
void update_links(GaugeField<Real, Rows>& links, const MomentumField<Real>& momenta, double step);

}  // namespace latke

/// Instantiates `what(Real, Rows)` for both precisions and both link storages.
#define LATKE_FOR_GAUGE_FIELDS(what) what(float, 2) what(float, 3) what(double, 2) what(double, 3)
