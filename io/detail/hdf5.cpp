#include <latke/io/detail/hdf5.hpp>

namespace latke::detail {
namespace {

herr_t keep_innermost(unsigned depth, const H5E_error2_t* error, void* cause) {
  if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(cause) = error->desc;
  return 0;
}

}  // namespace

hid_t checked(hid_t status, const char* attempt) {
  if (status >= 0) return status;
  std::string cause;
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  std::ranges::replace(cause, '\n', ' ');
  throw Error("cannot ", attempt, " (HDF5: ", cause, ")");
}

QuietErrors::QuietErrors() {
  H5Eget_auto2(H5E_DEFAULT, &handler_, &data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

QuietErrors::~QuietErrors() { H5Eset_auto2(H5E_DEFAULT, handler_, data_); }

Handle number_type(int real_bytes, const std::vector<std::string>& parts) {
  constexpr const char* attempt = "make a number type";
  const hid_t real = real_bytes == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  if (parts.empty()) return {H5Tcopy(real), attempt};
  Handle compound(H5Tcreate(H5T_COMPOUND, parts.size() * real_bytes), attempt);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    checked(H5Tinsert(compound, parts[i].c_str(), i * real_bytes, real), attempt);
  }
  return compound;
}

std::vector<hsize_t> extents_of(hid_t space) {
  std::vector<hsize_t> extents(checked(H5Sget_simple_extent_ndims(space), "read a shape"));
  checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr), "read a shape");
  return extents;
}

Selection::Selection(hid_t dataset, int dimensions, const Box& piece)
    : in_file(H5Dget_space(dataset), "select sites"),
      in_memory(H5Screate(H5S_SIMPLE), "select sites") {
  std::vector<hsize_t> count = extents_of(in_file);
  std::vector<hsize_t> first(count.size());
  for (int axis = 0; axis < dimensions; ++axis) {
    first[dimensions - 1 - axis] = piece.first[axis];
    count[dimensions - 1 - axis] = piece.extent[axis];
  }
  checked(
      H5Sselect_hyperslab(in_file, H5S_SELECT_SET, first.data(), nullptr, count.data(), nullptr),
      "select sites");
  checked(H5Sset_extent_simple(in_memory, static_cast<int>(count.size()), count.data(), nullptr),
          "select sites");
}

void add_to_checksum(Checksum& checksum, const Box& global, const Box& piece, const void* sites,
                     const SiteFormat& format) {
  const int site_words = format.reals() * (format.real_bytes / 4);
  for_each_run(global, piece, [&](Index first, Index in_piece, Index count) {
    const std::span words(static_cast<const std::uint32_t*>(sites) + in_piece * site_words,
                          count * site_words);
    checksum.add(ChecksumKind::latke, words, first, site_words, format.real_bytes);
  });
}

void write_attribute(hid_t object, const char* name, hid_t type, const void* values,
                     hsize_t count) {
  const Handle space(count == 0 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &count, nullptr),
                     writing);
  const Handle attribute(H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT), writing);
  checked(H5Awrite(attribute, type, values), writing);
}

}  // namespace latke::detail
