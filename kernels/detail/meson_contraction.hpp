// The order in which a meson field's momenta, gamma matrices and slices are worked through, within
// the work space.
#pragma once

#include <latke/kernels/detail/phased_products.hpp>

#include <map>

namespace latke::detail {

inline bool all_pairs_pay(std::size_t gammas) { return gammas >= 4; }

/// Momenta that are multiplied together, plane by plane.
struct PlaneGroup {
  std::vector<Momentum> in_plane;  ///< without their z
  std::vector<int> members;        ///< places among all momenta
  std::vector<int> sources;        ///< each member's place in `in_plane`
};

inline std::vector<PlaneGroup> group_by_plane(const std::vector<Momentum>& momenta,
                                              Index most_in_plane, Index most_members) {
  std::multimap<Momentum, int> sorted;
  for (int p = 0; p < std::ssize(momenta); ++p)
    sorted.emplace(Momentum{momenta[p][0], momenta[p][1], 0}, p);
  std::vector<PlaneGroup> groups(1);
  for (const auto& [in_plane, place] : sorted) {
    const auto is_new = [&, &own = in_plane] {
      return groups.back().in_plane.empty() || groups.back().in_plane.back() != own;
    };
    if (std::ssize(groups.back().members) == most_members ||
        (is_new() && std::ssize(groups.back().in_plane) == most_in_plane)) {
      groups.emplace_back();
    }
    PlaneGroup& group = groups.back();
    if (is_new()) group.in_plane.push_back(in_plane);
    group.members.push_back(place);
    group.sources.push_back(static_cast<int>(group.in_plane.size()) - 1);
  }
  return groups;
}

template <class Real>
class MesonContraction {
  using Products = PhasedProducts<Real>;

 public:
  MesonContraction(const AnyVectorSet& left, const AnyVectorSet& right, const MesonKinds& kinds,
                   Index work_bytes)
      : operands_{left, right, all_pairs_pay(kinds.gammas.size()) ? left.layout().spins : 1,
                  work_bytes},
        kinds_(kinds),
        geometry_(left.geometry()),
        workspace_(geometry_.workspace<MesonWorkspace>()),
        local_(geometry_.local_box().extent),
        largest_(geometry_.largest_local_box().extent),
        gammas_(static_cast<int>(kinds.gammas.size())),
        together_(operands_.spread > 1 ? gammas_ : 1) {}

  void run(SliceMatrices& result) const {
    Complex<double>* own = result.data() + geometry_.local_box().first[3] * slice_results();
    const bool at_rest = kinds_.momenta == std::vector{Momentum{}};
    const Index staged_slices = operands_.work_bytes / 2 / (slice_results() * Index{sizeof(*own)});
    const std::vector<PlaneGroup> groups = plane_groups();
    if (!groups.empty()) {
      for (const PlaneGroup& group : groups) run_by_planes(own, group);
    } else if (on_gpu && at_rest && operands_.spread > 1 && staged_slices > 0) {
      run_staged(own, staged_slices);
    } else {
      run_by_slices(own, at_rest);
    }
    share_slices(geometry_, result);
  }

 private:
  Index momentum_results() const {
    return Index{gammas_} * operands_.left.size() * operands_.right.size();
  }
  Index slice_results() const { return std::ssize(kinds_.momenta) * momentum_results(); }

  /// Of one momentum and layer.
  Index totals() const { return Index{operands_.rows()} * operands_.columns(); }

  /// How many such totals fit in their part of the work space.
  Index room_for_totals() const {
    const Index fitting = operands_.work_bytes / 4 / (totals() * Index{sizeof(Complex<double>)});
    return std::max<Index>(fitting, largest_[3] + 1);
  }

  /// Momenta are grouped until GEMM no longer waits for the other set's memory.
  int largest_group() const {
    constexpr Index wide = 256;
    const Index copies =
        operands_.work_bytes / 4 / (3 * least_piece_sites * operands_.site_bytes());
    return static_cast<int>(
        std::max<Index>(1, std::min({room_for_totals() / (largest_[3] + 1), copies,
                                     wide / (operands_.phased().size() * operands_.spread)})));
  }

  const Momentum* upload(const std::vector<Momentum>& momenta) const {
    Momentum* copy =
        workspace_.momenta.reserve(geometry_, "latke::meson_fields::momenta", std::ssize(momenta));
    Kokkos::deep_copy(Buffer<Momentum>(copy, momenta.size()),
                      Buffer<const Momentum, Kokkos::HostSpace>(momenta.data(), momenta.size()));
    return copy;
  }

  Layers slices(int most) const { return {operands_.left.layout().slice.volume(), false, most}; }

  void run_by_slices(Complex<double>* results, bool at_rest) const {
    const int count = static_cast<int>(kinds_.momenta.size());
    const Momentum* momenta = at_rest ? nullptr : upload(kinds_.momenta);
    const int group = ceil_divide(count, ceil_divide(count, largest_group()));
    for (int first = 0; first < count; first += group) {
      const int own = std::min(group, count - first);
      Products products(operands_, slices(largest_[3]), momenta + first, own);
      for (int gamma = 0; gamma < gammas_; gamma += together_) {
        combine(results + first * momentum_results(),
                products.multiply(kinds_.gammas[gamma], 0, 0, local_[3]), local_[3], own, gamma);
      }
    }
  }

  /// At rest, many gamma matrices' results take a fifth of the time to reach a GPU's host. So
  /// they travel a few slices at a time, while the next are multiplied.
  void run_staged(Complex<double>* results, Index room) const {
    const Index stages = std::clamp<Index>(slice_results() * largest_[3] >> 21, 1, 4);
    const auto step = static_cast<int>(std::min(room, ceil_divide<Index>(largest_[3], stages)));
    auto* staged = reinterpret_cast<Complex<double>*>(workspace_.copies.reserve(
        geometry_, "latke::meson_fields::copies", 2 * step * slice_results()));
    Products products(operands_, slices(step), nullptr, 1);
    for (int first = 0; first < local_[3]; first += step) {
      const int own = std::min(step, local_[3] - first);
      const Complex<double>* sums = products.multiply(kinds_.gammas[0], first, 0, own);
      fence(workspace_.beside);
      combine(staged, sums, own, 1, 0);
      fence();
      const Index count = own * slice_results();
      Kokkos::deep_copy(
          workspace_.beside,
          Buffer<Complex<double>, PinnedSpace>(results + first * slice_results(), count),
          Buffer<Complex<double>>(staged, count));
    }
    fence(workspace_.beside);
  }

  /// Planes must be long enough for GEMM. A GPU also needs them even, to stay aligned, and needs
  /// enough work in a slice to cover its launches. All ranks agree.
  bool planes_suit() const {
    const Index sites = Index{largest_[0]} * largest_[1];
    const auto even = [&](int axis) {
      return geometry_.extents()[axis] % (2 * geometry_.rank_grid()[axis]) == 0;
    };
    const double work = 1.0 * sites * largest_[2] * operands_.left.size() * operands_.right.size();
    return on_gpu ? sites >= 256 && (even(0) || even(1)) && work >= 0x1p21 : sites >= 64;
  }

  /// Empty unless they save a third of the products.
  std::vector<PlaneGroup> plane_groups() const {
    if (!planes_suit()) return {};
    std::vector<PlaneGroup> groups =
        group_by_plane(kinds_.momenta, largest_group(), room_for_totals() / 2);
    std::size_t products = 0;
    for (const PlaneGroup& group : groups) products += group.in_plane.size();
    if (3 * products > 2 * kinds_.momenta.size()) groups.clear();
    return groups;
  }

  /// Momenta that differ in z alone share the products of each xy plane, and only weigh them
  /// differently. Half of the room holds planes' products, and half the members' sums over them.
  void run_by_planes(Complex<double>* results, const PlaneGroup& group) const {
    const auto count = static_cast<int>(group.in_plane.size());
    const auto members = static_cast<int>(group.members.size());
    const auto fitting = [&](int each, int most) {
      return static_cast<int>(std::clamp<Index>(room_for_totals() / 2 / each, 1, most));
    };
    const Layers planes{Index{local_[0]} * local_[1], true, fitting(count, largest_[2])};
    const int step = fitting(members, largest_[3]);
    std::vector<Momentum> both = group.in_plane;
    for (const int member : group.members) both.push_back({0, 0, kinds_.momenta[member][2]});
    const Momentum* momenta = upload(both);
    Products products(operands_, planes, momenta, count);
    Complex<double>* phases = workspace_.plane_phases.reserve(
        geometry_, "latke::meson_fields::phases", Index{members} * largest_[2]);
    fill_phases(phases, geometry_, momenta + count, members, 1, 0, local_[2], planes.sites);
    const Index member_sums = step * totals();
    Complex<double>* sums = workspace_.plane_sums.reserve(geometry_, "latke::meson_fields::sums",
                                                          members * member_sums);

    const auto add_slice = [&](const Gamma& gamma, int slice, Complex<double>* to) {
      const Index source_stride = operands_.left_phased() ? totals() : operands_.columns();
      for (int z = 0; z < local_[2]; z += planes.most) {
        const int own = std::min(planes.most, local_[2] - z);
        const Complex<double>* from = products.multiply(gamma, slice, z * planes.sites, own);
        for (int n = 0; n < members; ++n) {
          const AddPlanes add{from + group.sources[n] * source_stride,
                              phases + Index{n} * local_[2] + z,
                              to + n * member_sums,
                              own,
                              operands_.rows(),
                              operands_.columns(),
                              operands_.columns(count),
                              count * totals()};
          for_each_index("latke::meson_fields::add_planes", add.items(), add);
        }
      }
    };
    for (int gamma = 0; gamma < gammas_; gamma += together_) {
      for (int first = 0; first < local_[3]; first += step) {
        const int own = std::min(step, local_[3] - first);
        fill_with_zeros(sums, members * member_sums * sizeof(*sums));
        for (int t = 0; t < own; ++t)
          add_slice(kinds_.gammas[gamma], first + t, sums + t * totals());
        for (int n = 0; n < members; ++n) {
          combine(results + first * slice_results() + group.members[n] * momentum_results(),
                  sums + n * member_sums, own, 1, gamma);
        }
      }
    }
  }

  /// For the gamma matrices from `first` on that share these sums. `results` is the place of the
  /// first slice, the group's first momentum and gamma matrix 0.
  void combine(Complex<double>* results, const Complex<double>* sums, int slices, int momenta,
               int first) const {
    for (int gamma = first; gamma < first + together_; ++gamma) {
      const Gamma& matrix = kinds_.gammas[gamma];
      CombineSpins kernel{sums,
                          results + gamma * (momentum_results() / gammas_),
                          operands_.left.size(),
                          operands_.right.size(),
                          momenta,
                          operands_.left_phased(),
                          operands_.spread,
                          momentum_results(),
                          slice_results(),
                          matrix.column(0),
                          {}};
      for (int row = 0; row < 4; ++row) kernel.elements.at(row) = element_of(matrix, row);
      for_each_index("latke::meson_fields::combine", kernel.items(slices), kernel);
    }
  }

  MesonOperands operands_;
  const MesonKinds& kinds_;
  const Geometry& geometry_;
  MesonWorkspace& workspace_;
  Coordinates local_;
  Coordinates largest_;
  int gammas_;
  int together_;  ///< gamma matrices that share one product
};

}  // namespace latke::detail
