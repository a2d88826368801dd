// ILDG and SciDAC files, with the whole sequence of records that QIO writes.
#include <latke/io/detail/header_text.hpp>
#include <latke/io/detail/lime.hpp>
#include <latke/io/detail/raw_sites.hpp>

#include <format>

namespace latke::detail {
namespace {

template <class... Parts>
std::string tagged(const char* name, const Parts&... parts) {
  return text('<', name, '>', parts..., "</", name, '>');
}

std::string xml_record(const char* type, const std::string& root, Message message) {
  return lime_text_record(type, R"(<?xml version="1.0" encoding="UTF-8"?>)" + root, message);
}

std::string scidac_records(const Contents& contents) {
  const int real_bytes = contents.site.real_bytes;
  const char precision = real_bytes == sizeof(float) ? 'F' : 'D';
  const std::string file =
      tagged("scidacFile", tagged("version", "1.1"), tagged("spacetime", 4),
             tagged("dims", join(contents.geometry.extents(), " "), ' '), tagged("volfmt", 0));
  const std::string record =
      tagged("scidacRecord", tagged("version", "1.1"), tagged("date", present_date()),
             tagged("recordtype", 0), tagged("datatype", "USQCD_", precision, "3_ColorMatrix"),
             tagged("precision", precision), tagged("colors", 3),
             tagged("typesize", 18 * real_bytes), tagged("datacount", 4));
  // QIO holds this text in 1,024 bytes.
  const std::string history = xml_escaped(contents.options.history.substr(0, 200));
  const std::string info =
      tagged("usqcdInfo", tagged("version", "1.0"),
             tagged("plaq", std::format("{:.15}", contents.plaquette)),
             tagged("linktr", std::format("{:.15}", contents.link_trace)), tagged("info", history));
  return xml_record("scidac-private-file-xml", file, Message::begins) +
         xml_record("scidac-file-xml", tagged("title", "Gauge field from Latke ", version),
                    Message::ends) +
         xml_record("scidac-private-record-xml", record, Message::begins) +
         xml_record("scidac-record-xml", info, Message::goes_on);
}

std::string ildg_records(const Contents& contents) {
  const auto extents = contents.geometry.extents();
  const std::string format = text(
      R"(<ildgFormat xmlns="http://www.lqcd.org/ildg")",
      R"( xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance")",
      R"( xsi:schemaLocation="http://www.lqcd.org/ildg/filefmt.xsd">)", tagged("version", "1.0"),
      tagged("field", "su3gauge"), tagged("precision", 8 * contents.site.real_bytes),
      tagged("lx", extents[0]), tagged("ly", extents[1]), tagged("lz", extents[2]),
      tagged("lt", extents[3]), "</ildgFormat>");
  return xml_record("ildg-format", format, Message::goes_on) +
         lime_text_record("ildg-data-lfn", printable(contents.name, 255), Message::goes_on);
}

}  // namespace

void write_lime(const std::string& path, const Contents& contents) {
  const bool ildg = contents.options.format == "ildg";
  const std::string header =
      scidac_records(contents) + (ildg ? ildg_records(contents) : "") +
      lime_header(ildg ? "ildg-binary-data" : "scidac-binary-data",
                  contents.geometry.volume() * 72 * contents.site.real_bytes, Message::goes_on);
  write_raw_sites(path, contents, std::endian::big, ChecksumKind::scidac, [&](const Checksum& sum) {
    const std::string sums = tagged("scidacChecksum", tagged("version", "1.0"),
                                    tagged("suma", std::format("{:x}", sum.rotated[0])),
                                    tagged("sumb", std::format("{:x}", sum.rotated[1])));
    return Framing{header, xml_record("scidac-checksum", sums, Message::ends)};
  });
}

}  // namespace latke::detail
