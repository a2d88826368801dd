// The GEMMs of meson fields. The smaller set is copied, piece by piece, with the phases of a group
// of momenta. A gamma matrix is then four products of single spins. For many, all sixteen pairs of
// spins are one product.
#pragma once

#include <latke/kernels/detail/meson_kernels.hpp>
#include <latke/kernels/detail/slice_products.hpp>

#include <utility>

namespace latke::detail {

inline constexpr int least_piece_sites = 16;

inline Complex<double> element_of(const Gamma& gamma, int row) {
  return {gamma.element(row).real(), gamma.element(row).imag()};
}

struct MesonOperands {
  const AnyVectorSet& left;
  const AnyVectorSet& right;
  int spread;  ///< the rows or columns of the totals for each vector: its spins, or 1
  Index work_bytes;

  bool left_phased() const { return left.size() < right.size(); }
  const AnyVectorSet& phased() const { return left_phased() ? left : right; }

  /// Of the totals for a group of momenta.
  int rows(int momenta = 1) const { return left.size() * spread * (left_phased() ? momenta : 1); }
  int columns(int momenta = 1) const {
    return right.size() * spread * (left_phased() ? 1 : momenta);
  }

  /// What one momentum adds to the copy of a site.
  Index site_bytes() const {
    return (Index{phased().size()} * left.layout().spins * 3 + 2) * 2 * left.format().real_bytes;
  }
};

struct MesonWorkspace {
  Scratch<double> copies;  ///< of vectors with their phases, or of results on their way out
  Scratch<Complex<double>> phases;
  Scratch<Momentum> momenta;
  Scratch<Complex<double>> plane_phases;
  Scratch<Complex<double>> plane_sums;
  Exec beside = side_instance();
};

/// The sites that get one matrix each: time slices, or the xy planes of one.
struct Layers {
  Index sites;
  bool planes;
  int most;  ///< in one call, on any rank
};

template <class Real>
class PhasedProducts {
 public:
  /// Collective. `momenta` are on the device, or null for one at rest.
  PhasedProducts(const MesonOperands& operands, const Layers& layers, const Momentum* momenta,
                 int count)
      : operands_(operands),
        layers_(layers),
        momenta_(momenta),
        count_(count),
        spins_(operands.left.layout().spins),
        piece_(choose_piece()),
        products_(operands.left.geometry(), operands.rows(count), operands.columns(count),
                  Conjugate::left, piece_.slices, 3 * std::min(piece_.sites, layers.sites),
                  operands.work_bytes / 4, layers.most) {
    if (momenta == nullptr) return;
    const Geometry& geometry = operands.left.geometry();
    auto& workspace = geometry.workspace<MesonWorkspace>();
    const int rows = count * operands.phased().size() * spins_;
    const Index pitch = gemm_pitch(3 * piece_.sites);
    const Index words =
        pitch * rows * piece_.slices * Index{sizeof(Complex<Real>) / sizeof(double)};
    copy_ = {reinterpret_cast<Complex<Real>*>(workspace.copies.reserve(
                 geometry, "latke::meson_fields::copies", most_on_any_rank(geometry, words))),
             rows, pitch, pitch * rows};
    phases_ = workspace.phases.reserve(geometry, "latke::meson_fields::phases",
                                       most_on_any_rank(geometry, count * piece_.sites));
  }

  /// The totals of `layers` layers from a site of a slice on, as [layer][row][column]. They last
  /// until the next call. `gamma` matters only if the spread is 1.
  const Complex<double>* multiply(const Gamma& gamma, int slice, Index first_site, int layers) {
    products_.clear();
    const bool left_phased = operands_.left_phased();
    for (Index site = 0; site < layers_.sites; site += piece_.sites) {
      const Index sites = std::min(piece_.sites, layers_.sites - site);
      if (momenta_ != nullptr && std::exchange(phased_site_, site) != site) {
        // The left vectors will be conjugated, and their phases with them.
        fill_phases(phases_, operands_.left.geometry(), momenta_, count_, left_phased ? -1 : 1,
                    site, sites);
      }
      for (int layer = 0; layer < layers; layer += piece_.slices) {
        const int own = std::min(piece_.slices, layers - layer);
        GemmOperand<Real> left = spin_rows(operands_.left, slice, first_site + site, layer);
        GemmOperand<Real> right = spin_rows(operands_.right, slice, first_site + site, layer);
        if (momenta_ != nullptr) {
          const ApplyPhases<Real> apply{std::exchange(left_phased ? left : right, copy_), copy_,
                                        phases_, static_cast<int>(sites), count_};
          for_each_index("latke::meson_fields::apply_phases", apply.items(own), apply);
        }
        add(left, right, gamma, layer, own, sites);
      }
    }
    return products_.totals();
  }

 private:
  Piece choose_piece() const {
    if (momenta_ == nullptr) return {layers_.sites, layers_.most};
    // A CPU's copy stays in the caches until GEMM reads it.
    const Index bytes =
        std::min(operands_.work_bytes / 2, on_gpu ? operands_.work_bytes : Index{1} << 23);
    const Index room = bytes / (count_ * operands_.site_bytes()) - least_piece_sites;
    return cut_slices(layers_.sites, layers_.most, room, least_piece_sites);
  }

  /// Every spin of every vector is a row.
  GemmOperand<Real> spin_rows(const AnyVectorSet& set, int slice, Index site, int layer) const {
    const VectorSetLayout& layout = set.layout();
    const Index stride = layers_.planes ? 3 * layers_.sites : layout.slice_stride;
    const auto* start = reinterpret_cast<const Complex<Real>*>(set.data<Real>());
    return {start + slice * layout.slice_stride + layer * stride + 3 * site, set.size() * spins_,
            layout.spin_pitch, stride};
  }

  void add(const GemmOperand<Real>& left, const GemmOperand<Real>& right, const Gamma& gamma,
           int layer, int layers, Index sites) {
    if (operands_.spread > 1) return products_.add(left, right, layer, layers, 3 * sites);
    const auto one_spin = [&](const GemmOperand<Real>& all, int spin) {
      return GemmOperand<Real>{all.data + spin * all.pitch, all.vectors / spins_,
                               all.pitch * spins_, all.slice_stride};
    };
    for (int spin = 0; spin < spins_; ++spin) {
      products_.add(one_spin(left, spin), one_spin(right, gamma.column(spin)), layer, layers,
                    3 * sites, element_of(gamma, spin));
    }
  }

  const MesonOperands& operands_;
  Layers layers_;
  const Momentum* momenta_;
  int count_;
  int spins_;
  Piece piece_;
  SliceProducts<Real> products_;
  GemmOperand<Real> copy_{};
  Complex<double>* phases_ = nullptr;
  Index phased_site_ = -1;  ///< the first of those that the phases are for
};

}  // namespace latke::detail
