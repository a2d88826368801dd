#include <latke/io/detail/hdf5.hpp>

#include <cstring>

namespace latke::detail {
namespace {

herr_t keep_innermost(unsigned depth, const H5E_error2_t* error, void* cause) {
  if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(cause) = error->desc;
  return 0;
}

/// One to one in the word, so that a change to any single number shows.
template <class Word>
std::uint64_t mixed_sum(const void* words, Index count, std::uint64_t first) {
  constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
  std::uint64_t sum = 0;
  for (Index i = 0; i < count; ++i) {
    Word word = 0;
    std::memcpy(&word, static_cast<const char*>(words) + i * sizeof(Word), sizeof(Word));
    const std::uint64_t placed = word + (first + i + 1) * golden;
    const std::uint64_t mixed = (placed ^ placed >> 32) * golden;
    sum += mixed ^ mixed >> 32;
  }
  return sum;
}

}  // namespace

hid_t checked(hid_t status, const char* attempt) {
  if (status >= 0) return status;
  std::string cause;
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  std::replace(cause.begin(), cause.end(), '\n', ' ');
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
                     int reals, int real_bytes) {
  const auto sum =
      real_bytes == sizeof(float) ? mixed_sum<std::uint32_t> : mixed_sum<std::uint64_t>;
  for_each_run(global, piece, [&](Index first, Index in_piece, Index count) {
    checksum.sum += sum(static_cast<const char*>(sites) + in_piece * reals * real_bytes,
                        count * reals, first * reals);
  });
}

}  // namespace latke::detail
