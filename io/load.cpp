#include <latke/io/files.hpp>

#include <latke/io/detail/reader.hpp>
#include <latke/io/detail/transfer.hpp>
#include <latke/kernels/gauge/observables.hpp>
#include <latke/kernels/reduce.hpp>

#include <cmath>
#include <iomanip>

namespace latke {
namespace {

using detail::Reader;

std::unique_ptr<Reader> recognise(const std::string& path, const LoadOptions& options) {
  const auto file = std::make_shared<detail::RawFile>(path);
  if (file->size() == 0) throw Error("it is empty");
  for (const auto open : {detail::open_milc, detail::open_nersc}) {
    if (std::unique_ptr<Reader> reader = open(file)) return reader;
  }
  if (std::unique_ptr<Reader> reader = detail::open_hdf5(path, options)) return reader;
  throw Error("its content is not HDF5, NERSC or MILC");
}

std::unique_ptr<Reader> open_on_all_ranks(const std::string& path, MPI_Comm comm,
                                          const LoadOptions& options) {
  std::unique_ptr<Reader> reader;
  collectively(comm, [&] {
    reader = recognise(path, options);
    if (!options.lattice.empty() && options.lattice != reader->info.lattice) {
      throw Error("its lattice is ", join(reader->info.lattice), ", not ", join(options.lattice));
    }
  });
  return reader;
}

std::string describe(const SiteFormat& site) {
  return text(site.shape.empty() ? "1" : join(site.shape), site.complex ? " complex" : " real");
}

/// A flat list of reals takes any site with as many.
void check_site(const SiteFormat& file, const SiteFormat& field) {
  const bool flat = !field.complex && field.shape.size() <= 1;
  if (flat ? file.reals() == field.reals()
           : file.complex == field.complex && file.shape == field.shape) {
    return;
  }
  throw Error("its sites hold ", describe(file), " numbers, not ", describe(field));
}

/// Writers state these from the links as they were before rounding to single precision.
void check_stated(const char* name, std::optional<double> stated, double measured) {
  if (std::abs(stated.value_or(measured) - measured) <= 1e-5) return;
  throw Error("it is damaged: its header states a ", name, " of ", std::setprecision(10), *stated,
              " but its links give ", measured);
}

template <class Real>
void check_links(AnyField& field, const Reader& reader) {
  GaugeField<Real> links(std::move(field));
  const double plaquette = plaquettes(links).mean();
  const double trace = link_trace(links);
  field = std::move(links);
  check_stated("plaquette", reader.stated_plaquette, plaquette);
  check_stated("link trace", reader.stated_link_trace, trace);
}

void read_field(AnyField& field, const std::string& path, LoadOptions options) {
  const Geometry geometry = field.geometry();
  options.lattice.assign(geometry.extents().begin(), geometry.extents().end());
  const std::unique_ptr<Reader> reader = open_on_all_ranks(path, geometry.comm().get(), options);
  check_site(reader->info.site, field.format());

  const detail::Transfer transfer(field, reader->buffer_real_bytes);
  detail::Checksum checksum;
  collectively(geometry.comm().get(), [&] {
    transfer.into(field, [&](const Box& piece, void* sites) {
      reader->read(geometry.global_box(), piece, sites, checksum);
    });
  });
  const std::string computed = reader->spell(checksum.over_ranks(geometry.comm()));
  const std::string stated =
      reader->stated_checksum ? reader->spell(*reader->stated_checksum) : computed;
  if (!options.ignore_checksum && stated != computed) {
    throw Error("it is damaged: it states the checksum ", stated, " but its data give ", computed);
  }
  if (!reader->info.holds_gauge_field() || geometry.dimensions() != 4) return;
  if (!std::isfinite(norm2(field))) throw Error("its links hold NaN or infinite numbers");
  const bool states_any = reader->stated_plaquette || reader->stated_link_trace;
  if (options.ignore_checksum || !states_any || !field.format().complex) return;
  field.reserve_halo(1);
  with_real(field, [&]<class Real>(Real) { check_links<Real>(field, *reader); });
}

}  // namespace

detail::Checksum detail::Checksum::over_ranks(const Communicator& comm) const {
  Checksum all;
  MPI_Allreduce(&sum, &all.sum, 1, MPI_UINT64_T, MPI_SUM, comm.get());
  MPI_Allreduce(&bits, &all.bits, 1, MPI_UINT64_T, MPI_BXOR, comm.get());
  return all;
}

FileInfo inspect(const std::string& path, MPI_Comm comm, const LoadOptions& options) {
  return naming(path, [&] { return open_on_all_ranks(path, comm, options)->info; });
}

void load(AnyField& field, const std::string& path, const LoadOptions& options) {
  const Region region("latke::load");
  naming(path, [&] { read_field(field, path, options); });
}

template <class Real>
double load(Su3Field<Real>& links, const std::string& path, const LoadOptions& options) {
  GaugeField<Real> full(links.lattice());
  load(full, path, options);
  return naming(path, [&] { return convert(links, full); });
}

template double load(Su3Field<float>&, const std::string&, const LoadOptions&);
template double load(Su3Field<double>&, const std::string&, const LoadOptions&);

}  // namespace latke
