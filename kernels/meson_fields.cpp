// The smaller set is copied, piece by piece, with the phases of a group of momenta. A gamma matrix
// is then four products of single spins. For many, all sixteen pairs of spins are one product.
#include <latke/kernels/meson_fields.hpp>

#include <latke/kernels/detail/meson_kernels.hpp>
#include <latke/kernels/detail/slice_products.hpp>

#include <cmath>

namespace latke {
namespace {

using detail::GemmOperand;

constexpr int least_piece_sites = 16;

bool all_pairs_pay(std::size_t gammas) { return gammas >= 4; }

struct MesonWorkspace {
  Scratch<double> copies;  ///< of vectors with their phases, or of results on their way out
  Scratch<Complex<double>> phases;
  Scratch<Momentum> momenta;
  Exec beside = side_instance();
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

  void run(SliceMatrices& result) const {
    Complex<double>* own = result.data() + geometry_.local_box().first[3] * slice_results();
    const bool at_rest = kinds_.momenta == std::vector{Momentum{}};
    const Index staged_slices = work_bytes_ / 2 / (slice_results() * Index{sizeof(*own)});
    if (on_gpu && at_rest && spread_ > 1 && staged_slices > 0) {
      run_staged(own, staged_slices);
    } else {
      run_in_groups(own, at_rest);
    }
    detail::share_slices(geometry_, result);
  }

 private:
  Index slice_results() const {
    return std::ssize(kinds_.momenta) * std::ssize(kinds_.gammas) * left_.size() * right_.size();
  }

  void run_in_groups(Complex<double>* results, bool at_rest) const {
    const int count = static_cast<int>(kinds_.momenta.size());
    Momentum* momenta = geometry_.workspace<MesonWorkspace>().momenta.reserve(
        geometry_, "latke::meson_fields::momenta", count);
    if (!at_rest) {
      Kokkos::deep_copy(Buffer<Momentum>(momenta, count),
                        Buffer<const Momentum, Kokkos::HostSpace>(kinds_.momenta.data(), count));
    }
    const int group = ceil_divide(count, ceil_divide(count, largest_group()));
    const auto gammas = static_cast<int>(kinds_.gammas.size());
    const int together = spread_ > 1 ? gammas : 1;
    for (int first = 0; first < count; first += group) {
      const int own = std::min(group, count - first);
      for (int gamma = 0; gamma < gammas; gamma += together) {
        const Complex<double>* totals =
            multiply(at_rest ? nullptr : momenta + first, own, kinds_.gammas[gamma]);
        for (int n = gamma; n < gamma + together; ++n) {
          combine(results + first * (slice_results() / count), totals, slices_, own, n);
        }
      }
    }
  }

  /// At rest, many gamma matrices' results take a fifth of the time to reach a GPU's host. So
  /// they travel a few slices at a time, while the next are multiplied.
  void run_staged(Complex<double>* results, Index room) const {
    const int most = geometry_.largest_local_box().extent[3];
    const Index stages = std::clamp<Index>(slice_results() * most >> 21, 1, 4);
    const auto step = static_cast<int>(std::min(room, ceil_divide<Index>(most, stages)));
    auto& workspace = geometry_.workspace<MesonWorkspace>();
    auto* staged = reinterpret_cast<Complex<double>*>(workspace.copies.reserve(
        geometry_, "latke::meson_fields::copies", 2 * step * slice_results()));
    const int rows = left_.size() * spread_;
    const int columns = right_.size() * spread_;
    const Index sites = left_.layout().slice.volume();
    detail::SliceProducts<Real> products(geometry_, rows, columns, Conjugate::left, step, 3 * sites,
                                         work_bytes_ / 4);
    for (int first = 0; first < slices_; first += step) {
      const int slices = std::min(step, slices_ - first);
      products.add(spin_rows(left_, first, 0), spin_rows(right_, first, 0), first, slices,
                   3 * sites);
      fence(workspace.beside);
      for (int gamma = 0; gamma < std::ssize(kinds_.gammas); ++gamma) {
        combine(staged, products.totals() + Index{first} * rows * columns, slices, 1, gamma);
      }
      fence();
      const Index count = slices * slice_results();
      Kokkos::deep_copy(
          workspace.beside,
          Buffer<Complex<double>, PinnedSpace>(results + first * slice_results(), count),
          Buffer<Complex<double>>(staged, count));
    }
    fence(workspace.beside);
  }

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
        reinterpret_cast<Complex<Real>*>(workspace.copies.reserve(
            geometry_, "latke::meson_fields::copies", most_on_any_rank(geometry_, words))),
        rows, pitch, pitch * rows};
    Complex<double>* phases = workspace.phases.reserve(
        geometry_, "latke::meson_fields::phases", most_on_any_rank(geometry_, count * piece.sites));
    for (Index site = 0; site < all_sites; site += piece.sites) {
      const Index sites = std::min(piece.sites, all_sites - site);
      // The left vectors will be conjugated, and their phases with them.
      detail::fill_phases(phases, geometry_, momenta, count, left_phased_ ? -1 : 1, site, sites);
      for (int slice = 0; slice < slices_; slice += piece.slices) {
        const int slices = std::min(piece.slices, slices_ - slice);
        const detail::ApplyPhases<Real> apply{spin_rows(phased_set(), slice, site), copy, phases,
                                              static_cast<int>(sites), count};
        for_each_index("latke::meson_fields::apply_phases", apply.items(slices), apply);
        add(products, left_phased_ ? copy : spin_rows(left_, slice, site),
            left_phased_ ? spin_rows(right_, slice, site) : copy, gamma, slice, slices, sites);
      }
    }
    return products.totals();
  }

  /// `results` is the place of the first slice, the group's first momentum and gamma matrix 0.
  void combine(Complex<double>* results, const Complex<double>* totals, int slices, int momenta,
               int gamma) const {
    const Index size = Index{left_.size()} * right_.size();
    const Gamma& matrix = kinds_.gammas[gamma];
    detail::CombineSpins kernel{totals,
                                results + gamma * size,
                                left_.size(),
                                right_.size(),
                                momenta,
                                left_phased_,
                                spread_,
                                size * std::ssize(kinds_.gammas),
                                slice_results(),
                                matrix.column(0),
                                {}};
    for (int row = 0; row < 4; ++row) kernel.elements.at(row) = element_of(matrix, row);
    for_each_index("latke::meson_fields::combine", kernel.items(slices), kernel);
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
