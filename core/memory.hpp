#pragma once

#include <latke/core/lattice.hpp>

#include <cstddef>
#include <string>

namespace latke {

/// What this node's processes can still take without being killed: the kernel's estimate, or less
/// under a control group's limit, as in a batch job.
double available_host_bytes();

/// Collective. What every rank can still take, of its device's memory and of the host's.
double available_bytes(const Geometry& geometry);

/// Such as "1.5 GiB".
std::string spell_bytes(double bytes);

/// Collective. The largest of the ranks' counts, so that all of them size a work space alike.
Index most_on_any_rank(const Geometry& geometry, Index count);

namespace detail {

/// Calls `allocate` unless it would exhaust a node. Linux grants such requests and later kills
/// the process.
void allocate_collectively(const Geometry& geometry, const std::string& label, double bytes,
                           bool on_host, const std::function<void()>& allocate);

void prefer_huge_pages(void* start, std::size_t bytes);

void fill_with_zeros(void* start, std::size_t bytes);

}  // namespace detail

/// A buffer of zeros. Collective: if any rank lacks the memory, all throw.
template <class T, class Space = DeviceSpace>
Buffer<T, Space> allocate(const Geometry& geometry, const std::string& label, Index count) {
  constexpr bool on_host = Kokkos::SpaceAccessibility<Kokkos::HostSpace, Space>::accessible;
  Buffer<T, Space> buffer;
  detail::allocate_collectively(
      geometry, label, static_cast<double>(count) * sizeof(T), on_host, [&] {
        buffer = Buffer<T, Space>(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), count);
        detail::prefer_huge_pages(buffer.data(), count * sizeof(T));
        if constexpr (Kokkos::SpaceAccessibility<Exec, Space>::accessible) {
          detail::fill_with_zeros(buffer.data(), count * sizeof(T));
        } else {
          std::fill_n(buffer.data(), count, T{});
        }
        fence();
      });
  return buffer;
}

/// Work space that grows to the largest size asked of it.
template <class T, class Space = DeviceSpace>
class Scratch {
 public:
  Scratch() = default;
  Scratch(Scratch&&) noexcept = default;
  Scratch& operator=(Scratch&&) noexcept = default;

  /// Collective. `count` must be the same on all ranks, so that all or none of them allocate.
  /// Growing discards the contents.
  T* reserve(const Geometry& geometry, const char* label, Index count) {
    if (count > static_cast<Index>(buffer_.size())) {
      buffer_ = {};
      buffer_ = allocate<T, Space>(geometry, label, count);
    }
    return buffer_.data();
  }

  T* data() const { return buffer_.data(); }

 private:
  Buffer<T, Space> buffer_;
};

}  // namespace latke
