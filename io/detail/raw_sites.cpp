#include <latke/io/detail/raw_sites.hpp>

#include <cstring>
#include <ctime>
#include <format>

namespace latke::detail {
namespace {

using SiteLanes = VectorOf<double, on_gpu ? 1 : 4>::Aligned;

int words_of(const SiteFormat& site) { return site.reals() * site.real_bytes / 4; }

template <class To, int ToRows, class From, int FromRows>
__attribute__((flatten)) void copy_rows(void* to, const void* from, Index sites) {
  // A site's four third rows are rebuilt at once.
  using T = SiteLanes;
  for (Index first = 0; first < 4 * sites; first += width_of<T>) {
    const From* __restrict__ in = static_cast<const From*>(from) + first * 6 * FromRows;
    To* __restrict__ out = static_cast<To*>(to) + first * 6 * ToRows;
    const auto reals = [&](int c) {
      T pack{};
      LATKE_UNROLL
      for (int link = 0; link < width_of<T>; ++link)
        set_lane(pack, link, in[link * 6 * FromRows + c]);
      return pack;
    };
    // Not `full_matrix`: in a GPU's build, each of its fused operations is a library call here.
    ColourVector<T> third;
    LATKE_UNROLL
    for (int j = 0; j < 3; ++j) {
      const auto product = [&](int upper, int lower) {
        const Complex<T> a{reals(upper % 3 * 2), reals(upper % 3 * 2 + 1)};
        const Complex<T> b{reals(lower % 3 * 2 + 6), reals(lower % 3 * 2 + 7)};
        return Complex<T>{a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
      };
      third[j] = conj(product(j + 1, j + 2) - product(j + 2, j + 1));
    }
    LATKE_UNROLL
    for (int link = 0; link < width_of<T>; ++link, out += 6 * ToRows) {
      for (int c = 0; c < 12; ++c) out[c] = static_cast<To>(in[link * 6 * FromRows + c]);
      LATKE_UNROLL
      for (int j = 0; j < 3 * (ToRows - 2); ++j) {
        out[12 + 2 * j] = static_cast<To>(lane_of(third[j].re, link));
        out[13 + 2 * j] = static_cast<To>(lane_of(third[j].im, link));
      }
    }
  }
}

}  // namespace

void convert_order(std::span<std::uint32_t> words, int real_bytes, std::endian order) {
  if (order == std::endian::native) return;
  if (real_bytes == sizeof(float)) {
    for (std::uint32_t& word : words) word = __builtin_bswap32(word);
    return;
  }
  for (std::size_t i = 0; i < words.size() / 2; ++i) {
    std::uint64_t real = 0;
    std::memcpy(&real, &words[2 * i], sizeof(real));
    real = __builtin_bswap64(real);
    std::memcpy(&words[2 * i], &real, sizeof(real));
  }
}

std::vector<int> checked_lattice(const std::vector<std::int64_t>& extents, const SiteFormat& sites,
                                 std::int64_t data_bytes) {
  double needed = 1.0 * sites.reals() * sites.real_bytes;
  for (const std::int64_t extent : extents) {
    if (extent < 1 || extent > Geometry::max_extent || extents.size() != 4) {
      throw Error("its header gives the impossible lattice ", join(extents));
    }
    needed *= static_cast<double>(extent);
  }
  const auto found = static_cast<double>(data_bytes);
  if (found != needed) {
    throw Error(
        found < needed ? "it is truncated or its header is wrong" : "it is too long for its header",
        ": a ", join(extents), " lattice with ", join(sites.shape), " complex numbers of ",
        8 * sites.real_bytes, " bits needs a data size of ", std::format("{:.16}", needed),
        " bytes, and it has ", found);
  }
  return {extents.begin(), extents.end()};
}

void copy_links(void* to, const SiteFormat& to_format, const void* from,
                const SiteFormat& from_format, Index sites) {
  const auto with_reals = [&]<int ToRows, int FromRows>() {
    const bool single = to_format.real_bytes == sizeof(float);
    if (from_format.real_bytes == sizeof(float)) {
      return single ? copy_rows<float, ToRows, float, FromRows>
                    : copy_rows<double, ToRows, float, FromRows>;
    }
    return single ? copy_rows<float, ToRows, double, FromRows>
                  : copy_rows<double, ToRows, double, FromRows>;
  };
  (from_format.shape[1] == 2 ? with_reals.operator()<3, 2>() : with_reals.operator()<2, 3>())(
      to, from, sites);
}

RawReader::RawReader(FileInfo stored, std::vector<StoredSites> fields, std::endian order,
                     ChecksumKind kind)
    : stored_(stored.site), fields_(std::move(fields)), order_(order) {
  info = std::move(stored);
  checksum_kind = kind;
  parts.resize(fields_.size());
  const bool rebuilt = stored_ == link_format(stored_.real_bytes, 2);
  if (rebuilt) info.site = link_format(stored_.real_bytes);
  buffer_real_bytes = rebuilt ? sizeof(double) : stored_.real_bytes;
}

void RawReader::read_field(std::size_t number, const Box& piece, std::uint32_t* words) {
  const StoredSites& field = fields_[number];
  if (!file_ || field.path != open_path_) file_.emplace(open_path_ = field.path);
  const int site_words = words_of(stored_);
  Box global = global_box();
  global.extent[4] = 1;
  for_each_run(global, piece, [&](Index first, Index in_piece, Index count) {
    const std::span<std::uint32_t> run(words + in_piece * site_words, count * site_words);
    file_->read(field.offset + 4 * first * site_words, 4 * std::ssize(run), run.data());
    if (checksum_kind != ChecksumKind::scidac) convert_order(run, stored_.real_bytes, order_);
    parts[number].found.add(checksum_kind, run, first, site_words, stored_.real_bytes);
    if (checksum_kind == ChecksumKind::scidac) convert_order(run, stored_.real_bytes, order_);
  });
}

void RawReader::read(const Box& piece, void* sites) {
  if (stored_ != info.site) {
    two_rows_.resize(piece.volume() * words_of(stored_));
    read_field(0, piece, two_rows_.data());
    return copy_links(sites, link_format(sizeof(double)), two_rows_.data(), stored_,
                      piece.volume());
  }
  Box one = piece;
  one.first[4] = 0;
  one.extent[4] = 1;
  for (int n = 0; n < piece.extent[4]; ++n) {
    read_field(piece.first[4] + n, one,
               static_cast<std::uint32_t*>(sites) + n * one.volume() * words_of(stored_));
  }
}

void write_framed(const std::string& path, const Contents& contents,
                  const std::function<Framing(const Checksum&)>& frame,
                  const std::function<void(const RawFile&, std::int64_t, const Box&, std::uint32_t*,
                                           Checksum&)>& write) {
  const Communicator& comm = contents.geometry.comm();
  auto offset = static_cast<std::int64_t>(frame({}).header.size());
  MPI_Bcast(&offset, 1, MPI_INT64_T, 0, comm.get());
  const std::int64_t end = offset + 4 * contents.geometry.volume() * words_of(contents.site);
  on_first_rank(comm.get(), [&] { RawFile(path, RawFile::Mode::create).reserve(end); });
  Checksum checksum;
  std::optional<RawFile> file;
  collectively(comm.get(), [&] { file.emplace(path, RawFile::Mode::update); });
  collectively(comm.get(), [&] {
    contents.pieces(Writing::at_once, [&](const Box& piece, void* sites) {
      write(*file, offset, piece, static_cast<std::uint32_t*>(sites), checksum);
    });
    if (comm.rank() > 0) file->sync();
    file.reset();
  });
  checksum = checksum.over_ranks(comm);
  on_first_rank(comm.get(), [&] {
    file.emplace(path, RawFile::Mode::update);
    const Framing framing = frame(checksum);
    file->write(0, framing.header);
    file->write(end, framing.trailer);
  });
}

void write_raw_sites(const std::string& path, const Contents& contents, std::endian order,
                     ChecksumKind kind, const std::function<Framing(const Checksum&)>& frame) {
  const int site_words = words_of(contents.site);
  const int real_bytes = contents.site.real_bytes;
  const auto write = [&](const RawFile& file, std::int64_t offset, const Box& piece,
                         std::uint32_t* words, Checksum& checksum) {
    for_each_run(contents.geometry.global_box(), piece, [&](Index first, Index start, Index count) {
      const std::span<std::uint32_t> run(words + start * site_words, count * site_words);
      if (kind == ChecksumKind::scidac) convert_order(run, real_bytes, order);
      checksum.add(kind, run, first, site_words, real_bytes);
      if (kind != ChecksumKind::scidac) convert_order(run, real_bytes, order);
      file.write(offset + 4 * first * site_words, 4 * std::ssize(run), run.data());
    });
  };
  write_framed(path, contents, frame, write);
}

std::string present_date() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  return text(std::put_time(gmtime_r(&now, &parts), "%a %b %e %T %Y UTC"));
}

}  // namespace latke::detail
