// Reads the links around one pack of sites.
#pragma once

#include <latke/kernels/gauge/detail/lane_shifts.hpp>
#include <latke/kernels/gauge/detail/link_products.hpp>

namespace latke::detail {

/// Element `index` of a small array. On a GPU a run-time index would move the array to memory.
LATKE_INLINE int pick(const std::array<int, 4>& values, int index) {
  if constexpr (!on_gpu) return values[index];
  return index < 2 ? (index == 0 ? values[0] : values[1]) : (index == 2 ? values[2] : values[3]);
}

/// Collective. Gauge kernels count a rank's slots in 32 bits.
inline void reserve_gauge_halo(const AnyField& links, int depth) {
  Box stored{{}, links.layout().order.to_places(links.geometry().largest_local_box().extent)};
  for (int axis = 0; axis < 4; ++axis)
    stored.extent[axis] += 2 * std::max(depth, links.halo_capacity());
  stored.extent[0] = round_up(stored.extent[0], links.layout().width);
  if (stored.volume() > Index{1} << 29) {
    throw Error("gauge kernels take at most 2^29 sites a rank, with their halo; use more ranks");
  }
  links.reserve_halo(depth);
}

/// A four-dimensional field of four `Value`s a site.
template <class Real, class Value>
struct LinkStorage {
  static constexpr int reals = 4 * count_of<Value, Pack<std::remove_const_t<Real>>>;

  Real* data;
  std::array<int, 4> stride;

  LinkStorage() = default;
  explicit LinkStorage(const FieldData<Real>& field) : data(field.data), stride() {
    for (int axis = 0; axis < 4; ++axis) stride[axis] = static_cast<int>(field.layout.stride[axis]);
  }

  LATKE_INLINE int slot(const std::array<int, 4>& x) const {
    return x[0] + x[1] * stride[1] + x[2] * stride[2] + x[3] * stride[3];
  }

  LATKE_INLINE Real* address(int slot, int mu) const {
    return data + slot_offset<Real>(slot, reals) + mu * (reals / 4 * block_lanes<Real>);
  }
};

template <class Real, int Rows>
struct LinkField : LinkStorage<const Real, Link<Pack<Real>, Rows>> {
  AxisOrder order;
  int row_period;
  int line_sites;
  bool joined;
  /// These are by direction. On a CPU each has one of the two strides, as in Offset.
  std::array<int, 4> period;
  std::array<int, 4> slot_stride = this->stride;
  std::array<int, 4> line_stride{};
  LaneShifts shifts;

  explicit LinkField(const AnyField& links)
      : LinkStorage<const Real, Link<Pack<Real>, Rows>>(links.read<Real>()),
        order(links.layout().order),
        row_period(links.layout().period[0]),
        line_sites(links.layout().line_sites),
        joined(links.layout().joined),
        period() {
    std::copy_n(order.to_axes(links.layout().period).begin(), 4, period.begin());
    if (on_gpu) return;
    line_stride = order.to_axes(std::array{1, joined ? LaneShifts::row_step : 0, 0, 0});
    std::fill_n(slot_stride.begin(), joined ? 2 : 1, 0);
    slot_stride = order.to_axes(slot_stride);
    shifts = LaneShifts(links);
  }
};

/// From the cursor's pack to another. Offsets along different axes add. On a CPU a shift within the
/// line moves lanes, so it is kept apart from the slots.
struct Offset {
  int slots;
  int in_line;  ///< as LaneShifts counts it

  LATKE_INLINE Offset operator+(const Offset& other) const {
    return {slots + other.slots, in_line + other.in_line};
  }
};

/// One axis as seen from the cursor.
struct Axis {
  int direction;
  int x;
  int period;
  int stride;
  int line_stride;

  /// For a distance that is known at compile time.
  LATKE_INLINE Offset offset(int distance) const {
    const int moved = x + distance;
    if (distance < 0) return to(moved < 0 ? moved + period : moved, distance);
    return to(distance > 0 && moved >= period ? moved - period : moved, distance);
  }

  LATKE_INLINE Offset any_offset(int distance) const {
    // Without a sign, the candidate that is in range is the least.
    const unsigned moved = x + distance;
    return to(static_cast<int>(std::min(std::min(moved, moved + period), moved - period)),
              distance);
  }

  LATKE_INLINE Offset to(int place, int distance) const {
    return {(place - x) * stride, distance * line_stride};
  }
};

template <class Real, int Rows>
class LinkCursor {
 public:
  using T = Pack<Real>;
  using Value = Link<T, Rows>;
  static constexpr int rows = Rows;

  /// `x` is the pack's first site, in the order of storage.
  LATKE_INLINE LinkCursor(const LinkField<Real, Rows>& field, const std::array<int, 4>& x)
      : field_(field),
        x_(field.order.to_axes(x)),
        in_line_(x[0]),
        slot_(field.slot(x)),
        sites_(on_gpu ? 1 : std::min(width_of<T>, field.line_sites - x[0])) {
    // The prefetches in `link` go one pack on, so past a split row's ghosts they miss the next row.
    if (!on_gpu && !field.joined && field.row_period > field.line_sites && x[0] == 0) {
      for (const int axis : {1, 2, 3})
        prefetch(field.address(slot_ + field.stride[1] + field.stride[axis], 0), 4 * sizeof(Value));
    }
  }

  /// How many lanes hold sites.
  LATKE_INLINE int sites() const { return sites_; }

  LATKE_INLINE Axis axis(int direction) const {
    const int line_stride = on_gpu ? 0 : field_.line_stride[direction];
    return {direction, pick(x_, direction), pick(field_.period, direction),
            pick(on_gpu ? field_.stride : field_.slot_stride, direction), line_stride};
  }

  /// The link where it is stored, or else put together in `spare`.
  LATKE_INLINE const Value& link(const Offset& offset, int direction, Value& spare) const {
    const int slot = slot_ + offset.slots;
    if constexpr (on_gpu) {
      spare = load_components<Value, T>(field_.address(slot, direction));
    } else {
      const Value* stored = pack_link(slot, direction);
      if (offset.in_line == 0) {
        prefetch(stored + 4, sizeof(Value));  // the same link, further along the line
        return *stored;
      }
      if (field_.joined) {
        shift(spare, stored, offset.in_line);
        return spare;
      }
      prefetch(stored + (offset.in_line > 0 ? 8 : 4), sizeof(Value));
      const int last = field_.row_period - width_of<T>;
      if (offset.in_line == 1 && in_line_ <= last) {
        shift_whole<1>(spare, *stored,
                       in_line_ < last ? stored[4] : *pack_link(slot - last, direction));
      } else if (offset.in_line == -1 && (in_line_ > 0 || last % width_of<T> == 0)) {
        shift_whole<width_of<T> - 1>(
            spare, in_line_ > 0 ? stored[-4] : *pack_link(slot + last, direction), *stored);
      } else {
        shift(spare, stored, offset.in_line);
      }
    }
    return spare;
  }

 private:
  /// On a CPU, for the first slot of a pack.
  LATKE_INLINE const Value* pack_link(int slot, int direction) const {
    return reinterpret_cast<const Value*>(field_.data + Index{slot} * field_.reals) + direction;
  }

  template <int First>
  LATKE_STEP static void shift_whole(Value& to, const Value& low, const Value& high) {
    LATKE_UNROLL
    for (int i = 0; i < count_of<Value, T>; ++i) {
      reinterpret_cast<T*>(&to)[i] = lanes_from<First>(reinterpret_cast<const T*>(&low)[i],
                                                       reinterpret_cast<const T*>(&high)[i]);
    }
  }

  /// `own` is the link at the cursor's place in the neighbour's line.
  LATKE_STEP void shift(Value& to, const Value* own, int offset) const {
    LaneShift far;
    const LaneShift& plan = field_.shifts.at(in_line_, offset, far);
    const auto block = [&](int n) { return reinterpret_cast<const T*>(own + 4 * plan.blocks[n]); };
    const auto sources = make_pack<LaneMask<T>>([&](int lane) { return plan.sources[lane]; });
    if (offset > 0) prefetch(own + 4 * (plan.blocks[0] + 2), sizeof(Value));
    Value value;
    T* reals = reinterpret_cast<T*>(&value);
    LATKE_UNROLL
    for (int i = 0; i < count_of<Value, T>; ++i) reals[i] = permuted(block(0)[i], sources);
    LATKE_NO_UNROLL
    for (int n = 1; n < plan.count; ++n) {
      LATKE_UNROLL
      for (int i = 0; i < count_of<Value, T>; ++i)
        reals[i] = permuted(block(n)[i], sources, plan.takers[n], reals[i]);
    }
    store_components<T>(reinterpret_cast<Real*>(&to), value);
  }

  const LinkField<Real, Rows>& field_;
  std::array<int, 4> x_;  ///< by direction
  int in_line_;
  int slot_;
  int sites_;
};

}  // namespace latke::detail
