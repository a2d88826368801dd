#include <latke/io/files.hpp>

#include <latke/comms/halo.hpp>
#include <latke/io/detail/raw_sites.hpp>
#include <latke/io/detail/whole_rows.hpp>
#include <latke/kernels/gauge/observables.hpp>
#include <latke/kernels/vector_set.hpp>

#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>

namespace latke {
namespace {

namespace fs = std::filesystem;
using detail::Contents;
using detail::Transfer;
using detail::WholeRows;

struct Format {
  std::string_view name;
  void (*write)(const std::string&, const Contents&);
  bool links_only;
  int only_bits;  ///< 0 if it has both precisions
};

constexpr std::array formats{Format{"hdf5", detail::write_hdf5, false, 0},
                             Format{"latfield2", detail::write_hdf5, false, 0},
                             Format{"nersc", detail::write_nersc, true, 0},
                             Format{"ildg", detail::write_lime, true, 0},
                             Format{"scidac", detail::write_lime, true, 0},
                             Format{"milc", detail::write_milc, true, 32},
                             Format{"openqcd", detail::write_openqcd, true, 64}};

const Format& format_named(const std::string& name) {
  for (const Format& format : formats) {
    if (format.name == name) return format;
  }
  throw Error("there is no format '", name, "'");
}

bool is_gauge_field(std::size_t dimensions, const SiteFormat& site) {
  return dimensions == 4 && (site == detail::link_format(site.real_bytes, 2) ||
                             site == detail::link_format(site.real_bytes, 3));
}

/// The sites as the file will hold them.
SiteFormat stored_format(std::span<const int> lattice, SiteFormat site,
                         const SaveOptions& options) {
  const Format& format = format_named(options.format);
  const bool gauge = is_gauge_field(lattice.size(), site);
  if (format.links_only && !gauge) throw Error(options.format, " files hold gauge fields only");
  if (options.two_rows && format.name != "nersc") throw Error("only NERSC files hold two rows");
  const int bits =
      options.precision != 0 ? options.precision : std::max(8 * site.real_bytes, format.only_bits);
  if (bits != 32 && bits != 64) throw Error("a precision is 32 or 64 bits, not ", bits);
  if (format.only_bits != 0 && bits != format.only_bits) {
    throw Error(options.format, " files hold a precision of ", format.only_bits, " bits only",
                options.precision == 0 ? "; to round the links, ask for --precision 32" : "");
  }
  const auto odd = [](int extent) { return extent % 2 != 0; };
  if (format.name == "openqcd" && std::ranges::any_of(lattice, odd)) {
    throw Error("openqcd files need even extents, not ", join(lattice));
  }
  site.real_bytes = bits / 8;
  if (gauge) site.shape[1] = options.two_rows ? 2 : 3;
  return site;
}

/// Rounding to single precision must not make a finite number infinite.
void narrow_in_place(void* start, Index count) {
  constexpr double largest = std::numeric_limits<float>::max();
  for (Index i = 0; i < count; ++i) {
    const double wide = static_cast<const double*>(start)[i];
    if (std::abs(wide) > largest && std::isfinite(wide)) {
      throw Error("the field holds ", wide, ", which 32 bits cannot");
    }
    const auto narrow = static_cast<float>(wide);
    std::memcpy(static_cast<float*>(start) + i, &narrow, sizeof(narrow));
  }
}

/// Turns pieces with the field's rows, in the wider of the two precisions, into the file's.
class Encoder {
 public:
  Encoder(const SiteFormat& field, const SiteFormat& file) : buffered_(field), file_(file) {
    buffered_.real_bytes = std::max(field.real_bytes, file.real_bytes);
  }

  int buffer_real_bytes() const { return buffered_.real_bytes; }

  void* operator()(void* sites, Index count) {
    if (buffered_.shape != file_.shape) {
      links_.resize(count * file_.reals());
      detail::copy_links(links_.data(), file_, sites, buffered_, count);
      return links_.data();
    }
    if (buffered_.real_bytes > file_.real_bytes) narrow_in_place(sites, count * file_.reals());
    return sites;
  }

 private:
  SiteFormat buffered_;
  SiteFormat file_;
  std::vector<double> links_;
};

/// What foreign headers state, and whether the links can be stored at all.
template <class Links>
void measure_links(Contents& contents, const Links& links) {
  contents.plaquette = plaquettes(links).mean();
  contents.link_trace = link_trace(links);
  if (!std::isfinite(contents.plaquette)) throw Error("the links hold NaN or infinite numbers");
  if (!contents.options.two_rows) return;
  if (const double defect = su3_defect(links); !(defect <= su3_tolerance)) {
    throw Error("two rows cannot hold these links: they are off SU(3) by ", defect);
  }
}

void write_whole(const std::string& path, Contents& contents, const Transfer& transfer,
                 Encoder& encode, const WholeRows::Pass& pass) {
  const WholeRows rows(contents.geometry, transfer);
  contents.pieces = [&](detail::Writing manner, const Transfer::Visit& write) {
    const auto visit = [&](const Box& piece, void* sites) {
      write(piece, encode(sites, piece.volume()));
    };
    if (manner == detail::Writing::in_turn) return pass(visit);
    rows.from(pass, visit);
  };
  const Communicator& comm = contents.geometry.comm();
  int process = getpid();
  MPI_Bcast(&process, 1, MPI_INT, 0, comm.get());
  const detail::PartialFile partial(path, process, comm.rank() == 0);
  format_named(contents.options.format).write(partial.path(), contents);
  on_first_rank(comm.get(), [&] { partial.publish(); });
}

void save_field(const AnyField& field, const std::string& path, const SaveOptions& options,
                const std::function<void(Contents&)>& measure) {
  const Region region("latke::save");
  const Geometry& geometry = field.geometry();
  check_target(path, geometry.comm().get(), options);
  naming(path, [&] {
    Contents contents{geometry, stored_format(geometry.extents(), field.format(), options), options,
                      fs::path(path).filename()};
    if (format_named(options.format).links_only) measure(contents);
    const bool tiled = options.format == "openqcd";
    if (tiled) exchange_halo(field, 1);
    Encoder encode(field.format(), contents.site);
    const Transfer transfer(field, encode.buffer_real_bytes(),
                            tiled ? detail::openqcd_tile : Coordinates{});
    write_whole(path, contents, transfer, encode,
                [&](const Transfer::Visit& visit) { transfer.from(field, visit); });
  });
}

}  // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  names.reserve(formats.size());
  for (const Format& format : formats) names.emplace_back(format.name);
  return names;
}

void check_target(const std::string& path, MPI_Comm comm, const SaveOptions& options) {
  const auto check = [&] {
    const fs::file_status status = fs::status(path);
    if (fs::exists(status) && !fs::is_regular_file(status)) throw Error("it is not a regular file");
    if (fs::exists(status) && !options.overwrite) {
      throw Error("it exists, and replacing it was not asked for, as with --force");
    }
    if (access(fs::absolute(path).parent_path().c_str(), W_OK) != 0) {
      throw Error("cannot write in its folder: ", std::strerror(errno));
    }
  };
  naming(path, [&] { collectively(comm, check); });
}

void check_format(const std::vector<int>& lattice, const SiteFormat& site,
                  const SaveOptions& options) {
  stored_format(lattice, site, options);
}

void save(const AnyField& field, const std::string& path, const SaveOptions& options) {
  save_field(field, path, options, [&](Contents& /*contents*/) {
    throw Error(options.format, " files are written from a GaugeField or an Su3Field");
  });
}

template <class Real, int Rows>
void save(const GaugeField<Real, Rows>& links, const std::string& path,
          const SaveOptions& options) {
  save_field(links, path, options, [&](Contents& contents) { measure_links(contents, links); });
}

#define LATKE_INSTANTIATE(Real, Rows) \
  template void save(const GaugeField<Real, Rows>&, const std::string&, const SaveOptions&);
LATKE_FOR_GAUGE_FIELDS(LATKE_INSTANTIATE)
#undef LATKE_INSTANTIATE

void save(const AnyVectorSet& set, const std::string& path, const SaveOptions& options) {
  const Region region("latke::save");
  const Geometry& geometry = set.geometry();
  check_target(path, geometry.comm().get(), options);
  naming(path, [&] {
    const FileInfo as_file{{}, std::vector<int>(geometry.dimensions() + 1), set.format()};
    if (options.format != "hdf5" || !as_file.holds_vectors()) {
      throw Error("only Wilson and staggered vectors in four dimensions are saved, and as HDF5");
    }
    Contents contents{geometry, stored_format(geometry.extents(), set.format(), options), options,
                      fs::path(path).filename(), set.size()};
    Encoder encode(set.format(), contents.site);
    const Transfer transfer(geometry, set.format().reals(), encode.buffer_real_bytes());
    write_whole(path, contents, transfer, encode, [&](const Transfer::Visit& visit) {
      for (int vector = 0; vector < set.size(); ++vector) {
        transfer.from(set, vector, [&](Box piece, void* sites) {
          piece.first[4] = vector;
          visit(piece, sites);
        });
      }
    });
  });
}

}  // namespace latke
