#include <latke/io/detail/hadrons_file.hpp>

#include <latke/io/detail/hdf5.hpp>

#include <unistd.h>

#include <filesystem>

namespace latke::detail {
namespace {

constexpr const char* matrix_name = "a2aMatrix";

using Triple = std::array<hsize_t, 3>;

Triple triple(int slices, int rows, int columns) {
  return {static_cast<hsize_t>(slices), static_cast<hsize_t>(rows), static_cast<hsize_t>(columns)};
}

template <class Real>
void write_block(hid_t dataset, int slices, const HadronsBlock& block,
                 const std::function<const Complex<double>*(int)>& slice) {
  const Index size = Index{block.rows} * block.columns;
  std::vector<Complex<Real>> numbers(slices * size);
  for (int t = 0; t < slices; ++t) {
    std::transform(slice(t), slice(t) + size, &numbers[t * size], [](const Complex<double>& z) {
      return Complex<Real>{static_cast<Real>(z.re), static_cast<Real>(z.im)};
    });
  }
  const Selection selection(
      dataset, 3, {{block.first_column, block.first_row}, {block.columns, block.rows, slices}});
  checked(H5Dwrite(dataset, number_type(sizeof(Real), {"re", "im"}), selection.in_memory,
                   selection.in_file, H5P_DEFAULT, numbers.data()),
          writing);
}

}  // namespace

HadronsFile::HadronsFile(const std::string& path, const Gamma& gamma, const Momentum& momentum,
                         const HadronsShape& shape)
    : file_(path, getpid()), group_(std::filesystem::path(path).stem()), shape_(shape) {
  const QuietErrors quiet;
  reserve();
  Handle file(H5Fcreate(file_.path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), writing);
  constexpr unsigned threshold = 6;  // Grid's reader opens this attribute first
  write_attribute(file, "_Grid_dataset_threshold", H5T_NATIVE_UINT, &threshold, 1);
  Handle group(H5Gcreate2(file, group_.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), writing);
  const std::vector<float> components(momentum.begin(), momentum.end());
  write_attribute(group, "momentum", H5T_NATIVE_FLOAT, components.data(), 3);
  const Handle name(H5Tcopy(H5T_C_S1), writing);
  checked(H5Tset_size(name, gamma.name().size()), writing);
  write_attribute(group, "gamma", name, gamma.name().data(), 1);

  const Handle creation(H5Pcreate(H5P_DATASET_CREATE), writing);
  checked(
      H5Pset_chunk(creation, 3, triple(shape.slices, shape.chunk_rows, shape.chunk_columns).data()),
      writing);
  checked(H5Pset_fletcher32(creation), writing);
  const Handle space(
      H5Screate_simple(3, triple(shape.slices, shape.rows, shape.columns).data(), nullptr),
      writing);
  Handle(H5Dcreate2(group, matrix_name, number_type(shape.real_bytes, {"re", "im"}), space,
                    H5P_DEFAULT, creation, H5P_DEFAULT),
         writing)
      .close(writing);
  group.close(writing);
  file.close(writing);
  reserve();
}

/// HDF5 cannot close a file after a failed write, and gives the space back when it closes one.
void HadronsFile::reserve() const {
  constexpr Index index_bytes = 256;
  const Index chunk_bytes =
      Index{2} * shape_.real_bytes * shape_.slices * shape_.chunk_rows * shape_.chunk_columns;
  const Index chunks = Index{ceil_divide(shape_.rows, shape_.chunk_rows)} *
                       ceil_divide(shape_.columns, shape_.chunk_columns);
  RawFile(file_.path(), RawFile::Mode::create)
      .reserve(chunks * (chunk_bytes + index_bytes) + hdf5_metadata_bytes);
}

void HadronsFile::write(const HadronsBlock& block,
                        const std::function<const Complex<double>*(int)>& slice) const {
  const QuietErrors quiet;
  OpenData open(file_.path(), text(group_, '/', matrix_name));
  (shape_.real_bytes == sizeof(float) ? write_block<float> : write_block<double>)(open.dataset,
                                                                                  shape_.slices,
                                                                                  block, slice);
  open.close();
  reserve();
}

void HadronsFile::publish() const {
  const RawFile file(file_.path(), RawFile::Mode::update);
  file.resize(file.size());  // gives back what was reserved beyond the end
  file_.publish();
}

}  // namespace latke::detail
