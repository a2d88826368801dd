// Compiled once for each precision and link storage, given as LATKE_REAL and LATKE_ROWS.
#include <latke/kernels/gauge/observables.hpp>

#include <latke/kernels/detail/reducer.hpp>
#include <latke/kernels/gauge/detail/link_loop.hpp>
#include <latke/kernels/gauge/detail/slab_order.hpp>
#include <latke/kernels/gauge/detail/walk.hpp>
#include <latke/kernels/gauge/force.hpp>

#include <numbers>

namespace latke {
namespace {

using detail::Accumulator;
using detail::add_sites;
using detail::Walker;

constexpr int mu = detail::along_mu;
constexpr int nu = detail::along_nu;

/// A term is computed in `Parts` parts at each pack, and adds to `Outputs` sums. On a GPU its teams
/// have `Threads`, of which `Resident` fit in double precision, and its slabs are at most `Slab`
/// wide.
template <int Parts, std::size_t Outputs, int Threads, int Resident, unsigned Slab = 8>
struct TermShape {
  static constexpr int parts = Parts;
  static constexpr std::size_t outputs = Outputs;
  static constexpr unsigned gpu_slab = Slab;
  template <class Real>
  using Shape = detail::Teams<Threads, Resident * sizeof(double) / sizeof(Real), 1, 1, 16>;
};

/// Planes 0 to 2 are yz, zx and xy, and planes 3 to 5 their duals xt, yt and zt.
template <class Cursor>
LATKE_INLINE Walker<Cursor> in_plane(const Cursor& cursor, int plane) {
  const int first = plane < 3 ? (plane + 1) % 3 : plane - 3;
  return {cursor, {cursor.axis(first), cursor.axis(plane < 3 ? (plane + 2) % 3 : 3)}};
}

/// One part does all planes, so that it reads the site's own links once.
struct PlaquetteTerm : TermShape<1, 2, 256, 1, 32> {
  template <class Cursor>
  LATKE_INLINE void operator()(const Cursor& cursor, int /*part*/,
                               std::array<Accumulator, outputs>& sums) const {
    std::array<typename Cursor::T, outputs> traces{};
    LATKE_UNROLL
    for (int plane = 0; plane < 6; ++plane) {
      const Walker<Cursor> here = in_plane(cursor, plane);
      traces[plane / 3] += real_inner_product(full_matrix(here.template product<mu, nu>()),
                                              full_matrix(here.template product<nu, mu>()));
    }
    add_sites(sums[0], traces[0], cursor.sites());
    add_sites(sums[1], traces[1], cursor.sites());
  }
};

/// A part is a plane and its dual. The sums are of the plaquettes' traces, and of -tr F F in the
/// same plane and in dual ones, with F four times too large.
struct CloverTerm : TermShape<3, 4, 128, 2> {
  template <class Cursor>
  LATKE_INLINE void operator()(const Cursor& cursor, int part,
                               std::array<Accumulator, outputs>& sums) const {
    using T = Cursor::T;
    Algebra<T> spatial{};
    LATKE_NO_UNROLL
    for (int plane = part; plane < 6; plane += 3) {
      const Walker<Cursor> here = in_plane(cursor, plane);
      Matrix<T> leaves = full_matrix(here.template product<mu, nu, -mu, -nu>());
      const T plaquette = trace(leaves).re;
      here.template add_product<nu, -mu, -nu, mu>(leaves);
      here.template add_product<-mu, -nu, mu, nu>(leaves);
      here.template add_product<-nu, mu, nu, -mu>(leaves);
      const Algebra<T> strength = traceless_antihermitian(leaves);
      add_sites(sums[2], inner_product(strength, strength), cursor.sites());
      if (plane < 3) {
        add_sites(sums[0], plaquette, cursor.sites());
        spatial = strength;
      } else {
        add_sites(sums[1], plaquette, cursor.sites());
        add_sites(sums[3], inner_product(spatial, strength), cursor.sites());
      }
    }
  }
};

/// The sum of weight (3 - Re tr W) over a program's loops.
struct LoopsTerm : TermShape<detail::HopProgram::max_parts, 1, 192, 2> {
  detail::HopsOnDevice program;

  template <class Cursor>
  LATKE_INLINE void operator()(const Cursor& cursor, int part,
                               std::array<Accumulator, outputs>& sums) const {
    using T = Cursor::T;
    using Value = Cursor::Value;
    T sum{};
    detail::run_hops(
        cursor, program, part,
        [&](const Value& loop, double weight) {
          sum = fma(broadcast<T>(weight), broadcast<T>(3) - trace(full_matrix(loop)).re, sum);
        },
        [](const Value&, bool) {});
    add_sites(sums[0], sum, cursor.sites());
  }
};

struct LinkTraceTerm : TermShape<4, 1, 256, 2> {
  template <class Cursor>
  LATKE_INLINE void operator()(const Cursor& cursor, int direction,
                               std::array<Accumulator, outputs>& sums) const {
    typename Cursor::Value spare;
    add_sites(sums[0], trace(full_matrix(cursor.link({}, direction, spare))).re, cursor.sites());
  }
};

template <class Real, int Rows, class Term>
struct SumTerms {
  using Parts = detail::PackParts<Term::parts>;

  detail::LinkField<Real, Rows> links;
  detail::SlabOrder order;
  Term term;

  LATKE_FLATTEN void operator()(int /*group*/, const detail::Items& items,
                                std::array<Accumulator, Term::outputs>& sums) const {
    for (Index next = items.first; next < items.end; next += items.step) {
      const auto item = static_cast<unsigned>(next);
      if (Parts::pack(item) >= order.packs()) continue;
      const detail::LinkCursor<Real, Rows> cursor(links, order[Parts::pack(item)]);
      Parts::for_each(item, [&](int part) { term(cursor, part, sums); });
    }
  }
};

template <class Real, int Rows, class Term>
std::array<double, Term::outputs> sum_terms(const char* label, const GaugeField<Real, Rows>& links,
                                            int depth, const Term& term) {
  using Kernel = SumTerms<Real, Rows, Term>;
  const Region region(label);
  detail::reserve_gauge_halo(links, depth);
  detail::Reducer reducer(links.geometry(), Term::outputs, 6);
  const HaloNeed need{&links, depth};
  // One time slice of a slab must stay in a GPU's cache.
  const auto fitting = static_cast<unsigned>(std::sqrt(32768 / links.layout().extent[0]));
  const unsigned slab = on_gpu ? std::clamp(fitting, 8U, unsigned{Term::gpu_slab}) : 8;
  sweep_with_halos(links.geometry(), {&need, 1}, links.layout(), [&](const Patch& patch) {
    const Kernel kernel{detail::LinkField<Real, Rows>(links), {patch, links.layout(), slab}, term};
    reducer.launch<typename Term::template Shape<Real>>(
        label, std::array<Operation, Term::outputs>{}, Kernel::Parts::items(kernel.order.packs()),
        kernel);
  });
  return reducer.sums<Term::outputs>();
}

double volume_of(const AnyField& field) { return static_cast<double>(field.geometry().volume()); }

}  // namespace

template <class Real, int Rows>
Plaquettes plaquettes(const GaugeField<Real, Rows>& links) {
  const auto sums = sum_terms("latke::plaquettes", links, 1, PlaquetteTerm{});
  return {sums[0] / (9 * volume_of(links)), sums[1] / (9 * volume_of(links))};
}

template <class Real, int Rows>
CloverObservables clover(const GaugeField<Real, Rows>& links) {
  const auto sums = sum_terms("latke::clover", links, 1, CloverTerm{});
  const double volume = volume_of(links);
  return {{sums[0] / (9 * volume), sums[1] / (9 * volume)},
          sums[2] / (16 * volume),
          sums[3] / (64 * std::numbers::pi * std::numbers::pi)};
}

template <class Real, int Rows>
double gauge_action(const GaugeField<Real, Rows>& links, const Action& action, double beta) {
  const LoopsTerm term{{}, detail::on_device(action.loop_program(), links.geometry())};
  return beta / 3 * sum_terms("latke::gauge_action", links, action.loop_program()->depth, term)[0];
}

template <class Real, int Rows>
double mean_loop(const GaugeField<Real, Rows>& links, const std::string& shape) {
  const Action loops({{shape, 1}});
  return 1 - gauge_action(links, loops, 1) / (loops.weight() * volume_of(links));
}

template <class Real, int Rows>
double link_trace(const GaugeField<Real, Rows>& links) {
  return sum_terms("latke::link_trace", links, 0, LinkTraceTerm{})[0] / (12 * volume_of(links));
}

template <class Real, int Rows>
double force_norm2(const GaugeField<Real, Rows>& links, const Action& action, double beta) {
  MomentumField<Real> force(links.lattice());
  detail::apply_force(force, links, action.table(), {0, 1});
  return beta * beta / 18 * kinetic_energy(force);
}

using Links = GaugeField<LATKE_REAL, LATKE_ROWS>;
template Plaquettes plaquettes(const Links&);
template CloverObservables clover(const Links&);
template double gauge_action(const Links&, const Action&, double);
template double mean_loop(const Links&, const std::string&);
template double link_trace(const Links&);
template double force_norm2(const Links&, const Action&, double);

}  // namespace latke
