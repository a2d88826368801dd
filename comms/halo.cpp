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
    if (plan != nullptr && std::ranges::none_of(exchanges, same)) {
      exchanges.push_back({need.field, depth, plan});
    }
  }
  return exchanges;
}

/// Takes from `interior` the sites that read ghosts, as one patch for each axis that has any.
std::vector<Patch> peel_boundary(Patch& interior, const std::vector<Exchange>& exchanges,
                                 const Layout& steps) {
  std::vector<Patch> boundary;
  for (int axis = max_dimensions - 1; axis >= 0 && interior.box.volume() > 0; --axis) {
    const int extent = steps.extent[axis];
    int depth = 0;
    for (const Exchange& exchange : exchanges) {
      if (exchange.field->layout().period[axis] > extent) depth = std::max(depth, exchange.depth);
    }
    if (depth == 0) continue;
    // In joined rows, the faces in y are the two ends of a line.
    const int along = steps.joined && axis == 1 ? 0 : axis;
    const int sites = along != axis ? steps.extent[0] : 1;
    const int unit = along == 0 ? steps.width : 1;
    const int first = ceil_divide(depth * sites, unit);
    // A second pass over the ends of its rows would cost a CPU more than waiting does.
    const bool peels = on_gpu || axis > 0 || steps.slots() == steps.stride[1];
    const int inner = peels ? std::max(0, (extent - depth) * sites / unit - first) : 0;
    Patch faces = interior;
    faces.box.first[along] = inner > 0 ? first + inner : 0;
    faces.box.extent[along] -= inner;
    boundary.push_back(faces);
    interior.box.first[along] = first;
    interior.box.extent[along] = inner;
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

void sweep_with_halos(const Geometry& geometry, std::span<const HaloNeed> needs,
                      const Layout& steps, const std::function<void(const Patch&)>& work) {
  const Box whole = steps.pack_box();
  Patch interior{whole, whole.extent};
  const std::vector<Exchange> exchanges = stale_halos(needs);
  if (exchanges.empty()) return work(interior);

  const std::vector<Patch> boundary = peel_boundary(interior, exchanges, steps);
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
  sweep_with_halos(field.geometry(), {&need, 1}, field.layout(), [](const Patch&) {});
}

}  // namespace latke
