// openQCD's export format. Only odd sites have a record, with t slowest and then x, y and z. It
// holds U_mu(s) and U_mu(s - mu) for mu = t, x, y and z.
#include <latke/io/detail/raw_sites.hpp>

#include <cmath>
#include <cstring>

namespace latke::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "openQCD's files are little-endian");

struct OpenQcdHeader {
  std::array<std::int32_t, 4> extents;  ///< t, x, y, z
  double trace;                         ///< three times the plaquette
};

using SiteLinks = std::array<Matrix<double>, 4>;
/// Indexed [the file's direction][forward, backward].
using OddSite = std::array<std::array<Matrix<double>, 2>, 4>;

/// Calls visit(link in its record, its site, its axis) for records along z from the site `x` on.
template <class Visit>
void for_each_link_in(std::vector<OddSite>& records, Coordinates x, const Visit& visit) {
  for (OddSite& record : records) {
    for (int n = 0; n < 8; ++n) {
      const int mu = (n / 2 + 3) % 4;
      Coordinates owner = x;
      owner[mu] -= n % 2;
      visit(record[n / 2][n % 2], owner, mu);
    }
    x[2] += 2;
  }
}

/// Calls visit(first site, its record's number, records) for the odd sites in each row along z of
/// a box. The box may end one site past the lattice, and sites are given as it counts them.
template <class Visit>
void for_each_odd_row(const Box& box, const Coordinates& lattice, const Visit& visit) {
  const Box rows{{box.first[1], box.first[0], box.first[3]},
                 {box.extent[1], box.extent[0], box.extent[3], 1, 1}};
  for (Index number = 0; number < rows.volume(); ++number) {
    const Coordinates place = rows.point<3>(number);
    const auto [y, x, t] = std::array{place[0], place[1], place[2]};
    const Index row =
        (Index{t % lattice[3]} * lattice[0] + x % lattice[0]) * lattice[1] + y % lattice[1];
    const int end = box.first[2] + box.extent[2];
    for (int z = box.first[2] + ((x ^ y ^ t ^ box.first[2] ^ 1) & 1); z < end;) {
      const int records = z < lattice[2] ? (std::min(end, lattice[2]) - z + 1) / 2 : 1;
      visit(Coordinates{x, y, z, t}, (row * lattice[2] + z % lattice[2]) / 2, records);
      z += 2 * records;
    }
  }
}

bool inside(const Box& box, const Coordinates& x) {
  bool all = true;
  for (int axis = 0; axis < 4; ++axis) {
    all &= x[axis] >= box.first[axis] && x[axis] < box.first[axis] + box.extent[axis];
  }
  return all;
}

class OpenQcdReader : public Reader {
 public:
  OpenQcdReader(const std::string& path, const OpenQcdHeader& header) : file_(path) {
    const auto [t, x, y, z] = header.extents;
    const SiteFormat site = link_format(sizeof(double));
    info = {"openqcd", checked_lattice({x, y, z, t}, site, file_.size() - sizeof(header)), site};
    if (((x | y | z | t) & 1) != 0) {
      throw Error("its header gives the lattice ", join(info.lattice), ", but openQCD's are even");
    }
    stated_plaquette = header.trace / 3;
    known_by_plaquette = true;  // DDalphaAMG has the same header and another order
    tile = openqcd_tile;
  }

  /// The links of an even site lie in the records of its upper neighbours.
  void read(const Box& piece, void* sites) override {
    Box reach = piece;
    for (int axis = 0; axis < 4; ++axis) ++reach.extent[axis];
    const auto read_row = [&](const Coordinates& x, Index first, int count) {
      int outside = 0;
      for (const int axis : {0, 1, 3}) {
        outside += x[axis] == piece.first[axis] + piece.extent[axis] ? 1 : 0;
      }
      if (outside > 1) return;
      records_.resize(count);
      file_.read(sizeof(OpenQcdHeader) + first * sizeof(OddSite), count * sizeof(OddSite),
                 records_.data());
      for_each_link_in(records_, x, [&](const auto& link, const Coordinates& owner, int mu) {
        if (inside(piece, owner)) static_cast<SiteLinks*>(sites)[piece.number(owner)][mu] = link;
      });
    };
    for_each_odd_row(reach, global_box().extent, read_row);
  }

 private:
  RawFile file_;
  std::vector<OddSite> records_;
};

}  // namespace

std::unique_ptr<Reader> open_openqcd(const std::string& path, const LoadOptions& /*options*/) {
  // There is no magic number, so the header must make sense.
  const RawFile file(path);
  OpenQcdHeader header{};
  if (file.size() < Index{sizeof(header)}) return nullptr;
  file.read(0, sizeof(header), &header);
  const auto possible = [](int extent) { return extent > 0 && extent <= 1 << 24; };
  if (!std::ranges::all_of(header.extents, possible)) return nullptr;
  return std::make_unique<OpenQcdReader>(path, header);
}

void write_openqcd(const std::string& path, const Contents& contents) {
  const Coordinates lattice = contents.geometry.global_box().extent;
  const OpenQcdHeader header{{lattice[3], lattice[0], lattice[1], lattice[2]},
                             3 * contents.plaquette};
  std::vector<OddSite> records;
  const auto write = [&](const RawFile& file, std::int64_t offset, const Box& with_margin,
                         std::uint32_t* words, Checksum& /*none*/) {
    const auto* sites = reinterpret_cast<const SiteLinks*>(words);
    Box piece = with_margin;
    for (int axis = 0; axis < 4; ++axis) {
      ++piece.first[axis];
      --piece.extent[axis];
    }
    for_each_odd_row(piece, lattice, [&](const Coordinates& x, Index first, int count) {
      records.resize(count);
      for_each_link_in(records, x, [&](auto& link, const Coordinates& owner, int mu) {
        link = sites[with_margin.number(owner)][mu];
      });
      file.write(offset + first * sizeof(OddSite), count * sizeof(OddSite), records.data());
    });
  };
  const auto frame = [&](const Checksum& /*none*/) {
    return Framing{{reinterpret_cast<const char*>(&header), sizeof(header)}};
  };
  write_framed(path, contents, frame, write);
}

}  // namespace latke::detail
