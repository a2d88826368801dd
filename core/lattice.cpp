#include <latke/core/lattice.hpp>

#include <latke/core/device.hpp>
#include <latke/core/error.hpp>
#include <latke/core/rank_grid.hpp>

namespace latke {
namespace {

void check_extents(std::span<const int> extents) {
  if (extents.empty() || extents.size() > max_dimensions) {
    throw Error("a lattice has 1 to ", max_dimensions, " dimensions, not ", extents.size());
  }
  double volume = 1;
  for (const int extent : extents) {
    volume *= extent;
    if (extent < 1 || extent > Geometry::max_extent || volume > Geometry::max_volume) {
      throw Error("the lattice ", join(extents),
                  " is outside the limits: 1 to 2^29 sites along an axis and 2^48 in all");
    }
  }
}

void check_started() {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0 || !Kokkos::is_initialized()) {
    throw Error("start MPI and Kokkos, as latke::Runtime does, before making a lattice");
  }
}

/// Ranks with different ideas of the lattice would hang at their first exchange.
void check_agreed(const Box& global, const Box& grid, MPI_Comm comm) {
  const std::array own{global.extent, grid.extent};
  std::array first = own;
  MPI_Bcast(first.data(), 2 * max_dimensions, MPI_INT, 0, comm);
  collectively(comm, [&] {
    if (first != own) throw Error("the ranks were given different lattices or rank grids");
  });
}

}  // namespace

Geometry::Geometry(std::span<const int> extents, MPI_Comm comm, std::span<const int> grid) {
  check_started();
  device();
  state_ = std::make_shared<State>(comm);
  State& state = *state_;
  collectively(state.comm.get(), [&] {
    check_extents(extents);
    std::vector<int> ranks(grid.begin(), grid.end());
    if (ranks.empty()) ranks = choose_rank_grid(extents, state.comm.size());
    check_rank_grid(extents, ranks, state.comm.size());
    state.dimensions = static_cast<int>(extents.size());
    std::ranges::copy(extents, state.global.extent.begin());
    std::ranges::copy(ranks, state.grid.extent.begin());
  });
  check_agreed(state.global, state.grid, state.comm.get());
  const Coordinates position = grid_position();
  for (int axis = 0; axis < max_dimensions; ++axis) {
    state.local.first[axis] = first_owned(axis, position[axis]);
    state.local.extent[axis] = first_owned(axis, position[axis] + 1) - state.local.first[axis];
  }
  state.order = AxisOrder(state.dimensions, largest_local_box().extent, state.grid.extent);
}

int Geometry::first_owned(int axis, int position) const {
  return static_cast<int>(Index{global_box().extent[axis]} * position / grid_box().extent[axis]);
}

Box Geometry::largest_local_box() const {
  Box box;
  for (int axis = 0; axis < max_dimensions; ++axis) {
    box.extent[axis] = ceil_divide(global_box().extent[axis], grid_box().extent[axis]);
  }
  return box;
}

void Geometry::require_same(const Geometry& other, const std::string& caller) const {
  if (state_ == other.state_) return;
  if (dimensions() != other.dimensions() || global_box().extent != other.global_box().extent) {
    throw Error(caller, ": the lattices differ, ", join(extents()), " and ", join(other.extents()));
  }
  int relation = MPI_UNEQUAL;
  MPI_Comm_compare(comm().get(), other.comm().get(), &relation);
  if (grid_box().extent != other.grid_box().extent || relation != MPI_CONGRUENT) {
    throw Error(caller, ": the lattices lie on different ranks, with grids ", join(rank_grid()),
                " and ", join(other.rank_grid()));
  }
}

template <int D>
Lattice<D>::Lattice(const Geometry& geometry) : Geometry(geometry) {
  if (dimensions() != D) throw Error("the lattice ", join(extents()), " lacks ", D, " dimensions");
}

template class Lattice<1>;
template class Lattice<2>;
template class Lattice<3>;
template class Lattice<4>;
template class Lattice<5>;

}  // namespace latke
