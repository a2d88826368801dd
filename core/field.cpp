#include <latke/core/field.hpp>

#include <latke/core/memory.hpp>
#include <latke/core/step_loop.hpp>

namespace latke {
namespace {

/// Before and after the blocks, for loads that start or end in the middle of a pack.
constexpr Index slack_words = on_gpu ? 0 : 64 / sizeof(float);
/// On a GPU a warp's widest load is then one aligned piece of memory, which is a little faster.
constexpr Index aligned_words = on_gpu ? 512 / sizeof(float) : 1;

float* first_block(const Buffer<float>& words) {
  float* start = words.data() + slack_words;
  return start + (-reinterpret_cast<std::uintptr_t>(start) / sizeof(float)) % aligned_words;
}

template <class To, class From>
void copy_sites(const Geometry& geometry, const FieldData<To>& to,
                const FieldData<const From>& from) {
  constexpr int width = std::min(pack_width<To>, pack_width<From>);
  detail::for_each_step<width>(
      "latke::copy", geometry, KOKKOS_LAMBDA(const Coordinates& x) {
        To* target = to.at_stored(x);
        const From* source = from.at_stored(x);
        for (int c = 0; c < to.reals; ++c) {
          LATKE_INDEPENDENT
          for (int lane = 0; lane < width; ++lane) {
            target[to.offset(c) + lane] = static_cast<To>(source[from.offset(c) + lane]);
          }
        }
      });
}

}  // namespace

bool has_short_rows(const Geometry& geometry) {
  const AxisOrder& order = geometry.axis_order();
  const Coordinates extent = order.to_places(geometry.largest_local_box().extent);
  // A plane's slots are counted in int.
  return !on_gpu && geometry.dimensions() > 1 && geometry.rank_grid()[order.axis_at(0)] == 1 &&
         extent[0] < short_row_limit && Index{extent[0]} * extent[1] < 1 << 29;
}

Layout steps_of(const Geometry& geometry, int step) {
  return {geometry.axis_order(), geometry.local_box().extent, {}, step, has_short_rows(geometry)};
}

AnyField::AnyField(Geometry geometry, SiteFormat format)
    : geometry_(std::move(geometry)),
      format_(std::move(format)),
      reals_(format_.reals()),
      storage_(make_storage(0)) {}

Index AnyField::stored_reals(const Layout& layout) const {
  const Index lanes = with_real(*this, []<class Real>(Real) { return block_lanes<Real>; });
  return round_up(layout.slots(), lanes) * reals_;
}

AnyField::Storage AnyField::make_storage(int halo_depth) const {
  const int width = with_real(*this, []<class Real>(Real) { return pack_width<Real>; });
  const bool short_rows = has_short_rows(geometry_);
  const AxisOrder& order = geometry_.axis_order();
  const int row_axis = order.axis_at(0);
  Coordinates ghosts{};
  double bytes = format_.real_bytes * static_cast<double>(reals_);
  for (int axis = 0; axis < geometry_.dimensions(); ++axis) {
    // An axis shorter than the halo gets ghosts too, so that only short rows wrap twice.
    const int extent = geometry_.extents()[axis];
    const bool too_short = extent < halo_depth && !(short_rows && axis == row_axis);
    if (geometry_.rank_grid()[axis] > 1 || too_short) ghosts[axis] = halo_depth;
    bytes *= geometry_.largest_local_box().extent[axis] + 2 * ghosts[axis];
  }
  if (bytes > 0x1p50) {
    throw Error("not enough memory for a field on the ", join(geometry_.extents()),
                " lattice: a rank needs over a petabyte");
  }
  Storage storage;
  const Coordinates& extent = geometry_.local_box().extent;
  storage.layout =
      Layout(order, extent, ghosts, width, short_rows && extent[row_axis] % width != 0);
  storage.capacity = halo_depth;
  const Index words = stored_reals(storage.layout) * (format_.real_bytes / Index{sizeof(float)});
  storage.words =
      allocate<float>(geometry_, "latke::Field", words + 2 * slack_words + aligned_words);
  return storage;
}

void* AnyField::start() const { return first_block(storage_.words); }

void AnyField::reserve_halo(int depth) const {
  if (depth < 0 || depth > max_halo_depth) {
    throw Error("a halo depth of ", depth, " is outside the limit of 0 to ", max_halo_depth);
  }
  if (depth <= storage_.capacity) return;
  const auto extents = geometry_.extents();
  if (geometry_.comm().size() == 1 && depth <= std::ranges::min(extents)) {
    storage_.capacity = depth;
    return;
  }
  Storage grown = make_storage(depth);
  grown.exposed = storage_.exposed;
  with_real(*this, [&]<class Real>(Real) {
    auto* target = reinterpret_cast<Real*>(first_block(grown.words));
    copy_sites(geometry_, FieldData<Real>{target, reals_, grown.layout}, read<Real>());
  });
  fence();
  storage_ = std::move(grown);
}

void require_alike(const AnyField& a, const AnyField& b, const std::string& caller) {
  a.geometry().require_same(b.geometry(), caller);
  if (a.reals() != b.reals()) {
    throw Error(caller, ": the fields have ", a.reals(), " and ", b.reals(), " reals at a site");
  }
}

void copy(AnyField& to, const AnyField& from) {
  require_alike(to, from, "copy");
  if (to.format().real_bytes == from.format().real_bytes &&
      to.layout().period == from.layout().period) {
    return with_real(to, [&]<class Real>(Real) {
      const Index count = to.stored_reals();
      Kokkos::deep_copy(Exec(), Buffer<Real>(to.write<Real>().data, count),
                        Buffer<const Real>(from.read<Real>().data, count));
    });
  }
  with_real(to, [&]<class To>(To) {
    with_real(from, [&]<class From>(From) {
      copy_sites(to.geometry(), to.write<To>(), from.read<From>());
    });
  });
}

}  // namespace latke
