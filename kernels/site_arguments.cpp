#include <latke/kernels/site_arguments.hpp>

namespace latke::detail {

void LaunchUses::add(const Geometry& geometry) {
  if (geometry_ == nullptr) geometry_ = &geometry;
  geometry_->require_same(geometry, label_);
}

void LaunchUses::add(const Geometry& geometry, const void* object, Access access) {
  add(geometry);
  for (const auto& [other, other_access] : uses_) {
    if (other != object) continue;
    const auto writes = [](Access mode) { return mode == Access::write || mode == Access::update; };
    if (!writes(access) && !writes(other_access)) continue;
    if (access == Access::neighbours || other_access == Access::neighbours) {
      throw Error(label_, ": a field is both written and read at neighbours; write to another one");
    }
    throw Error(label_, ": a field that is written is named twice; name it once, with update()");
  }
  uses_.emplace_back(object, access);
}

void LaunchUses::add(const AnyField& field, Access access, int depth) {
  add(field.geometry(), &field, access);
  all_gapless_ = all_gapless_ && field.layout().gapless();
  if (access != Access::neighbours) return;
  if (depth < 1) throw Error(label_, ": the depth of neighbours must be 1 or more, not ", depth);
  halos_.push_back({&field, depth});
}

}  // namespace latke::detail
