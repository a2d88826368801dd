#include <latke/comms/halo.hpp>

#include <latke/comms/halo_plan.hpp>

#include <vector>

namespace latke {
namespace {

struct Exchange {
  const AnyField* field;
  int depth;
  HaloPlan* plan;
};

/// Messages are packed and unpacked here, beside the interior's kernel.
struct HaloInstance {
  Exec exec = side_instance();
};

std::vector<Exchange> stale_halos(std::span<const HaloNeed> needs) {
  for (const HaloNeed& need : needs) need.field->reserve_halo(need.depth);
  std::vector<Exchange> exchanges;
  for (const HaloNeed& need : needs) {
    int depth = 0;
    for (const HaloNeed& other : needs) {
      if (other.field == need.field) depth = std::max(depth, other.depth);
    }
    HaloPlan* plan = HaloPlan::if_stale(*need.field, depth);
    const auto same = [&](const Exchange& exchange) { return exchange.plan == plan; };
    if (plan != nullptr && std::none_of(exchanges.begin(), exchanges.end(), same)) {
      exchanges.push_back({need.field, depth, plan});
    }
  }
  return exchanges;
}

/// Takes from `interior` the sites that read ghosts, as one patch for each axis that has any.
std::vector<Patch> peel_boundary(Patch& interior, const std::vector<Exchange>& exchanges,
                                 int step) {
  std::vector<Patch> boundary;
  for (int axis = max_dimensions - 1; axis >= 0 && interior.box.volume() > 0; --axis) {
    const int extent = exchanges.front().field->layout().extent[axis];
    int depth = 0;
    for (const Exchange& exchange : exchanges) {
      if (exchange.field->layout().period[axis] > extent) depth = std::max(depth, exchange.depth);
    }
    if (depth == 0) continue;
    const int unit = axis == 0 ? step : 1;
    const int first = ceil_divide(depth, unit);
    const int inner = std::max(0, (extent - depth) / unit - first);
    Patch faces = interior;
    faces.box.first[axis] = inner > 0 ? first + inner : 0;
    faces.box.extent[axis] -= inner;
    boundary.push_back(faces);
    interior.box.first[axis] = first;
    interior.box.extent[axis] = inner;
  }
  return boundary;
}

/// On a CPU a kernel blocks its thread, and most MPI libraries move data only when called. So the
/// interior is done in two parts, the first of them one slice thick, with a poll after it.
void work_and_poll(Patch interior, int slowest_axis, const std::vector<Exchange>& exchanges,
                   const std::function<void(const Patch&)>& work) {
  if (interior.box.extent[slowest_axis] > 1) {
    Patch slice = interior;
    slice.box.extent[slowest_axis] = 1;
    work(slice);
    for (const Exchange& exchange : exchanges) exchange.plan->poll();
    ++interior.box.first[slowest_axis];
    --interior.box.extent[slowest_axis];
  }
  work(interior);
}

}  // namespace

void sweep_with_halos(const Geometry& geometry, std::span<const HaloNeed> needs, int step,
                      const std::function<void(const Patch&)>& work) {
  Coordinates whole = geometry.local_box().extent;
  whole[0] = ceil_divide(whole[0], step);
  Patch interior{{{}, whole}, whole};
  const std::vector<Exchange> exchanges = stale_halos(needs);
  if (exchanges.empty()) return work(interior);

  const std::vector<Patch> boundary = peel_boundary(interior, exchanges, step);
  const bool has_interior = interior.box.volume() > 0;
  const Exec& beside = geometry.workspace<HaloInstance>().exec;
  fence();
  for (const Exchange& exchange : exchanges) exchange.plan->pack(*exchange.field, beside);
  if (on_gpu && has_interior) work(interior);
  fence(beside);
  for (const Exchange& exchange : exchanges) exchange.plan->send(*exchange.field);
  if (!on_gpu && has_interior) work_and_poll(interior, geometry.dimensions() - 1, exchanges, work);
  for (const Exchange& exchange : exchanges) {
    exchange.plan->wait();
    exchange.plan->unpack(*exchange.field, beside);
  }
  fence(beside);
  for (const Patch& patch : boundary) work(patch);
}

void exchange_halo(const AnyField& field, int depth) {
  const Region region("latke::exchange_halo");
  const HaloNeed need{&field, depth};
  sweep_with_halos(field.geometry(), {&need, 1}, 1, [](const Patch&) {});
}

}  // namespace latke
