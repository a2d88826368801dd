#include <latke/kernels/vector_set.hpp>

#include <latke/core/memory.hpp>
#include <latke/kernels/detail/gemm.hpp>

namespace latke {
namespace {

VectorSetLayout lay_out_set(const Box& sites, int time, const SiteFormat& format, int size) {
  VectorSetLayout layout{{{}, sites.extent}, 1, 1, 0, 0};
  layout.slice.extent[time] = 1;
  if (format.shape.size() > 1 && format.shape[0] == 4) layout.spins = 4;
  layout.colours = format.reals() / (format.complex ? 2 : 1) / layout.spins;
  layout.spin_pitch = detail::gemm_pitch(layout.slice.volume() * layout.colours);
  layout.slice_stride = layout.pitch() * size;
  return layout;
}

}  // namespace

double AnyVectorSet::vector_bytes(const Geometry& geometry, const SiteFormat& format) {
  const int time = geometry.dimensions() - 1;
  const Box largest = geometry.largest_local_box();
  const Index sites = largest.volume() / largest.extent[time];
  const int numbers = format.reals() / (format.complex ? 2 : 1);
  if (static_cast<double>(sites) * numbers > detail::max_gemm_length) {
    throw Error("vectors on the ", join(geometry.extents()), " lattice are too large for ",
                geometry.comm().size(), " ranks");
  }
  return 2.0 * format.real_bytes * largest.extent[time] *
         static_cast<double>(lay_out_set(largest, time, format, 1).pitch());
}

AnyVectorSet::AnyVectorSet(Geometry geometry, SiteFormat format, int size)
    : geometry_(std::move(geometry)), format_(std::move(format)), size_(size), layout_{} {
  if (size < 1 || size > max_size) {
    throw Error("a set of ", size, " vectors is outside the limit of 1 to ", max_size);
  }
  if (vector_bytes(geometry_, format_) * size > 0x1p50) {
    throw Error("a set of ", size, " vectors on the ", join(geometry_.extents()),
                " lattice is too large for ", geometry_.comm().size(), " ranks");
  }
  const int time = geometry_.dimensions() - 1;
  layout_ = lay_out_set(geometry_.local_box(), time, format_, size);
  const Index reals = 2 * layout_.slice_stride * geometry_.local_box().extent[time];
  words_ = allocate<float>(geometry_, "latke::VectorSet",
                           reals * (format_.real_bytes / Index{sizeof(float)}));
}

AnyVectorSet AnyVectorSet::head(int size) {
  if (size < 1 || size > size_) throw Error("a set of ", size_, " has no first ", size, " vectors");
  AnyVectorSet first(*this);
  first.size_ = size;
  return first;
}

}  // namespace latke
