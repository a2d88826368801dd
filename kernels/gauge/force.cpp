// Compiled once for each precision and link storage, given as LATKE_REAL and LATKE_ROWS.
#include <latke/kernels/gauge/force.hpp>

#include <latke/core/su3_exponential.hpp>
#include <latke/kernels/gauge/detail/link_loop.hpp>
#include <latke/kernels/gauge/detail/slab_order.hpp>
#include <latke/kernels/gauge/detail/staples.hpp>

namespace latke::detail {
namespace {

template <class Real, int Rows, class Staples>
struct ForceKernel {
  using T = Pack<Real>;
  using Links = PackParts<4>;
  static constexpr int team_threads = 4 * warp_size;

  LinkField<Real, Rows> links;
  LinkStorage<Real, Algebra<T>> momenta;
  LinkStorage<Real, Link<T, Rows>> new_links;
  SlabOrder order;
  Staples staples;
  Real keep;
  Real factor;
  Real drift;
  bool store;
  bool tidy;

  LATKE_INLINE void visit(const LinkCursor<Real, Rows>& cursor, const std::array<int, 4>& x,
                          int mu) const {
    Real* momentum = momenta.address(momenta.slot(x), mu);
    prefetch(momentum, sizeof(Algebra<T>));
    if (!on_gpu && new_links.data != nullptr) {
      prefetch(new_links.address(new_links.slot(x), mu), sizeof(Link<T, Rows>));
    }
    const Matrix<T> sum = staples(cursor, mu);
    Link<T, Rows> spare;
    const Link<T, Rows>& link = cursor.link({}, mu, spare);
    Algebra<T> result{};
    if (keep != 0) result = (keep - T{}) * load_components<Algebra<T>, T>(momentum);
    result = fma(factor - T{}, traceless_antihermitian(times<false>(Factor<T, Rows>(link), sum)),
                 result);
    if (store) store_components<T>(momentum, result);
    if (new_links.data == nullptr) return;
    Link<T, Rows> moved = rotate((drift - T{}) * result, link);
    if (tidy) moved = remove_rounding(moved);
    store_components<T>(new_links.address(new_links.slot(x), mu), moved);
  }

#if LATKE_GPU
  LATKE_INLINE void operator()(const Team& team) const {
    const unsigned item = team.league_rank() * team_threads + team.team_rank();
    if (Links::pack(item) >= order.packs()) return;
    const std::array<int, 4> x = order[Links::pack(item)];
    Links::for_each(item, [&](int mu) { visit({links, x}, x, mu); });
  }

  void launch() const {
    for_each_team<team_threads, Staples::resident_teams(sizeof(Link<T, Rows>))>(
        "latke::gauge::force", Links::items(order.packs()) / team_threads, *this);
  }
#else
  LATKE_FLATTEN void operator()(Index pack) const {
    const std::array<int, 4> x = order[pack];
    const LinkCursor<Real, Rows> cursor(links, x);
    Links::for_each(pack, [&](int mu) { visit(cursor, x, mu); });
  }

  void launch() const { for_each_index("latke::gauge::force", order.packs(), *this); }
#endif
};

template <class Real, int Rows, class Staples>
void sweep(MomentumField<Real>& momenta, const GaugeField<Real, Rows>& links, int depth,
           const Staples& staples, const ForceUse& use) {
  using Kernel = ForceKernel<Real, Rows, Staples>;
  const HaloNeed need{&links, depth};
  sweep_with_halos(links.geometry(), {&need, 1}, links.layout(), [&](const Patch& patch) {
    decltype(Kernel::new_links) new_links{};
    if (use.new_links != nullptr) new_links = decltype(new_links)(use.new_links->write<Real>());
    Kernel{LinkField<Real, Rows>(links),
           decltype(Kernel::momenta)(momenta.template write<Real>()),
           new_links,
           SlabOrder(patch, links.layout()),
           staples,
           static_cast<Real>(use.keep),
           static_cast<Real>(use.factor),
           static_cast<Real>(use.drift),
           use.store,
           use.remove_rounding}
        .launch();
  });
}

}  // namespace

template <class Real, int Rows>
void apply_force(MomentumField<Real>& momenta, const GaugeField<Real, Rows>& links,
                 const PathTable& table, const ForceUse& use) {
  links.geometry().require_same(momenta.geometry(), "gauge_force");
  const std::optional<UsualShapes>& shapes = table.usual_shapes();
  const int depth = table.halo_depth();
  reserve_gauge_halo(links, depth);
  const auto run = [&](const auto& staples, double unit) {
    ForceUse scaled = use;
    scaled.factor *= unit;
    sweep(momenta, links, depth, staples, scaled);
  };
  if (shapes && shapes->rectangle == 0 && shapes->parallelogram == 0) {
    return run(PlaquetteStaples{}, shapes->plaquette);
  }
  // The rectangles' coefficient is the unit, so it must not be out of all proportion.
  const auto in_proportion = [&](double other) {
    return std::abs(other) < 1e12 * std::abs(shapes->rectangle);
  };
  if (!shapes || !in_proportion(shapes->plaquette) || !in_proportion(shapes->parallelogram)) {
    return run(GeneralStaples{on_device(table.program(), links.geometry())}, 1);
  }
  const auto plaquette = static_cast<Real>(shapes->plaquette / shapes->rectangle);
  const auto parallelogram = static_cast<Real>(shapes->parallelogram / shapes->rectangle);
  if (shapes->parallelogram == 0)
    return run(ImprovedStaples<Real, false>{plaquette, 0}, shapes->rectangle);
  run(ImprovedStaples<Real, true>{plaquette, parallelogram}, shapes->rectangle);
}

template void apply_force(MomentumField<LATKE_REAL>&, const GaugeField<LATKE_REAL, LATKE_ROWS>&,
                          const PathTable&, const ForceUse&);

}  // namespace latke::detail
