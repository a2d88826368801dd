// How a CPU's site loop stores what the lanes of one step write.
#pragma once

#include <latke/kernels/detail/site_visitor.hpp>

namespace latke::detail {

template <class Bound, int Lanes, bool InHalves>
struct StepWrite {
  /// Components that are counted at run time are zeroed here, because a second inner loop would
  /// keep the loop over lanes scalar.
  LATKE_INLINE void begin(const Bound& bound, const Cursor& first, int lanes) const {
    if constexpr (Bound::replaces && Bound::counted_at_run_time) {
      const typename Bound::Value site(bound.address(first), bound.field.reals);
      for (int c = 0; c < site.size(); ++c) {
        for (int lane = 0; lane < lanes; ++lane) (&site[c])[lane] = 0;
      }
    }
  }

  LATKE_INLINE void commit(const Bound& bound, const Cursor& at, const Bound::Value& value) {
    bound.commit(at, value);
  }

  LATKE_INLINE void end(const Bound& /*bound*/, const Cursor& /*first*/) const {}
};

/// A field that is replaced gets whole packs, which can bypass the caches. The compiler's own
/// stores would first read what they overwrite.
template <class Bound, int Lanes, bool InHalves>
  requires(Bound::may_stream && Lanes % Bound::step == 0)
struct StepWrite<Bound, Lanes, InHalves> {
  using Real = Bound::Real;
  static constexpr int width = pack_width<Real> / (InHalves ? 2 : 1);
  using T = VectorOf<Real, width>::Aligned;
  static constexpr int count = count_of<typename Bound::Value, Real> * Lanes / width;

  alignas(Pack<Real>) std::array<Real, count * width> reals;

  /// Any further lanes are padding or stale ghosts.
  LATKE_INLINE void begin(const Bound& /*bound*/, const Cursor& /*first*/, int lanes) {
    if (lanes < Lanes) reals = {};
  }

  LATKE_INLINE void commit(const Bound& /*bound*/, const Cursor& at, const Bound::Value& value) {
    store_components<Real>(reals.data() + at.lane, value);
  }

  LATKE_INLINE void end(const Bound& bound, const Cursor& first) const {
    T* to = reinterpret_cast<T*>(bound.address(first));
    if (bound.streams) {
      LATKE_UNROLL
      for (int i = 0; i < count; ++i) store_streaming(to + i, load_unaligned<T>(&reals[i * width]));
    } else {
      LATKE_UNROLL
      for (int i = 0; i < count; ++i) to[i] = load_unaligned<T>(&reals[i * width]);
    }
  }
};

/// For all of a visitor's arguments.
template <class Visitor, int Lanes>
struct StepWrites;

template <std::size_t N, class Function, std::size_t... I, class... Bound, int Lanes>
struct StepWrites<SiteVisitor<N, Function, std::index_sequence<I...>, Bound...>, Lanes> {
  using Visitor = SiteVisitor<N, Function, std::index_sequence<I...>, Bound...>;

  /// With ints or floats in a step of doubles, g++ takes vectors of half the width. Reading two of
  /// those as one would wait until they have reached the cache.
  static constexpr bool in_halves = vector_bytes >= 32 && ((Bound::step > Visitor::step) || ...);

  /// Steps that are narrower than a field's packs may start in the middle of one.
  Bundle<std::index_sequence<I...>,
         StepWrite<Bound, Bound::step == Visitor::step ? Lanes : 1, in_halves>...>
      writes;

  LATKE_INLINE void begin(const Visitor& visitor, const Cursor& first, int lanes) {
    (entry<I>(writes).begin(entry<I>(visitor.arguments), first, lanes), ...);
  }

  LATKE_INLINE void commit(const Visitor& visitor, const Cursor& at,
                           const Visitor::Values& values) {
    (entry<I>(writes).commit(entry<I>(visitor.arguments), at, entry<I>(values)), ...);
  }

  LATKE_INLINE void end(const Visitor& visitor, const Cursor& first) const {
    (entry<I>(writes).end(entry<I>(visitor.arguments), first), ...);
  }
};

}  // namespace latke::detail
