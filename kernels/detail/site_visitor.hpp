#pragma once

#include <latke/kernels/detail/reducer.hpp>
#include <latke/kernels/site_arguments.hpp>

#include <utility>

namespace latke::detail {

template <std::size_t I, class T>
struct Entry {
  T value;
};

/// A tuple that is a plain aggregate, which every device compiler keeps in registers.
template <class Indices, class... T>
struct Bundle;

template <std::size_t... I, class... T>
struct Bundle<std::index_sequence<I...>, T...> : Entry<I, T>... {};

template <std::size_t I, class T>
LATKE_INLINE T& entry(Entry<I, T>& from) {
  return from.value;
}

template <std::size_t I, class T>
LATKE_INLINE const T& entry(const Entry<I, T>& from) {
  return from.value;
}

/// The user's function with its bound arguments and its N outputs. A visit to a site is `fetch`,
/// `call` and `commit`.
template <std::size_t N, class Function, class Indices, class... Bound>
struct SiteVisitor;

template <std::size_t N, class Function, std::size_t... I, class... Bound>
struct SiteVisitor<N, Function, std::index_sequence<I...>, Bound...> {
  using Values = Bundle<std::index_sequence<I...>, typename Bound::Value...>;

  static constexpr std::size_t outputs = N;
  static constexpr int dimensions = std::max({Bound::dimensions...});
  static constexpr int step = std::min({Bound::step...});
  static constexpr bool needs_coordinates = (Bound::needs_coordinates || ...);
  static constexpr bool whole_rows = (Bound::whole_rows && ...);
  static constexpr int site_bytes = (Bound::site_bytes + ...);
  static constexpr bool has_stencil = (Bound::is_stencil || ...);
  static_assert(((Bound::dimensions == dimensions) && ...), "the lattices differ in dimensions");

  Function function;
  Bundle<std::index_sequence<I...>, Bound...> arguments;
  std::array<Operation, N> operations;
  Outputs<N> neutral_outputs;

  template <class At>
  LATKE_INLINE Values fetch(const At& at) const {
    return {Entry<I, typename Bound::Value>{entry<I>(arguments).fetch(at)}...};
  }

  LATKE_INLINE void look_ahead(const Coordinates& x, int sites) const {
    (entry<I>(arguments).look_ahead(x, sites, /*one_stream=*/has_stencil), ...);
  }

  LATKE_INLINE Outputs<N> call(Values& values) const {
    return call_on(values, entry<I>(values)...);
  }

  /// Each parameter is a variable of its own, so that one which the function indexes at run time
  /// does not take the others out of the registers.
  LATKE_INLINE Outputs<N> call_on(Values& values, Bound::Value... own) const {
    Outputs<N> out{};
    if constexpr (N == 0) {
      LATKE_INLINE_CALL function(static_cast<Bound::Parameter>(own)...);
    } else {
      LATKE_UNROLL
      for (std::size_t k = 0; k < N; ++k) out[k] = neutral_outputs[k];
      LATKE_INLINE_CALL function(static_cast<Bound::Parameter>(own)..., out);
    }
    ((entry<I>(values) = own), ...);
    return out;
  }

  template <class At>
  LATKE_INLINE void commit(const At& at, const Values& values) const {
    (entry<I>(arguments).commit(at, entry<I>(values)), ...);
  }
};

}  // namespace latke::detail
