#include <latke/io/detail/input.hpp>

#include <latke/io/detail/whole_rows.hpp>
#include <latke/kernels/gauge/observables.hpp>
#include <latke/kernels/vector_set.hpp>

#include <cmath>
#include <format>

namespace latke::detail {
namespace {

std::string describe(const SiteFormat& site) {
  return text(site.shape.empty() ? "1" : join(site.shape), site.complex ? " complex" : " real");
}

/// A flat list of reals takes any site with as many, and a file's flat list fits any shape.
void check_site(const SiteFormat& file, const SiteFormat& field) {
  const bool flat_field = field.shape.size() <= 1;
  const bool fits = file.complex == field.complex
                        ? flat_field || file.shape.size() <= 1 || file.shape == field.shape
                        : flat_field && !field.complex;
  if (fits && file.reals() == field.reals()) return;
  throw Error("its sites hold ", describe(file), " numbers, not ", describe(field));
}

void check_lattice(const std::vector<int>& file, std::span<const int> wanted) {
  if (std::ranges::equal(file, wanted)) return;
  throw Error("its lattice is ", join(file), ", not ", join(wanted));
}

/// Whether all are finite, also when they are rounded to `Target`.
template <class Real, class Target>
bool all_finite(const void* start, Index count) {
  const auto* reals = static_cast<const Real*>(start);
  constexpr auto largest = static_cast<Real>(
      std::min<double>(std::numeric_limits<Real>::max(), std::numeric_limits<Target>::max()));
  Index beyond = 0;
  for (Index i = 0; i < count; ++i) beyond |= std::abs(reals[i]) <= largest ? 0 : 1;
  return beyond == 0;
}

/// Writers state these from the links as they were before rounding to single precision.
void check_stated(const char* name, double stated, double measured) {
  if (std::abs(stated - measured) <= 1e-5 * std::max(1.0, std::abs(stated))) return;
  throw Error(std::format(
      "it is damaged or of another format: it states a {} of {:.10} but its links give {:.10}",
      name, stated, measured));
}

/// A field as the links that it holds. It gets them back, also after an error.
template <class Real>
struct Lent {
  explicit Lent(AnyField& field) : owner(field), links(std::move(field)) {}
  ~Lent() { owner = std::move(links); }
  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;

  AnyField& owner;
  GaugeField<Real> links;
};

}  // namespace

std::unique_ptr<Reader> open_any(const std::string& path, const LoadOptions& options) {
  std::unique_ptr<Reader> reader = open_hadrons_folder(path, options);
  if (!reader && RawFile(path).size() == 0) throw Error("it is empty");
  for (const auto open : {open_lime, open_milc, open_nersc, open_hdf5, open_openqcd}) {
    if (!reader) reader = open(path, options);
  }
  if (!reader) throw Error("its format is not HDF5, NERSC, ILDG, SciDAC, MILC or openQCD");
  if (!options.lattice.empty()) check_lattice(reader->info.lattice, options.lattice);
  return reader;
}

Input::Input(std::string path, MPI_Comm comm, LoadOptions options)
    : path_(std::move(path)), options_(std::move(options)) {
  naming(path_, [&] { collectively(comm, [&] { reader_ = open_any(path_, options_); }); });
}

Input Input::of_vectors(std::string path, MPI_Comm comm, LoadOptions options) {
  // A set's vectors are a fifth axis, which a lattice would be mistaken for.
  options.lattice.clear();
  return {std::move(path), comm, std::move(options)};
}

void Input::read(const Box& piece, void* sites, int real_bytes) {
  reader_->read(piece, sites);
  if (!finite_ || !(info().holds_gauge_field() || info().holds_vectors())) return;
  const auto check = reader_->buffer_real_bytes == sizeof(float) ? all_finite<float, float>
                     : real_bytes == sizeof(float)               ? all_finite<double, float>
                                                                 : all_finite<double, double>;
  finite_ = check(sites, piece.volume() * info().site.reals());
}

void Input::check_parts(const Communicator& comm, std::span<Reader::Part> parts) {
  for (Reader::Part& part : parts) {
    if (!part.stated || options_.ignore_checksum) continue;
    const std::string stated = part.stated->spelled(reader_->checksum_kind);
    const std::string found =
        std::exchange(part.found, {}).over_ranks(comm).spelled(reader_->checksum_kind);
    if (stated == found) continue;
    throw Error(part.subject, "it is damaged: it states the checksum ", stated,
                " but its data give ", found);
  }
}

void Input::check_finite(const Communicator& comm) const {
  collectively(comm.get(), [&] {
    if (finite_) return;
    throw Error("its ", info().holds_vectors() ? "vectors" : "links",
                " hold NaN, or numbers that are infinite in this precision");
  });
}

void Input::check_stated_values(AnyField& field) const {
  const Reader& file = *reader_;
  if (options_.ignore_checksum && !file.known_by_plaquette) return;
  if (!file.stated_plaquette && !file.stated_link_trace) return;
  with_real(field, [&]<class Real>(Real) {
    const auto check = [&](const GaugeField<Real>& links) {
      if (file.stated_plaquette)
        check_stated("plaquette", *file.stated_plaquette, plaquettes(links).mean());
      if (file.stated_link_trace)
        check_stated("link trace", *file.stated_link_trace, link_trace(links));
    };
    if (field.format().shape == info().site.shape) return check(Lent<Real>(field).links);
    GaugeField<Real> links{Lattice<4>(field.geometry())};
    copy(links, field);
    check(links);
  });
}

void Input::load(AnyField& field) {
  const Region region("latke::load");
  naming(path_, [&] {
    const Geometry& geometry = field.geometry();
    check_lattice(info().lattice, geometry.extents());
    check_site(info().site, field.format());
    if (reader_->stated_plaquette || reader_->stated_link_trace) field.reserve_halo(1);
    const Transfer transfer(field, reader_->buffer_real_bytes, reader_->tile);
    const WholeRows rows(geometry, transfer);
    collectively(geometry.comm().get(), [&] {
      rows.into(
          [&](const Transfer::Visit& fill) { transfer.into(field, fill); },
          [&](const Box& piece, void* sites) { read(piece, sites, field.format().real_bytes); });
    });
    check_parts(geometry.comm(), reader_->parts);
    check_finite(geometry.comm());
    check_stated_values(field);
  });
}

std::pair<std::vector<int>, int> Input::vectors() const {
  if (!info().holds_vectors()) {
    throw Error(path_,
                ": it is not a set of vectors, which has the shape (n, t, z, y, x, 4, 3) or ",
                "(n, t, z, y, x, 3) and complex numbers");
  }
  return {{info().lattice.begin(), info().lattice.end() - 1}, info().lattice.back()};
}

void Input::check_vector_lattice(const Geometry& geometry) const {
  const std::vector<int> lattice = vectors().first;
  naming(path_, [&] { check_lattice(lattice, geometry.extents()); });
}

void Input::load(AnyVectorSet& set, int first) {
  const Region region("latke::load");
  check_vector_lattice(set.geometry());
  naming(path_, [&] {
    const Geometry& geometry = set.geometry();
    if (!set.format().complex || set.format().shape != info().site.shape) {
      throw Error("its sites hold ", describe(info().site), " numbers, not ",
                  describe(set.format()));
    }
    const Transfer transfer(geometry, set.format().reals(), reader_->buffer_real_bytes);
    const WholeRows rows(geometry, transfer);
    const std::span<Reader::Part> parts = reader_->parts;
    for (int vector = first; vector < first + set.size(); ++vector) {
      collectively(geometry.comm().get(), [&] {
        rows.into([&](const Transfer::Visit& fill) { transfer.into(set, vector - first, fill); },
                  [&](Box piece, void* sites) {
                    piece.first[4] = vector;
                    read(piece, sites, set.format().real_bytes);
                  });
      });
      if (parts.size() > 1) check_parts(geometry.comm(), parts.subspan(vector, 1));
    }
    if (parts.size() == 1 && first + set.size() == vectors().second)
      check_parts(geometry.comm(), parts);
    check_finite(geometry.comm());
  });
}

}  // namespace latke::detail
