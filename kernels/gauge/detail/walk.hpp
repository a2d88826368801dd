// Products of links along paths. A product of SU(3) matrices is in SU(3), so with two-row links
// only two rows are carried along, and the third is rebuilt where it is needed.
#pragma once

#include <latke/kernels/gauge/detail/hop_program.hpp>
#include <latke/kernels/gauge/detail/link_cursor.hpp>

namespace latke::detail {

template <bool Backward, class T, int Rows>
LATKE_INLINE Link<T, Rows> start_product(const Link<T, Rows>& link) {
  if constexpr (Backward) {
    return top_rows<Rows>(adjoint(full_matrix(link)));
  } else {
    return link;
  }
}

template <bool Backward>
inline constexpr Adjoint crossing = Backward ? Adjoint::right : Adjoint::none;

/// Steps of a Walker. A negative one goes backwards.
inline constexpr int along_mu = 1;
inline constexpr int along_nu = 2;
inline constexpr int along_rho = 3;

/// Follows a path whose shape is known at compile time, along three axes given at run time.
template <class Cursor>
struct Walker {
  using Value = typename Cursor::Value;

  const Cursor& cursor;
  std::array<Axis, 3> axes;
  std::array<int, 3> at{};

  template <int... Steps>
  LATKE_INLINE Walker after() const {
    Walker moved = *this;
    ((moved.at[(Steps > 0 ? Steps : -Steps) - 1] += Steps > 0 ? 1 : -1), ...);
    return moved;
  }

  /// The stored link that a step from here crosses.
  template <int Step>
  LATKE_INLINE Value link() const {
    if constexpr (Step < 0) {
      return after<Step>().template link<-Step>();
    } else {
      return cursor.load(axes[0].offset(at[0]) + axes[1].offset(at[1]) + axes[2].offset(at[2]),
                         axes[Step - 1].direction);
    }
  }

  template <int Step, int... Rest>
  LATKE_INLINE Value extend(const Value& product) const {
    const Value longer = multiply<crossing<(Step < 0)>>(product, full_matrix(link<Step>()));
    if constexpr (sizeof...(Rest) == 0) {
      return longer;
    } else {
      return after<Step>().template extend<Rest...>(longer);
    }
  }

  template <int Step, int... Rest>
  LATKE_INLINE Value product() const {
    return after<Step>().template extend<Rest...>(start_product<(Step < 0)>(link<Step>()));
  }
};

/// Runs one part of a program. Calls finish(product, weight) where a product ends, and
/// close(link, backward) at a closing hop.
template <class Cursor, class Finish, class Close>
LATKE_INLINE void run_hops(const Cursor& cursor, const HopsOnDevice& program, int part,
                           const Finish& finish, const Close& close) {
  using Value = typename Cursor::Value;
  int first = 0;
  int end = 0;
  LATKE_UNROLL
  for (int other = 0; other < HopProgram::max_parts; ++other) {
    first = other == part ? program.part_starts[other] : first;
    end = other == part ? program.part_starts[other + 1] : end;
  }
  Value product{};
  Hop next = program.hops[first];
  LATKE_NO_UNROLL
  for (int index = first; index < end; ++index) {
    const Hop hop = next;
    next = program.hops[index + 1];
    Offset offset{};
    LATKE_UNROLL
    for (int axis = 0; axis < 4; ++axis) offset = offset + cursor.axis(axis).offset(hop.at[axis]);
    const Value link = cursor.load(offset, hop.direction);
    if (hop.role == Hop::extend) {
      const auto full = full_matrix(link);
      product = hop.backward ? multiply<Adjoint::right>(product, full) : product * full;
    } else if (hop.role == Hop::start) {
      product = hop.backward ? start_product<true>(link) : link;
    } else if (hop.role == Hop::close) {
      close(link, hop.backward);
    } else {
      product = top_rows<sizeof(Value) / sizeof(product.rows[0])>(identity<typename Cursor::T>());
    }
    if (hop.weight != 0) finish(product, hop.weight);
  }
}

}  // namespace latke::detail
