#include <latke/kernels/vector_set.hpp>

#include <latke/core/memory.hpp>
#include <latke/kernels/detail/gemm.hpp>

namespace latke {

AnyVectorSet::AnyVectorSet(Geometry geometry, SiteFormat format, int size)
    : geometry_(std::move(geometry)), format_(std::move(format)), size_(size), layout_{} {
  if (size < 1 || size > max_size) {
    throw Error("a set of ", size, " vectors is outside the limit of 1 to ", max_size);
  }
  const int time = geometry_.dimensions() - 1;
  const int numbers = format_.reals() / (format_.complex ? 2 : 1);
  Box largest = geometry_.largest_local_box();
  const double slices = std::exchange(largest.extent[time], 1);
  const double longest = static_cast<double>(largest.volume()) * numbers;
  if (longest > detail::max_gemm_length || longest * slices * size > 0x1p46) {
    throw Error("a set of ", size, " vectors on the ", join(geometry_.extents()),
                " lattice is too large for ", geometry_.comm().size(), " ranks");
  }
  layout_.slice.extent = geometry_.local_box().extent;
  layout_.slice.extent[time] = 1;
  layout_.spins = format_.shape.size() > 1 ? format_.shape[0] : 1;
  layout_.colours = numbers / layout_.spins;
  layout_.length = layout_.slice.volume() * numbers;
  layout_.pitch = detail::gemm_pitch(layout_.length);
  layout_.slice_stride = layout_.pitch * size;
  const Index reals = 2 * layout_.slice_stride * geometry_.local_box().extent[time];
  words_ = allocate<float>(geometry_, "latke::VectorSet",
                           reals * (format_.real_bytes / Index{sizeof(float)}));
}

}  // namespace latke
