// One meson field in Hadrons' HDF5 layout. Nothing here is collective.
#pragma once

#include <latke/io/detail/raw_file.hpp>
#include <latke/kernels/meson_fields.hpp>

#include <functional>

namespace latke::detail {

struct HadronsShape {
  int slices;
  int rows;
  int columns;
  int chunk_rows;
  int chunk_columns;
  int real_bytes;
};

struct HadronsBlock {
  int first_row;
  int first_column;
  int rows;
  int columns;
};

/// It is open only while it is written, because a job may have more files than a process may open.
class HadronsFile {
 public:
  HadronsFile(const std::string& path, const Gamma& gamma, const Momentum& momentum,
              const HadronsShape& shape);

  /// `slice(t)` is the block's matrix for each time, by rows.
  void write(const HadronsBlock& block,
             const std::function<const Complex<double>*(int)>& slice) const;

  void publish() const;

 private:
  void reserve() const;

  PartialFile file_;
  std::string group_;
  HadronsShape shape_;
};

}  // namespace latke::detail
