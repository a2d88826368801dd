// What LIME files hold: ILDG and SciDAC gauge fields, and Hadrons' sets of vectors.
#include <latke/io/detail/header_text.hpp>
#include <latke/io/detail/lime_fields.hpp>
#include <latke/io/detail/raw_sites.hpp>

#include <filesystem>
#include <map>

namespace latke::detail {
namespace {

std::int64_t reals_of(const LimeField& field) {
  return field.real_bytes == 0 ? 0 : field.site_bytes / field.real_bytes;
}

bool holds_links(const LimeField& field) { return field.ildg || reals_of(field) == 72; }

bool holds_vector(const LimeField& field) {
  return !field.ildg && (reals_of(field) == 24 || reals_of(field) == 6);
}

std::vector<int> lattice_of(const LimeField& field, const SiteFormat& site,
                            const LoadOptions& options) {
  if (!field.lattice.empty()) return checked_lattice(field.lattice, site, field.data.bytes);
  if (options.lattice.size() != 4) {
    throw Error("it does not state its lattice; give it, as with --lattice 8x8x8x16");
  }
  return checked_lattice({options.lattice.begin(), options.lattice.end()}, site, field.data.bytes);
}

std::unique_ptr<Reader> gauge_reader(const std::string& path, const LimeContents& contents,
                                     const LimeField& field, const LoadOptions& options) {
  if (field.colours > 1 && field.colours != 3) refuse_group(field.colours);
  SiteFormat site = link_format(field.real_bytes, field.rows);
  if (field.real_bytes == 0) {
    double single_bytes = 1.0 * sizeof(float) * site.reals();
    for (const int extent : options.lattice) single_bytes *= extent;
    site.real_bytes = static_cast<double>(field.data.bytes) == single_bytes ? 4 : 8;
  }
  FileInfo info{field.data.type.substr(0, field.data.type.find('-')),
                lattice_of(field, site, options), site};
  info.unread = contents.other_records;
  for (const LimeField& other : contents.fields) {
    if (&other == &field) continue;
    info.unread.push_back(text(other.data.type, " of ", other.data.bytes, " bytes"));
  }
  auto reader =
      std::make_unique<RawReader>(info, std::vector<StoredSites>{{path, field.data.offset}},
                                  std::endian::big, ChecksumKind::scidac);
  reader->parts[0].stated = field.checksum;
  reader->stated_plaquette = field.plaquette;
  reader->stated_link_trace = field.link_trace;
  return reader;
}

struct StoredVector {
  std::string path;
  std::string subject;
  LimeField field;
};

FileInfo vector_info(const LimeField& field, int position, const LoadOptions& options) {
  if (!holds_vector(field)) throw Error("it is not a Wilson or staggered vector");
  if (field.index.value_or(position) != position) {
    throw Error("it states the index ", *field.index, " but stands at ", position);
  }
  const SiteFormat site{field.real_bytes, true,
                        reals_of(field) == 24 ? std::vector{4, 3} : std::vector{3}};
  return {"hadrons", lattice_of(field, site, options), site};
}

std::unique_ptr<Reader> vector_reader(const std::vector<StoredVector>& vectors,
                                      const LoadOptions& options) {
  FileInfo info;
  std::vector<StoredSites> fields;
  for (const StoredVector& vector : vectors) {
    naming(vector.subject, [&] {
      const FileInfo own = vector_info(vector.field, static_cast<int>(fields.size()), options);
      if (fields.empty()) info = own;
      if (own.lattice != info.lattice || own.site != info.site) {
        throw Error("it differs from the first vector in lattice, precision or shape");
      }
      // Every vector's message ends with one, so a file without was cut short.
      if (!vector.field.checksum && !options.ignore_checksum) {
        throw Error("it is truncated: it lacks its checksum");
      }
    });
    fields.push_back({vector.path, vector.field.data.offset});
  }
  info.lattice.push_back(static_cast<int>(vectors.size()));
  auto reader = std::make_unique<RawReader>(info, fields, std::endian::big, ChecksumKind::scidac);
  for (std::size_t n = 0; n < vectors.size(); ++n) {
    reader->parts[n] = {vectors[n].subject + ": ", vectors[n].field.checksum};
  }
  return reader;
}

const LimeField& chosen_links(const std::vector<const LimeField*>& links,
                              const std::string& number) {
  const std::size_t chosen = parsed<std::size_t>(number).value_or(0);
  if (chosen >= 1 && chosen <= links.size()) return *links[chosen - 1];
  throw Error("it holds ", links.size(),
              " gauge fields; choose one by its number, as with --dataset 1");
}

}  // namespace

std::unique_ptr<Reader> open_lime(const std::string& path, const LoadOptions& options) {
  const RawFile file(path);
  if (!is_lime(file)) return nullptr;
  const LimeContents contents = lime_contents(file);
  if (contents.fields.empty())
    throw Error("it is truncated or holds no field: it has no binary data");
  std::vector<const LimeField*> links;
  for (const LimeField& field : contents.fields) {
    if (holds_links(field)) links.push_back(&field);
  }
  if (links.size() == 1) return gauge_reader(path, contents, *links[0], options);
  if (!links.empty()) {
    return gauge_reader(path, contents, chosen_links(links, options.dataset), options);
  }
  const LimeField& first = contents.fields[0];
  if (first.site_bytes == 0 || (first.colours > 1 && first.colours != 3)) {
    return gauge_reader(path, contents, first, options);
  }
  if (!holds_vector(first)) {
    throw Error("its sites have a size of ", first.site_bytes,
                " bytes, which fits neither SU(3) links nor vectors");
  }
  std::vector<StoredVector> vectors;
  vectors.reserve(contents.fields.size());
  for (const LimeField& field : contents.fields) {
    vectors.push_back({path, text("vector ", vectors.size()), field});
  }
  return vector_reader(vectors, options);
}

std::unique_ptr<Reader> open_hadrons_folder(const std::string& path, const LoadOptions& options) {
  std::map<std::size_t, std::filesystem::path> files;
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(path, no_folder)) {
    const std::string stem = entry.path().stem();
    if (!stem.starts_with("elem") || entry.path().extension() != ".bin") continue;
    if (const auto number = parsed<std::size_t>(stem.substr(4))) files[*number] = entry.path();
  }
  if (files.empty()) return nullptr;
  std::vector<StoredVector> vectors;
  for (const auto& numbered : files) {
    if (numbered.first != vectors.size()) throw Error("it lacks elem", vectors.size(), ".bin");
    const std::filesystem::path& file = numbered.second;
    naming(file.filename(), [&] {
      const std::vector<LimeField> fields = lime_contents(RawFile(file)).fields;
      if (fields.size() != 1) throw Error("it holds ", fields.size(), " fields, not one vector");
      vectors.push_back({file, file.filename(), fields[0]});
    });
  }
  return vector_reader(vectors, options);
}

}  // namespace latke::detail
