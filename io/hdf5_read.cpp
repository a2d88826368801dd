// Latke's own files, and bare arrays from numpy or LATfield2. Each rank opens the file by itself.
#include <latke/io/detail/hdf5.hpp>
#include <latke/io/detail/header_text.hpp>
#include <latke/io/detail/reader.hpp>

namespace latke::detail {
namespace {

constexpr const char* reading_type = "read its number type";

std::string dataset_name(hid_t file, const std::string& wanted) {
  const std::vector<std::string> names =
      wanted.empty() ? std::vector<std::string>{"data", "field"} : std::vector{wanted};
  for (const std::string& name : names) {
    if (H5Lexists(file, name.c_str(), H5P_DEFAULT) > 0) return name;
  }
  throw Error("it has no dataset '", names[0], "'");
}

/// The first few.
std::vector<std::string> root_objects(hid_t file) {
  std::vector<std::string> names;
  for (std::array<char, 64> name{};
       names.size() < 64 && H5Lget_name_by_idx(file, "/", H5_INDEX_NAME, H5_ITER_INC, names.size(),
                                               name.data(), name.size(), H5P_DEFAULT) > 0;) {
    names.push_back(printable(name.data(), name.size()));
  }
  return names;
}

/// A chunk with a filter is decoded whole, so those that a piece cuts must stay in the cache.
Handle open_dataset(hid_t file, const std::string& name) {
  constexpr const char* attempt = "open its dataset";
  std::size_t chunk_bytes = 0;
  {
    Handle dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT), attempt);
    const Handle creation(H5Dget_create_plist(dataset), attempt);
    if (H5Pget_nfilters(creation) <= 0) return dataset;
    std::vector<hsize_t> chunk(H5S_MAX_RANK);
    chunk.resize(checked(H5Pget_chunk(creation, H5S_MAX_RANK, chunk.data()), attempt));
    chunk_bytes = H5Tget_size(Handle(H5Dget_type(dataset), attempt));
    for (const hsize_t extent : chunk) chunk_bytes *= extent;
  }
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS), attempt);
  checked(H5Pset_chunk_cache(access, 65521, std::max<std::size_t>(chunk_bytes, 192 << 20), 1),
          attempt);
  return {H5Dopen2(file, name.c_str(), access), attempt};
}

/// Empty unless it is one text of fixed length.
std::string read_fixed_text(hid_t dataset, const char* name) {
  constexpr const char* attempt = "read an attribute";
  if (checked(H5Aexists(dataset, name), attempt) == 0) return {};
  const Handle attribute(H5Aopen(dataset, name, H5P_DEFAULT), attempt);
  const Handle type(H5Aget_type(attribute), attempt);
  if (H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type) != 0 ||
      H5Tget_size(type) > 1 << 20 ||
      H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute), attempt)) != 1) {
    return {};
  }
  std::string value(H5Tget_size(type), '\0');
  checked(H5Aread(attribute, type, value.data()), attempt);
  return value.substr(0, value.find('\0'));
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
        name_(dataset_name(file_, options.dataset)),
        dataset_(open_dataset(file_, name_)),
        type_(H5Dget_type(dataset_), reading_type) {
    info.format = "hdf5";
    checksum_kind = ChecksumKind::latke;
    read_element_type();
    read_shape(options.lattice);
    check_storage();
    info.unread = root_objects(file_);
    std::erase(info.unread, name_.substr(name_.starts_with('/') ? 1 : 0));
  }

  void read(const Box& piece, void* sites) override {
    const Selection selection(dataset_, static_cast<int>(info.lattice.size()), piece);
    checked(H5Dread(dataset_, type_, selection.in_memory, selection.in_file, H5P_DEFAULT, sites),
            "read its data");
    if (parts[0].stated) add_to_checksum(parts[0].found, global_box(), piece, sites, info.site);
  }

 private:
  /// Replaces the file's type by the native one that is read into.
  void read_element_type() {
    std::vector<hsize_t> array;
    if (H5Tget_class(type_) == H5T_ARRAY) {
      array.resize(checked(H5Tget_array_ndims(type_), reading_type));
      checked(H5Tget_array_dims2(type_, array.data()), reading_type);
      type_ = Handle(H5Tget_super(type_), reading_type);
    }
    std::vector<std::string> members;
    if (H5Tget_class(type_) == H5T_COMPOUND) {
      members = complex_parts(type_);
      type_ = Handle(H5Tget_member_type(type_, 0), reading_type);
    }
    const H5T_class_t kind = H5Tget_class(type_);
    if (kind != H5T_FLOAT && kind != H5T_INTEGER) throw Error("its elements are not numbers");
    buffer_real_bytes = kind == H5T_FLOAT && H5Tget_size(type_) <= 4 ? 4 : 8;
    info.site = {buffer_real_bytes, !members.empty(), {}};
    for (const hsize_t extent : array) info.site.shape.push_back(narrow_extent(extent));
    type_ = number_type(buffer_real_bytes, members);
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
    if (!checksum.empty()) parts[0].stated = Checksum{checksum[0]};
    const auto integers = [&](const char* name) {
      return read_numbers<int>(dataset_, name, H5T_NATIVE_INT);
    };
    if (const std::vector<int> trajectory = integers("trajectory"); !trajectory.empty()) {
      info.chain = {trajectory[0], integers("thermalizing") == std::vector{1},
                    read_fixed_text(dataset_, "chain")};
    }
    std::vector<int> lattice = integers("lattice");
    for (const int vectors : integers("vectors")) lattice.push_back(vectors);
    return lattice;
  }

  /// How many of a bare array's axes are the lattice's. A set's vectors are a fifth.
  std::size_t guess_dimensions(const std::vector<int>& shape,
                               const std::vector<int>& expected) const {
    if (!expected.empty() && expected.size() <= shape.size() &&
        std::equal(expected.rbegin(), expected.rend(), shape.begin())) {
      return expected.size();
    }
    if (info.site.complex && shape.size() == 7 && shape[4] == 4 && shape[5] == shape[6]) {
      if (shape[6] != 3) refuse_group(shape[6]);
      return 4;
    }
    return info.site.complex && shape.size() >= 6 && shape.back() == 3 ? 5 : shape.size();
  }

  /// Otherwise a file of a few bytes could claim any lattice.
  void check_storage() const {
    const Handle creation(H5Dget_create_plist(dataset_), "open its dataset");
    if (H5Pget_layout(creation) == H5D_VIRTUAL || H5Dget_storage_size(dataset_) > 0) return;
    throw Error("its dataset for the lattice ", join(info.lattice), " holds no data");
  }

  void read_shape(const std::vector<int>& expected) {
    std::vector<int> shape;
    for (const hsize_t extent : extents_of(Handle(H5Dget_space(dataset_), "read its shape"))) {
      shape.push_back(narrow_extent(extent));
    }
    const std::vector<int> stated = read_own_attributes();
    const std::size_t dimensions =
        stated.empty() ? guess_dimensions(shape, expected) : stated.size();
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
  std::string name_;
  Handle dataset_;
  Handle type_;
};

}  // namespace

std::unique_ptr<Reader> open_hdf5(const std::string& path, const LoadOptions& options) {
  if (const QuietErrors quiet; H5Fis_hdf5(path.c_str()) <= 0) return nullptr;
  return std::make_unique<Hdf5Reader>(path, options);
}

}  // namespace latke::detail
