#pragma once

#include <latke/kernels/detail/accumulator.hpp>

namespace latke::detail {

/// A CPU's accumulators take the outputs of so many sites at once.
inline constexpr int batch_packs = 8;
inline constexpr int batch_sites = batch_packs * pack_width<double>;

/// A site loop's outputs wait here, so that its loop over sites is free of the accumulators'
/// branches.
template <class Visitor>
struct alignas(vector_bytes) WaitingOutputs {
  static constexpr std::size_t n = Visitor::outputs;
  using Accumulators = std::array<Accumulator, n>;

  std::array<std::array<double, batch_sites>, n> outputs;

  LATKE_INLINE void pad(const Visitor& visitor, int first, int sites) {
    for (std::size_t k = 0; k != n; ++k) {
      for (int i = 0; i < sites; ++i) outputs[k][first + i] = visitor.neutral_outputs[k];
    }
  }

  LATKE_INLINE void add_all(const Visitor& visitor, Accumulators& accumulators, int sites) {
    if (sites == 0) return;
    pad(visitor, sites, batch_sites - sites);
    add_batch(visitor, accumulators);
  }

  LATKE_INLINE void add_batch(const Visitor& visitor, Accumulators& accumulators) const {
    if constexpr (n <= 4) {
      // Outputs of the same value share a bound. Sums come last, because they need the registers
      // that the terms are in.
      std::array<Pack<double>, n> bounds;
      LATKE_UNROLL
      for (std::size_t k = 0; k != n; ++k) bounds[k] = Accumulator::bound_of(terms(k));
      LATKE_UNROLL
      for (std::size_t turn = 0; turn != 2 * n; ++turn) {
        const std::size_t k = turn < n ? turn : turn - n;
        const Operation operation = visitor.operations[k];
        if ((operation == Operation::sum) == (turn >= n))
          accumulators[k].add(operation, terms(k), bounds[k]);
      }
    } else {
      LATKE_NO_UNROLL
      for (std::size_t k = 0; k != n; ++k) accumulators[k].add(visitor.operations[k], terms(k));
    }
  }

  LATKE_INLINE std::array<Pack<double>, batch_packs> terms(std::size_t output) const {
    std::array<Pack<double>, batch_packs> packs;
    LATKE_UNROLL
    for (int i = 0; i < batch_packs; ++i)
      packs[i] = load_widened(&outputs[output][i * pack_width<double>]);
    return packs;
  }
};

}  // namespace latke::detail
