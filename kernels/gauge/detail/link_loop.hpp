#pragma once

#include <latke/core/layout.hpp>

#include <string>

namespace latke::detail {

/// Work that comes in `Parts` parts for each pack, such as the four directions. On a GPU each part
/// has its own warp, beside those that read the same sites. On a CPU an item is all of the parts.
template <int Parts>
struct PackParts {
  static constexpr unsigned warp = warp_size;

  static Index items(Index packs) { return on_gpu ? round_up<Index>(packs, warp) * Parts : packs; }

  /// May lie past the last pack.
  template <class Item>
  LATKE_INLINE static Item pack(Item item) {
    return on_gpu ? item / (warp * Parts) * warp + item % warp : item;
  }

  template <class Item, class Body>
  LATKE_INLINE static void for_each(Item item, const Body& body) {
    if constexpr (on_gpu) {
      body(static_cast<int>(item / warp % Parts));
    } else {
      LATKE_NO_UNROLL
      for (int part = 0; part < Parts; ++part) body(part);
    }
  }
};

/// Calls body(pack, mu) for all of a rank's links. Lanes of padding are computed too.
template <class Body>
void for_each_link(const std::string& label, const Layout& layout, const Body& body) {
  using Links = PackParts<4>;
  const Index packs = layout.pack_box().volume();
  if constexpr (on_gpu) {
    constexpr int threads = 4 * Links::warp;
    for_each_team<threads, 4>(
        label, Links::items(packs) / threads, KOKKOS_LAMBDA(const Team& team) {
          const auto item = static_cast<unsigned>(team.team_rank());
          const Index pack = Index{team.league_rank()} * Links::warp + Links::pack(item);
          if (pack < packs) body(pack, static_cast<int>(item / Links::warp));
        });
  } else {
    constexpr Index stretch = 256;
    for_each_index(
        label, ceil_divide(packs, stretch), KOKKOS_LAMBDA(Index task) {
          const Body own = body;
          for (Index pack = task * stretch; pack < std::min(packs, (task + 1) * stretch); ++pack) {
            Links::for_each(pack, [&](int mu) { own(pack, mu); });
          }
          finish_streaming();
        });
  }
}

/// The packs of one direction's link or momentum.
template <class Value, class Real>
LATKE_INLINE Value load_link(const Real* site, int mu) {
  using T = Pack<Real>;
  return load_components<Value, T>(part_of<Value, T>(site, mu));
}

template <bool Streaming = false, class Value, class Real>
LATKE_INLINE void store_link(Real* site, int mu, const Value& value) {
  using T = Pack<Real>;
  store_components<T, Streaming>(part_of<Value, T>(site, mu), value);
}

/// For kernels that stream through a field on a CPU: fetches the link a few packs on.
template <class Value, class Real>
LATKE_INLINE void prefetch_link(const Real* site, int mu) {
  prefetch(part_of<Value, Pack<Real>>(site, mu + 4), sizeof(Value));
}

}  // namespace latke::detail
