// What the library knows about a site type. A site is a packed array of floats or of doubles: a
// real, a Complex, a Matrix, a std::array of any of these, or a struct that names its `Real`.
#pragma once

#include <latke/core/matrix.hpp>

#include <cstddef>
#include <vector>

namespace latke {

/// The site type of a field whose number of real components is given at run time.
template <std::floating_point Real>
struct Components {};

/// A site type, described at run time.
struct SiteFormat {
  int real_bytes = sizeof(double);
  bool complex = false;
  std::vector<int> shape;  ///< slowest index first; empty for a single number

  /// The limit is far above the 41,472 reals of a pair of propagators.
  static constexpr int max_reals = 1 << 24;

  /// Throws unless there are between one and `max_reals`.
  int reals() const;

  friend bool operator==(const SiteFormat&, const SiteFormat&) = default;
};

template <class Site>
struct SiteTraits {
  using Real = Site::Real;
  using Widened = std::array<double, sizeof(Site) / sizeof(Real)>;
  static_assert(std::is_trivially_copyable_v<Site> && sizeof(Site) % sizeof(Real) == 0,
                "a site type is a plain struct of its Real");
  static constexpr bool complex = false;
  static SiteFormat format() { return {sizeof(Real), complex, {sizeof(Site) / sizeof(Real)}}; }
};

template <std::floating_point T>
struct SiteTraits<T> {
  using Real = T;
  using Widened = double;
  static constexpr bool complex = false;
  static SiteFormat format() { return {sizeof(T), complex, {}}; }
};

template <class T>
struct SiteTraits<Complex<T>> {
  using Real = T;
  using Widened = Complex<double>;
  static constexpr bool complex = true;
  static SiteFormat format() { return {sizeof(T), complex, {}}; }
};

template <class T, int Rows, int Columns>
struct SiteTraits<Matrix<T, Rows, Columns>> {
  using Real = T;
  using Widened = Matrix<double, Rows, Columns>;
  static constexpr bool complex = true;
  static SiteFormat format() { return {sizeof(T), complex, {Rows, Columns}}; }
};

template <class Element, std::size_t N>
struct SiteTraits<std::array<Element, N>> {
  using Real = SiteTraits<Element>::Real;
  using Widened = std::array<typename SiteTraits<Element>::Widened, N>;
  static constexpr bool complex = SiteTraits<Element>::complex;
  static SiteFormat format() {
    SiteFormat format = SiteTraits<Element>::format();
    format.shape.insert(format.shape.begin(), N);
    return format;
  }
};

template <class T>
struct SiteTraits<Components<T>> {
  using Real = T;
  using Widened = std::vector<double>;
};

template <class Site>
using RealOf = SiteTraits<Site>::Real;

/// The site type in double precision, as sums return it.
template <class Site>
using Widened = SiteTraits<Site>::Widened;

template <class Site>
inline constexpr bool has_runtime_size = std::is_same_v<Site, Components<RealOf<Site>>>;

/// How many of `T` make up a `Value`.
template <class Value, class T>
inline constexpr int count_of = sizeof(Value) / sizeof(T);  // NOLINT(bugprone-sizeof-expression)

}  // namespace latke
