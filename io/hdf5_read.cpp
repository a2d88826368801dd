// Latke's own files, and bare arrays from numpy or LATfield2. Each rank opens the file by itself.
#include <latke/io/detail/hdf5.hpp>

namespace latke::detail {
namespace {

constexpr const char* reading_type = "read its number type";

Handle open_dataset(hid_t file, const std::string& wanted) {
  const std::vector<std::string> names =
      wanted.empty() ? std::vector<std::string>{"data", "field"} : std::vector{wanted};
  for (const std::string& name : names) {
    if (H5Lexists(file, name.c_str(), H5P_DEFAULT) > 0) {
      return {H5Dopen2(file, name.c_str(), H5P_DEFAULT), "open its dataset"};
    }
  }
  throw Error("it has no dataset '", names[0], "'");
}

/// Empty if the attribute is absent.
template <class Number>
std::vector<Number> read_numbers(hid_t dataset, const char* name, hid_t type) {
  constexpr const char* attempt = "read an attribute";
  if (checked(H5Aexists(dataset, name), attempt) == 0) return {};
  const Handle attribute(H5Aopen(dataset, name, H5P_DEFAULT), attempt);
  const hssize_t count = H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute), attempt));
  if (count < 1 || count > max_dimensions) throw Error("its attribute '", name, "' is damaged");
  std::vector<Number> numbers(count);
  checked(H5Aread(attribute, type, numbers.data()), attempt);
  return numbers;
}

/// The real part's name and then the imaginary part's, as h5py, Grid or LATfield2 spell them.
std::vector<std::string> complex_parts(hid_t type) {
  using Names = std::vector<std::string>;
  for (const Names& names :
       {Names{"r", "i"}, Names{"re", "im"}, Names{"real", "imaginary"}, Names{"real", "imag"}}) {
    const auto present = [&](const std::string& name) {
      return H5Tget_member_index(type, name.c_str()) >= 0;
    };
    if (H5Tget_nmembers(type) == 2 && present(names[0]) && present(names[1])) return names;
  }
  throw Error("its elements are compounds, but not complex numbers");
}

int narrow_extent(hsize_t extent) {
  if (extent < 1 || extent > Geometry::max_extent) throw Error("it has an axis of length ", extent);
  return static_cast<int>(extent);
}

class Hdf5Reader : public Reader {
 public:
  Hdf5Reader(const std::string& path, const LoadOptions& options)
      : file_(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), "open it"),
        dataset_(open_dataset(file_, options.dataset)),
        type_(H5Dget_type(dataset_), reading_type) {
    info.format = "hdf5";
    read_element_type();
    read_shape(options.lattice);
  }

  void read(const Box& global, const Box& piece, void* sites, Checksum& checksum) override {
    const Selection selection(dataset_, static_cast<int>(info.lattice.size()), piece);
    checked(H5Dread(dataset_, type_, selection.in_memory, selection.in_file, H5P_DEFAULT, sites),
            "read its data");
    if (!stated_checksum) return;
    add_to_checksum(checksum, global, piece, sites, info.site.reals(), buffer_real_bytes);
  }

  std::string spell(const Checksum& checksum) const override { return text(checksum.sum); }

 private:
  /// Replaces the file's type by the native one that is read into.
  void read_element_type() {
    std::vector<hsize_t> array;
    if (H5Tget_class(type_) == H5T_ARRAY) {
      array.resize(checked(H5Tget_array_ndims(type_), reading_type));
      checked(H5Tget_array_dims2(type_, array.data()), reading_type);
      type_ = Handle(H5Tget_super(type_), reading_type);
    }
    std::vector<std::string> parts;
    if (H5Tget_class(type_) == H5T_COMPOUND) {
      parts = complex_parts(type_);
      type_ = Handle(H5Tget_member_type(type_, 0), reading_type);
    }
    const H5T_class_t kind = H5Tget_class(type_);
    if (kind != H5T_FLOAT && kind != H5T_INTEGER) throw Error("its elements are not numbers");
    buffer_real_bytes = kind == H5T_FLOAT && H5Tget_size(type_) <= 4 ? 4 : 8;
    info.site = {buffer_real_bytes, !parts.empty(), {}};
    for (const hsize_t extent : array) info.site.shape.push_back(narrow_extent(extent));
    type_ = number_type(buffer_real_bytes, parts);
    if (array.empty()) return;
    type_ = Handle(H5Tarray_create2(type_, array.size(), array.data()), reading_type);
  }

  /// Empty unless Latke wrote the dataset.
  std::vector<int> read_own_attributes() {
    const auto version = read_numbers<int>(dataset_, "latke_format_version", H5T_NATIVE_INT);
    if (version.empty()) return {};
    if (version[0] > hdf5_format_version) {
      throw Error("it has format version ", version[0], " and needs a newer Latke");
    }
    const auto checksum = read_numbers<std::uint64_t>(dataset_, "checksum", H5T_NATIVE_UINT64);
    if (!checksum.empty()) stated_checksum = {checksum[0], 0};
    return read_numbers<int>(dataset_, "lattice", H5T_NATIVE_INT);
  }

  std::size_t guess_dimensions(const std::vector<int>& shape) const {
    // Gauge fields, and sets of Wilson or staggered vectors, whose number is a fifth axis.
    if (info.site.complex && shape.size() >= 6 && shape.back() == 3) {
      return shape.size() == 7 && shape[5] == 3 ? 4 : 5;
    }
    return shape.size();
  }

  void read_shape(const std::vector<int>& expected) {
    std::vector<int> shape;
    for (const hsize_t extent : extents_of(Handle(H5Dget_space(dataset_), "read its shape"))) {
      shape.push_back(narrow_extent(extent));
    }
    const std::vector<int> stated = read_own_attributes();
    const std::size_t dimensions = !stated.empty() ? stated.size()
                                   : !expected.empty() && expected.size() <= shape.size()
                                       ? expected.size()
                                       : guess_dimensions(shape);
    if (dimensions < 1 || dimensions > std::min<std::size_t>(max_dimensions, shape.size())) {
      throw Error("its shape (", join(shape, ", "), ") is not that of a field on a lattice");
    }
    const auto site_axes = shape.begin() + static_cast<std::ptrdiff_t>(dimensions);
    info.lattice.assign(std::reverse_iterator(site_axes), shape.rend());
    info.site.shape.insert(info.site.shape.begin(), site_axes, shape.end());
    info.site.reals();
    if (!stated.empty() && stated != info.lattice) {
      throw Error("it states the lattice ", join(stated), " but its data have ",
                  join(info.lattice));
    }
  }

  QuietErrors quiet_;
  Handle file_;
  Handle dataset_;
  Handle type_;
};

}  // namespace

std::unique_ptr<Reader> open_hdf5(const std::string& path, const LoadOptions& options) {
  if (const QuietErrors quiet; H5Fis_hdf5(path.c_str()) <= 0) return nullptr;
  return std::make_unique<Hdf5Reader>(path, options);
}

}  // namespace latke::detail
