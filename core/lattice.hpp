#pragma once

#include <latke/core/axis_order.hpp>
#include <latke/core/communicator.hpp>

#include <algorithm>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <typeindex>
#include <vector>

namespace latke {

/// A periodic lattice divided among ranks, with its number of dimensions known at run time.
/// Copies share one communicator and one set of work spaces.
class Geometry {
 public:
  static constexpr int max_extent = 1 << 29;
  static constexpr Index max_volume = Index{1} << 48;

  /// Collective. Without a `grid` of ranks, one is chosen.
  explicit Geometry(std::span<const int> extents, MPI_Comm comm = MPI_COMM_WORLD,
                    std::span<const int> grid = {});

  int dimensions() const { return state_->dimensions; }
  std::span<const int> extents() const { return used(state_->global.extent); }
  Index volume() const { return state_->global.volume(); }
  const Box& global_box() const { return state_->global; }
  /// This rank's sites, in global coordinates.
  const Box& local_box() const { return state_->local; }

  /// The extents of the ranks that have most.
  Box largest_local_box() const;
  /// In which its fields are stored, on all ranks.
  const AxisOrder& axis_order() const { return state_->order; }

  const Communicator& comm() const { return state_->comm; }
  const Communicator& node_comm() const { return state_->node; }
  std::span<const int> rank_grid() const { return used(state_->grid.extent); }
  /// The rank grid as a box, whose point number n is rank n's position.
  const Box& grid_box() const { return state_->grid; }
  Coordinates grid_position() const { return grid_box().point(comm().rank()); }
  /// The first global coordinate of the ranks at `position` along `axis`. Their extents differ by
  /// one at most.
  int first_owned(int axis, int position) const;

  /// The one `T`, made at its first use, that lives as long as the lattice.
  template <class T>
  T& workspace() const {
    std::shared_ptr<void>& held = state_->workspaces[typeid(T)];
    if (!held) held = std::make_shared<T>();
    return *static_cast<T*>(held.get());
  }

  /// Throws, naming `caller`, unless both have the same extents on the same ranks.
  void require_same(const Geometry& other, const std::string& caller) const;

 private:
  struct State {
    explicit State(MPI_Comm parent) : comm(Communicator::duplicate(parent)), node(comm.node()) {}

    Communicator comm;
    Communicator node;
    int dimensions = 0;
    Box global;
    Box local;
    Box grid;
    AxisOrder order;
    std::map<std::type_index, std::shared_ptr<void>> workspaces;
  };

  std::span<const int> used(const Coordinates& values) const {
    return std::span(values).first(dimensions());
  }

  std::shared_ptr<State> state_;
};

template <int D>
class Lattice : public Geometry {
  static_assert(D >= 1 && D <= max_dimensions, "a lattice has one to five dimensions");

 public:
  /// Collective. Extents are given x first. Without a `grid` of ranks, one is chosen.
  explicit Lattice(const int (&extents)[D],  // NOLINT(*-c-arrays): takes a braced list
                   MPI_Comm comm = MPI_COMM_WORLD, const std::vector<int>& grid = {})
      : Geometry(extents, comm, grid) {}

  explicit Lattice(const Geometry& geometry);
};

extern template class Lattice<1>;
extern template class Lattice<2>;
extern template class Lattice<3>;
extern template class Lattice<4>;
extern template class Lattice<5>;

}  // namespace latke
