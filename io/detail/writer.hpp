#pragma once

#include <latke/io/detail/checksum.hpp>
#include <latke/io/detail/transfer.hpp>
#include <latke/io/files.hpp>

namespace latke::detail {

enum class Writing { at_once, in_turn };

/// What is saved. `site` is as it will be in the file.
struct Contents {
  const Geometry& geometry;
  SiteFormat site;
  const SaveOptions& options;
  std::string name;  ///< the file's, without its folder
  int vectors = 0;   ///< of a set
  double plaquette = 0;
  double link_trace = 0;
  /// Calls the visit with each piece that this rank writes, which it may change. Collective if the
  /// ranks write at once, but an error stays on its rank.
  std::function<void(Writing, const Transfer::Visit&)> pieces{};
};

/// Each is collective and makes the file at `path`.
void write_hdf5(const std::string& path, const Contents& contents);
void write_lime(const std::string& path, const Contents& contents);
void write_milc(const std::string& path, const Contents& contents);
void write_nersc(const std::string& path, const Contents& contents);

/// Its pieces are tiles with a margin.
void write_openqcd(const std::string& path, const Contents& contents);
inline constexpr Coordinates openqcd_tile{8, 8, 32, 4, 1};

}  // namespace latke::detail
