#include <latke/comms/halo_plan.hpp>

#include <latke/comms/runtime.hpp>
#include <latke/core/memory.hpp>

#include <map>

namespace latke {
namespace {

/// Consecutive coordinates along one axis that one position of the rank grid owes to another.
struct Stretch {
  int peer;   ///< the other position
  int first;  ///< in this rank's storage
  int length;
  bool ghost;
};

/// What the ranks at `receiver` hold along an axis, in storage order, cut where the owner changes.
/// Calls visit(owner, first in the owner's storage, first in the receiver's, length, ghost).
template <class Visit>
void for_each_stretch(const Geometry& geometry, int axis, int receiver, int capacity, int depth,
                      const Visit& visit) {
  const int origin = geometry.first_owned(axis, receiver);
  const int extent = geometry.first_owned(axis, receiver + 1) - origin;
  const Index global = geometry.global_box().extent[axis];
  const Index ranks = geometry.grid_box().extent[axis];
  visit(receiver, 0, 0, extent, false);
  for (const int start : {extent, -depth}) {
    for (int x = start; x < start + depth;) {
      const Index site = ((origin + x) % global + global) % global;
      const int owner = static_cast<int>(((site + 1) * ranks - 1) / global);
      const int source = static_cast<int>(site) - geometry.first_owned(axis, owner);
      const int length = std::min(start + depth - x,
                                  geometry.first_owned(axis, owner + 1) - static_cast<int>(site));
      visit(owner, source, wrap(x, extent + 2 * capacity), length, true);
      x += length;
    }
  }
}

std::vector<Stretch> stretches(const AnyField& field, int axis, int depth, bool incoming) {
  const Geometry& geometry = field.geometry();
  const int place = geometry.axis_order().place_of(axis);
  const int capacity = (field.layout().period[place] - field.layout().extent[place]) / 2;
  const int own = geometry.grid_position()[axis];
  std::vector<Stretch> found;
  for (int receiver = 0; receiver < geometry.grid_box().extent[axis]; ++receiver) {
    for_each_stretch(geometry, axis, receiver, capacity, std::min(depth, capacity),
                     [&](int owner, int source, int target, int length, bool ghost) {
                       if (incoming && receiver == own) {
                         found.push_back({owner, target, length, ghost});
                       } else if (!incoming && owner == own) {
                         found.push_back({receiver, source, length, ghost});
                       }
                     });
  }
  return found;
}

/// Sender and receiver find the boxes of storage that they share in the same order.
std::map<int, std::vector<Box>> boxes_by_rank(const AnyField& field, int depth, bool incoming) {
  std::array<std::vector<Stretch>, max_dimensions> axes;
  Box choices;
  for (int axis = 0; axis < max_dimensions; ++axis) {
    axes[axis] = stretches(field, axis, depth, incoming);
    choices.extent[axis] = static_cast<int>(axes[axis].size());
  }
  std::map<int, std::vector<Box>> boxes;
  for (Index number = 0; number < choices.volume(); ++number) {
    const Coordinates choice = choices.point(number);
    Box box;
    Coordinates peer{};
    bool ghost = false;
    for (int axis = 0; axis < max_dimensions; ++axis) {
      const Stretch& stretch = axes[axis][choice[axis]];
      const int place = field.layout().order.place_of(axis);
      box.first[place] = stretch.first;
      box.extent[place] = stretch.length;
      peer[axis] = stretch.peer;
      ghost = ghost || stretch.ghost;
    }
    if (ghost) boxes[static_cast<int>(field.geometry().grid_box().number(peer))].push_back(box);
  }
  return boxes;
}

void list_slots(Index* slots, const Box& box, const Layout& layout) {
  for_each_index(
      "latke::halo::plan", box.volume(),
      KOKKOS_LAMBDA(Index site) { slots[site] = layout.slot(box.point(site)); });
}

void mark_as_padding(const Buffer<Index>& slots) {
  for_each_index(
      "latke::halo::plan", static_cast<Index>(slots.size()),
      KOKKOS_LAMBDA(Index site) { slots(site) = -1; });
}

/// Copies a pack's worth of sites between a field and a message buffer.
template <class Real, bool Unpack>
struct CopyHalo {
  FieldData<Real> field;
  Real* buffer;
  const Index* slots;

  template <class T>
  LATKE_INLINE void copy(Index site) const {
    Real* in_field = field.at_slot(slots[site]);
    Real* in_buffer = buffer + slot_offset<Real>(site, field.reals);
    Real* to = Unpack ? in_field : in_buffer;
    const Real* from = Unpack ? in_buffer : in_field;
    for (int c = 0; c < field.reals && field.reals % 2 == 0; c += 2) {
      store_components<T>(to + field.offset(c),
                          load_components<Complex<T>, T>(from + field.offset(c)));
    }
    for (int c = 0; c < field.reals && field.reals % 2 != 0; ++c) {
      store_components<T>(to + field.offset(c), load_components<T, T>(from + field.offset(c)));
    }
  }

  LATKE_INLINE void operator()(Index pack) const {
    constexpr int width = pack_width<Real>;
    const Index first = pack * width;
    bool aligned = slots[first] >= 0 && slots[first] % width == 0;
    for (int lane = 1; lane < width; ++lane) aligned &= slots[first + lane] == slots[first] + lane;
    if (aligned) return copy<Pack<Real>>(first);
    for (Index site = first; site < first + width && slots[site] >= 0; ++site) copy<Real>(site);
  }
};

template <bool Unpack>
void copy_halo(const AnyField& field, void* buffer, const Buffer<Index>& slots, const Exec& exec) {
  with_real(field, [&]<class Real>(Real) {
    const FieldData<const Real> data = field.read<Real>();
    const CopyHalo<Real, Unpack> kernel{{const_cast<Real*>(data.data), data.reals, data.layout},
                                        static_cast<Real*>(buffer),
                                        slots.data()};
    for_each_index(Unpack ? "latke::halo::unpack" : "latke::halo::pack",
                   static_cast<Index>(slots.size()) / pack_width<Real>, kernel, exec);
  });
}

Index site_bytes(const AnyField& field) { return Index{field.reals()} * field.format().real_bytes; }

}  // namespace

void* HaloPlan::Side::data() const {
  return device_words.size() > 0 ? device_words.data() : pinned_words.data();
}

HaloPlan::Side HaloPlan::make_side(const AnyField& field, int depth, bool incoming) {
  const Index lanes = with_real(field, []<class Real>(Real) { return block_lanes<Real>; });
  const auto boxes = boxes_by_rank(field, depth, incoming);
  Side side;
  Index total = 0;
  for (const auto& [rank, shared] : boxes) {
    Index sites = 0;
    for (const Box& box : shared) sites += box.volume();
    side.messages.push_back({rank, total, round_up(sites, lanes)});
    total += side.messages.back().sites;
  }
  const Geometry& geometry = field.geometry();
  side.slots = allocate<Index>(geometry, "latke::halo::slots", total);
  mark_as_padding(side.slots);
  for (const Message& message : side.messages) {
    Index* next = side.slots.data() + message.first;
    for (const Box& box : boxes.at(message.rank)) {
      list_slots(next, box, field.layout());
      next += box.volume();
    }
  }
  const Index words = total * site_bytes(field) / Index{sizeof(float)};
  if (gpu_aware_mpi()) {
    side.device_words = allocate<float>(geometry, "latke::halo::buffer", words);
  } else {
    side.pinned_words = allocate<float, PinnedSpace>(geometry, "latke::halo::buffer", words);
  }
  return side;
}

HaloPlan::HaloPlan(const AnyField& field, int depth)
    : depth_(depth),
      outgoing_(make_side(field, depth, false)),
      incoming_(make_side(field, depth, true)) {}

HaloPlan* HaloPlan::if_stale(const AnyField& field, int depth) {
  AnyField::Storage& storage = field.storage_;
  const int fresh_depth = storage.exposed ? 0 : storage.fresh_depth;
  if (depth <= fresh_depth || storage.layout.period == storage.layout.extent) return nullptr;
  std::shared_ptr<HaloPlan>& plan = storage.plans[depth];
  if (!plan) plan = std::make_shared<HaloPlan>(field, depth);
  return plan.get();
}

void HaloPlan::pack(const AnyField& field, const Exec& exec) {
  copy_halo<false>(field, outgoing_.data(), outgoing_.slots, exec);
}

void HaloPlan::send(const AnyField& field) {
  // Messages between two ranks arrive in order, so all can share a tag.
  const auto start = [&](const Side& side, auto post) {
    constexpr Index piece = Index{1} << 30;
    for (const Message& message : side.messages) {
      char* bytes = static_cast<char*>(side.data()) + message.first * site_bytes(field);
      const Index size = message.sites * site_bytes(field);
      for (Index done = 0; done < size; done += piece) {
        post(bytes + done, static_cast<int>(std::min(piece, size - done)), MPI_BYTE, message.rank,
             0, field.geometry().comm().get(), &requests_.emplace_back());
      }
    }
  };
  requests_.clear();
  start(incoming_, MPI_Irecv);
  start(outgoing_, MPI_Isend);
}

void HaloPlan::poll() {
  int done = 0;
  MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
}

void HaloPlan::wait() {
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
}

void HaloPlan::unpack(const AnyField& field, const Exec& exec) {
  copy_halo<true>(field, incoming_.data(), incoming_.slots, exec);
  field.storage_.fresh_depth = depth_;
}

}  // namespace latke
