// The all-to-all spatial sum, R(t, i, j) = sum over sites x of slice t and components a of
// left_i(x)[a] right_j(x)[a]. Time is the last axis. The calls are collective and give every rank
// all slices. Results on different rank grids agree to rounding.
#pragma once

#include <latke/core/memory.hpp>
#include <latke/kernels/vector_set.hpp>

#include <span>
#include <vector>

namespace latke {

/// The result, on the host. Passing the same one again reuses its memory.
class SliceMatrices {
 public:
  int slices() const { return slices_; }
  int rows() const { return rows_; }
  int columns() const { return columns_; }

  const Complex<double>& operator()(int t, int i, int j) const {
    return data()[(Index{t} * rows_ + i) * columns_ + j];
  }

  /// Indexed [t][i][j].
  Complex<double>* data() const { return numbers_.data(); }

  /// Collective. Leaves the numbers undefined.
  void resize(const Geometry& geometry, int rows, int columns);

 private:
  Scratch<Complex<double>, PinnedSpace> numbers_;
  int slices_ = 0;
  int rows_ = 0;
  int columns_ = 0;
};

enum class Conjugate { none, left };

/// Reads the vectors in place.
void spatial_sum(SliceMatrices& result, const AnyVectorSet& left, const AnyVectorSet& right,
                 Conjugate conjugate);

/// Copies the fields, piece by piece, through a work space of bounded size.
void spatial_sum(SliceMatrices& result, std::span<const AnyField* const> left,
                 std::span<const AnyField* const> right, Conjugate conjugate);

template <class Site, int D>
void spatial_sum(SliceMatrices& result, const std::vector<Field<Site, D>>& left,
                 const std::vector<Field<Site, D>>& right, Conjugate conjugate) {
  const auto addresses = [](const std::vector<Field<Site, D>>& fields) {
    std::vector<const AnyField*> list;
    list.reserve(fields.size());
    for (const AnyField& field : fields) list.push_back(&field);
    return list;
  };
  spatial_sum(result, addresses(left), addresses(right), conjugate);
}

}  // namespace latke
