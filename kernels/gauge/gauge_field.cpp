#include <latke/kernels/gauge/gauge_field.hpp>

#include <latke/core/stream_loop.hpp>
#include <latke/core/su3_exponential.hpp>
#include <latke/kernels/detail/reducer.hpp>
#include <latke/kernels/gauge/detail/link_loop.hpp>

#include <limits>

namespace latke {
namespace {

/// The square of the defect. NaN stays NaN.
LATKE_INLINE void add_defects(detail::Accumulator& largest, const Matrix<Pack<double>>& u,
                              int sites) {
  using T = Pack<double>;
  const Matrix<T> gram = multiply<Adjoint::right>(u, u) - identity<T>();
  const Complex<T> determinant = inner_product(full_matrix(top_rows<2>(u)).rows[2], u.rows[2]);
  std::array<T, 7> squares{norm2(gram(0, 0)),
                           norm2(gram(0, 1)),
                           norm2(gram(0, 2)),
                           norm2(gram(1, 1)),
                           norm2(gram(1, 2)),
                           norm2(gram(2, 2)),
                           norm2(determinant - Complex<T>{broadcast<T>(1), T{}})};
  for (T& square : squares) square = detail::keep_lanes(square, sites, Operation::max);
  largest.add(Operation::max, squares);
}

template <class Real, int Rows>
struct LargestDefect {
  FieldData<const Real> links;

  LATKE_INLINE void operator()(int mu, const detail::Items& packs,
                               std::array<detail::Accumulator, 1>& largest) const {
    using T = Pack<double>;
    for (Index pack = packs.first; pack < packs.end; pack += packs.step) {
      const int sites = links.layout.pack_sites(pack);
      const Real* link = part_of<Link<Real, Rows>, Real>(links.at_pack(pack), mu);
      for (int lane = 0; lane < sites; lane += width_of<T>) {
        const auto u = make_matrix<T, Rows, 3>([&](int i, int j) {
          const int first = 6 * i + 2 * j;
          return Complex<T>{load_widened(link + lane + component_offset<Real>(first, 2)),
                            load_widened(link + lane + component_offset<Real>(first + 1, 2))};
        });
        add_defects(largest[0], full_matrix(u), sites - lane);
      }
    }
  }
};

template <class Real, int To, int From>
void copy_rows(GaugeField<Real, To>& to, const GaugeField<Real, From>& from) {
  const FieldData<const Real> source = from.template read<Real>();
  const FieldData<Real> target = to.template write<Real>();
  detail::for_each_link(
      "latke::gauge::convert", to.layout(), KOKKOS_LAMBDA(Index pack, int mu) {
        const auto u = detail::load_link<Link<Pack<Real>, From>>(source.at_pack(pack), mu);
        detail::store_link(target.at_pack(pack), mu, top_rows<To>(full_matrix(u)));
      });
}

}  // namespace

template <class Real, int Rows>
void fill_unit(GaugeField<Real, Rows>& links) {
  const FieldData<Real> field = links.template write<Real>();
  detail::for_each_link(
      "latke::gauge::fill_unit", links.layout(), KOKKOS_LAMBDA(Index pack, int mu) {
        detail::store_link(field.at_pack(pack), mu, identity<Pack<Real>, Rows, 3>());
      });
}

template <class Real, int Rows>
void fill_haar(GaugeField<Real, Rows>& links, RandomKey key) {
  const FieldData<Real> field = links.template write<Real>();
  using T = Pack<double>;
  detail::for_each_stream(
      "latke::gauge::fill_haar", links.geometry(), key,
      KOKKOS_LAMBDA(const Coordinates& x, detail::PackStreams& streams) {
        for (int mu = 0; mu < 4; ++mu) {
          const auto normal = make_matrix<T, 2, 3>([&](int, int) {
            const std::array<T, 2> pair = streams.gaussian_pair();
            return Complex<T>{pair[0], pair[1]};
          });
          // Nearly parallel rows leave a defect after one pass.
          const Matrix<T> u = full_matrix(remove_rounding(orthonormalise(normal)));
          Real* link = part_of<Link<Real, Rows>, Real>(field.at_stored(x), mu);
          LATKE_UNROLL
          for (int n = 0; n < 3 * Rows; ++n) {
            store_narrowed(link + component_offset<Real>(2 * n, 2), u(n / 3, n % 3).re);
            store_narrowed(link + component_offset<Real>(2 * n + 1, 2), u(n / 3, n % 3).im);
          }
        }
      });
}

template <class Real>
void fill_momenta(MomentumField<Real>& momenta, RandomKey key) {
  const FieldData<Real> field = momenta.template write<Real>();
  using T = Pack<double>;
  detail::for_each_stream(
      "latke::gauge::fill_momenta", momenta.geometry(), key,
      KOKKOS_LAMBDA(const Coordinates& x, detail::PackStreams& streams) {
        // P = i p_a T_a with normal p_a and half the Gell-Mann matrices for T_a.
        Real* site = field.at_stored(x);
        for (int c = 0; c < 32; c += 2) {
          std::array<T, 2> p = streams.gaussian_pair();
          const T eighth = broadcast<T>(std::numbers::inv_sqrt3) * p[1];
          if (c % 8 == 6) p = {eighth + p[0], eighth - p[0]};
          LATKE_UNROLL
          for (int part = 0; part < 2; ++part)
            store_narrowed(site + component_offset<Real>(c + part, 32), 0.5 * p[part]);
        }
      });
}

template <class Real, int Rows>
double su3_defect(const GaugeField<Real, Rows>& links) {
  detail::Reducer reducer(links.geometry(), 4);
  reducer.launch<detail::Teams<128, 3, 1>>(
      "latke::gauge::su3_defect", std::array{Operation::max}, links.layout().pack_box().volume(),
      LargestDefect<Real, Rows>{links.template read<Real>()}, 4);
  Total largest;
  for (const Total& direction : reducer.global_totals()) largest += direction;
  return std::sqrt(value_of(largest, Operation::max));
}

template <class Real>
void reunitarise(Su3Field<Real>& links) {
  const FieldData<Real> field = links.template write<Real>();
  const Box sites{{}, links.layout().extent};
  for_each_index(
      "latke::gauge::reunitarise", sites.volume(), KOKKOS_LAMBDA(Index site) {
        Real* start = field.at_stored(sites.point<4>(site));
        for (int mu = 0; mu < 4; ++mu) {
          Real* link = part_of<Link<Real, 2>, Real>(start, mu);
          store_components<Real>(link, orthonormalise(load_components<Link<Real, 2>, Real>(link)));
        }
      });
}

template <class Real>
double convert(Su3Field<Real>& to, const GaugeField<Real>& from) {
  to.geometry().require_same(from.geometry(), "convert");
  const double defect = su3_defect(from);
  if (!(defect <= su3_tolerance)) {
    throw Error("the links are not in SU(3): U U^+ or det U is off by ", defect, ", and at most ",
                su3_tolerance, " counts as rounding");
  }
  copy_rows(to, from);
  if (defect <= 32 * std::numeric_limits<Real>::epsilon()) return 0;
  reunitarise(to);
  return defect;
}

template <class Real>
void convert(GaugeField<Real>& to, const Su3Field<Real>& from) {
  to.geometry().require_same(from.geometry(), "convert");
  copy_rows(to, from);
}

template <class Real, int Rows>
void update_links(GaugeField<Real, Rows>& links, const MomentumField<Real>& momenta, double step) {
  using T = Pack<Real>;
  links.geometry().require_same(momenta.geometry(), "update_links");
  const FieldData<const Real> p = momenta.template read<Real>();
  const FieldData<Real> u = links.template write<Real>();
  detail::for_each_link(
      "latke::gauge::update_links", links.layout(), KOKKOS_LAMBDA(Index pack, int mu) {
        const Real* momentum = p.at_pack(pack);
        Real* site = u.at_pack(pack);
        detail::prefetch_link<Algebra<T>>(momentum, mu);
        detail::prefetch_link<Link<T, Rows>>(site, mu);
        const auto link = detail::load_link<Link<T, Rows>>(site, mu);
        const auto x = broadcast<T>(step) * detail::load_link<Algebra<T>>(momentum, mu);
        detail::store_link(site, mu, remove_rounding(rotate(x, link)));
      });
}

#define LATKE_INSTANTIATE_STORAGE(Real, Rows)                  \
  template void fill_unit(GaugeField<Real, Rows>&);            \
  template void fill_haar(GaugeField<Real, Rows>&, RandomKey); \
  template double su3_defect(const GaugeField<Real, Rows>&);   \
  template void update_links(GaugeField<Real, Rows>&, const MomentumField<Real>&, double);
LATKE_FOR_GAUGE_FIELDS(LATKE_INSTANTIATE_STORAGE)

#define LATKE_INSTANTIATE(Real)                                      \
  template void fill_momenta(MomentumField<Real>&, RandomKey);       \
  template void reunitarise(Su3Field<Real>&);                        \
  template double convert(Su3Field<Real>&, const GaugeField<Real>&); \
  template void convert(GaugeField<Real>&, const Su3Field<Real>&);
LATKE_INSTANTIATE(float)
LATKE_INSTANTIATE(double)
#undef LATKE_INSTANTIATE

}  // namespace latke
