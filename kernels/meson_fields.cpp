// The smaller set is copied, piece by piece, with the phases of a group of momenta. A gamma matrix
// is then four products of single spins. For many, all sixteen pairs of spins are one product.
#include <latke/kernels/meson_fields.hpp>

#include <latke/kernels/detail/slice_products.hpp>

#include <cmath>
#include <numbers>

namespace latke {
namespace {

using detail::GemmOperand;

constexpr int least_piece_sites = 16;

bool all_pairs_pay(std::size_t gammas) { return gammas >= 4; }

struct MesonWorkspace {
  Scratch<double> phased;
  Scratch<Complex<double>> phases;
  Scratch<Momentum> momenta;
};

/// Fills [momentum][site] for some sites of a slice.
void fill_phases(Complex<double>* phases, const Geometry& geometry, const Momentum* momenta,
                 int count, double sign, Index first_site, Index sites) {
  const Box local = geometry.local_box();
  const Coordinates extent = geometry.global_box().extent;
  for_each_index(
      "latke::meson_fields::phases", count * sites, KOKKOS_LAMBDA(Index item) {
        const Coordinates x = local.point<4>(first_site + item % sites);
        double turns = 0;
        for (int axis = 0; axis < 3; ++axis) {
          turns += momenta[item / sites][axis] * x[axis] / extent[axis];
        }
        const double angle = sign * 2 * std::numbers::pi * (turns - std::rint(turns));
        phases[item] = {std::cos(angle), std::sin(angle)};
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
    using Number = detail::Word<Real>;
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
    auto* out = reinterpret_cast<detail::Word<double>*>(results + t * slice_stride +
                                                        p * momentum_stride + i * columns);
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

Complex<double> element_of(const Gamma& gamma, int row) {
  return {gamma.element(row).real(), gamma.element(row).imag()};
}

template <class Real>
class MesonContraction {
 public:
  MesonContraction(const AnyVectorSet& left, const AnyVectorSet& right, const MesonKinds& kinds,
                   Index work_bytes)
      : left_(left),
        right_(right),
        kinds_(kinds),
        geometry_(left.geometry()),
        work_bytes_(work_bytes),
        left_phased_(left.size() < right.size()),
        spins_(left.layout().spins),
        spread_(spins_ > 1 && all_pairs_pay(kinds.gammas.size()) ? spins_ : 1),
        slices_(geometry_.local_box().extent[3]) {}

  void run(SliceMatrices& result) {
    const int count = static_cast<int>(kinds_.momenta.size());
    Momentum* momenta = geometry_.workspace<MesonWorkspace>().momenta.reserve(
        geometry_, "latke::meson_fields::momenta", count);
    const bool at_rest = count == 1 && kinds_.momenta[0] == Momentum{};
    if (!at_rest) {
      Kokkos::deep_copy(Buffer<Momentum>(momenta, count),
                        Buffer<const Momentum, Kokkos::HostSpace>(kinds_.momenta.data(), count));
    }
    const int group = ceil_divide(count, ceil_divide(count, largest_group()));
    const std::span<const Gamma> gammas = kinds_.gammas;
    const std::size_t together = spread_ > 1 ? gammas.size() : 1;
    for (int first = 0; first < count; first += group) {
      const int own = std::min(group, count - first);
      for (std::size_t gamma = 0; gamma < gammas.size(); gamma += together) {
        const Complex<double>* totals =
            multiply(at_rest ? nullptr : momenta + first, own, gammas[gamma]);
        for (std::size_t n = gamma; n < gamma + together; ++n) {
          combine(result, totals, first, own, static_cast<int>(n));
        }
      }
    }
    detail::share_slices(geometry_, result);
  }

 private:
  const AnyVectorSet& phased_set() const { return left_phased_ ? left_ : right_; }

  /// What one momentum adds to the copy of a site.
  Index site_bytes() const {
    return (Index{phased_set().size()} * spins_ * 3 + 2) * Index{sizeof(Complex<Real>)};
  }

  /// Momenta are grouped until GEMM no longer waits for the other set's memory.
  int largest_group() const {
    constexpr int wide = 256;
    const Index totals = Index{sizeof(Complex<double>)} * spread_ * spread_ * left_.size() *
                         right_.size() * (geometry_.largest_local_box().extent[3] + 1);
    const Index room = work_bytes_ / 4 / std::max(totals, 3 * least_piece_sites * site_bytes());
    return static_cast<int>(
        std::max<Index>(1, std::min<Index>(room, wide / (phased_set().size() * spread_))));
  }

  /// Every spin of every vector is a row.
  GemmOperand<Real> spin_rows(const AnyVectorSet& set, int slice, Index site) const {
    const VectorSetLayout& layout = set.layout();
    const auto* start = reinterpret_cast<const Complex<Real>*>(set.data<Real>());
    return {start + slice * layout.slice_stride + 3 * site, set.size() * spins_, layout.spin_pitch,
            layout.slice_stride};
  }

  void add(detail::SliceProducts<Real>& products, const GemmOperand<Real>& left,
           const GemmOperand<Real>& right, const Gamma& gamma, int slice, int slices,
           Index sites) const {
    if (spread_ > 1) return products.add(left, right, slice, slices, 3 * sites);
    const auto one_spin = [&](const GemmOperand<Real>& all, int spin) {
      return GemmOperand<Real>{all.data + spin * all.pitch, all.vectors / spins_,
                               all.pitch * spins_, all.slice_stride};
    };
    for (int spin = 0; spin < spins_; ++spin) {
      products.add(one_spin(left, spin), one_spin(right, gamma.column(spin)), slice, slices,
                   3 * sites, element_of(gamma, spin));
    }
  }

  /// The totals for a group of momenta, which is null at rest.
  const Complex<double>* multiply(const Momentum* momenta, int count, const Gamma& gamma) const {
    const Index all_sites = left_.layout().slice.volume();
    // A CPU's copy stays in the caches until GEMM reads it.
    const Index copy_bytes = std::min(work_bytes_ / 2, on_gpu ? work_bytes_ : Index{1} << 23);
    const Index room = copy_bytes / (count * site_bytes()) - least_piece_sites;
    const detail::Piece piece =
        momenta == nullptr ? detail::Piece{all_sites, slices_}
                           : detail::cut_slices(all_sites, slices_, room, least_piece_sites);
    detail::SliceProducts<Real> products(
        geometry_, left_.size() * spread_ * (left_phased_ ? count : 1),
        right_.size() * spread_ * (left_phased_ ? 1 : count), Conjugate::left, piece.slices,
        3 * std::min(piece.sites, all_sites), work_bytes_ / 4);
    if (momenta == nullptr) {
      add(products, spin_rows(left_, 0, 0), spin_rows(right_, 0, 0), gamma, 0, slices_, all_sites);
      return products.totals();
    }
    auto& workspace = geometry_.workspace<MesonWorkspace>();
    const int rows = count * phased_set().size() * spins_;
    const Index pitch = detail::gemm_pitch(3 * piece.sites);
    const Index words = pitch * rows * piece.slices * Index{sizeof(Complex<Real>) / sizeof(double)};
    const GemmOperand<Real> copy{
        reinterpret_cast<Complex<Real>*>(workspace.phased.reserve(
            geometry_, "latke::meson_fields::phased", most_on_any_rank(geometry_, words))),
        rows, pitch, pitch * rows};
    Complex<double>* phases = workspace.phases.reserve(
        geometry_, "latke::meson_fields::phases", most_on_any_rank(geometry_, count * piece.sites));
    for (Index site = 0; site < all_sites; site += piece.sites) {
      const Index sites = std::min(piece.sites, all_sites - site);
      // The left vectors will be conjugated, and their phases with them.
      fill_phases(phases, geometry_, momenta, count, left_phased_ ? -1 : 1, site, sites);
      for (int slice = 0; slice < slices_; slice += piece.slices) {
        const int slices = std::min(piece.slices, slices_ - slice);
        const ApplyPhases<Real> apply{spin_rows(phased_set(), slice, site), copy, phases,
                                      static_cast<int>(sites), count};
        for_each_index("latke::meson_fields::apply_phases", apply.items(slices), apply);
        add(products, left_phased_ ? copy : spin_rows(left_, slice, site),
            left_phased_ ? spin_rows(right_, slice, site) : copy, gamma, slice, slices, sites);
      }
    }
    return products.totals();
  }

  void combine(SliceMatrices& result, const Complex<double>* totals, int first_momentum,
               int momenta, int gamma) const {
    const Index size = Index{left_.size()} * right_.size();
    const Index momentum_stride = size * std::ssize(kinds_.gammas);
    const Index slice_stride = momentum_stride * std::ssize(kinds_.momenta);
    Complex<double>* results = result.data() + geometry_.local_box().first[3] * slice_stride +
                               first_momentum * momentum_stride + gamma * size;
    const Gamma& matrix = kinds_.gammas[gamma];
    CombineSpins kernel{
        totals,  results,         left_.size(), right_.size(),    momenta, left_phased_,
        spread_, momentum_stride, slice_stride, matrix.column(0), {}};
    for (int row = 0; row < 4; ++row) kernel.elements.at(row) = element_of(matrix, row);
    for_each_index("latke::meson_fields::combine", kernel.items(slices_), kernel);
  }

  const AnyVectorSet& left_;
  const AnyVectorSet& right_;
  const MesonKinds& kinds_;
  const Geometry& geometry_;
  Index work_bytes_;
  bool left_phased_;
  int spins_;
  int spread_;  ///< the rows or columns of the totals for each vector
  int slices_;
};

}  // namespace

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
    MesonContraction<float>(left, right, kinds, work_bytes).run(matrices);
  } else {
    MesonContraction<double>(left, right, kinds, work_bytes).run(matrices);
  }
}

double meson_field_bytes(const Geometry& geometry, int rows, int columns, int gammas, int momenta) {
  const double matrix = 1.0 * sizeof(Complex<double>) * rows * columns;
  const double result = matrix * geometry.extents()[3] * gammas * momenta;
  const double totals =
      matrix * (all_pairs_pay(gammas) ? 16 : 1) * (geometry.largest_local_box().extent[3] + 1);
  return result + totals +
         2.0 * least_piece_sites * sizeof(Spinor<double>) * std::min(rows, columns);
}

}  // namespace latke
