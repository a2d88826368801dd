// Reduces each component of a field on a GPU.
#pragma once

#include <latke/core/divisor.hpp>
#include <latke/core/layout.hpp>
#include <latke/kernels/detail/reducer.hpp>

namespace latke::detail {

/// Across x, neighbouring threads take so many neighbouring slices.
inline constexpr int slices_in_team = 16;

inline int reduction_group_size(int /*reals*/, int axis, int /*slices*/) {
  return axis == 0 ? 2 * slices_in_team : 2;
}

/// A team takes one word of the site in one slice, so sites of any size fit in registers.
template <class Real, std::size_t Word, bool AcrossX>
struct ReduceWords {
  /// Loads in flight before the first is added.
  static constexpr int batch = 12 / Word;

  FieldData<const Real> field;
  Operation operation;
  Slices slices;  ///< of sites
  Divisor by_inner;

  LATKE_INLINE int words() const { return field.reals / static_cast<int>(Word); }

  LATKE_INLINE int place_of(int group) const {
    const auto count = static_cast<int>(slices.count);
    return group % count * words() + group / count;
  }

  LATKE_INLINE bool fits_31_bits() const {
    return (slices.count * slices.inner | slices.items()) >> 31 == 0;
  }

  /// `slices.number` at a fraction of its cost, if the numbers fit.
  LATKE_INLINE Index site_in_31_bits(int slice, unsigned item) const {
    const auto gap = static_cast<unsigned>((slices.count - 1) * slices.inner);
    unsigned rest = item;
    return slice * slices.inner + item + Index{by_inner.take(rest)} * gap;
  }

  LATKE_INLINE Index site_of(int slice, Index item) const {
    if (AcrossX) return item * slices.count + slice;
    return fits_31_bits() ? site_in_31_bits(slice, static_cast<unsigned>(item))
                          : slices.number(slice, item);
  }

  LATKE_INLINE void operator()(int group, const Items& items,
                               std::array<Accumulator, Word>& accumulators) const {
    const int place = AcrossX ? place_of(group) : group;
    const int slice = place / words();
    const int offset = field.offset(place % words() * static_cast<int>(Word));
    for (Index item = items.first; item < items.end; item += batch * items.step) {
      std::array<std::array<double, batch>, Word> terms;
      const auto read = [&](int i, const Real* site) {
        const auto word = load_components<std::array<Real, Word>, Real>(site + offset);
        LATKE_UNROLL
        for (std::size_t k = 0; k < Word; ++k) terms[k][i] = word[k];
      };
      const bool whole = field.layout.dense && item + (batch - 1) * items.step < items.end;
      if (whole && (AcrossX || slices.outer == 1)) {
        // The step is a whole number of blocks.
        const Real* site =
            field.at_slot(AcrossX ? site_of(slice, item) : slice * slices.inner + item);
        const Index step = items.step * (AcrossX ? slices.count : 1) * field.reals;
        LATKE_UNROLL
        for (int i = 0; i < batch; ++i) read(i, site + i * step);
      } else if (whole && fits_31_bits()) {
        LATKE_UNROLL
        for (int i = 0; i < batch; ++i)
          read(i,
               field.at_slot(site_in_31_bits(slice, static_cast<unsigned>(item + i * items.step))));
      } else {
        LATKE_UNROLL
        for (int i = 0; i < batch; ++i) {
          const Index own = item + i * items.step;
          LATKE_UNROLL
          for (std::size_t k = 0; k < Word; ++k) terms[k][i] = neutral(operation);
          if (own < items.end) read(i, field.at_pack(site_of(slice, own)));
        }
      }
      LATKE_UNROLL
      for (std::size_t k = 0; k < Word; ++k) accumulators[k].add(operation, terms[k]);
    }
  }
};

template <class Real, std::size_t Word, bool AcrossX>
void reduce_words(Reducer& reducer, const FieldData<const Real>& field, int axis,
                  Operation operation, Index first) {
  const Slices slices(field.layout.extent, axis);
  const ReduceWords<Real, Word, AcrossX> kernel{
      field, operation, slices,
      Divisor(static_cast<unsigned>(std::min<Index>(slices.inner, 1U << 31)))};
  std::array<Operation, Word> operations{};
  operations.fill(operation);
  const auto launch = [&]<int Threads, int Resident>() {
    reducer.launch<Teams<Threads, Resident, 8, AcrossX ? slices_in_team : 1>>(
        "latke::reduce_components", operations, slices.items(), kernel,
        static_cast<int>(slices.count) * kernel.words(), first);
  };
  // With many groups, large teams would spend their time on merging.
  if (slices.count * kernel.words() >= 1 << 10) return launch.template operator()<64, 8>();
  launch.template operator()<512, 2>();
}

/// Totals from `first` on are [slice][component].
template <class Real>
void reduce_field(Reducer& reducer, const FieldData<const Real>& field, int axis,
                  Operation operation, Index first) {
  const auto reduce =
      word_reals(field.reals) == 2
          ? (axis == 0 ? reduce_words<Real, 2, true> : reduce_words<Real, 2, false>)
          : (axis == 0 ? reduce_words<Real, 1, true> : reduce_words<Real, 1, false>);
  reduce(reducer, field, axis, operation, first);
}

}  // namespace latke::detail
