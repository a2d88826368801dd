#include <latke/io/detail/lime_fields.hpp>

#include <latke/io/detail/header_text.hpp>

#include <set>

namespace latke::detail {
namespace {

template <class Number, class... Base>
Number xml_number(const LimeRecord& record, std::string_view xml, const char* name, Base... base) {
  const auto digits = xml_element(xml, name);
  if (!digits) throw Error("its record ", record.type, " lacks <", name, ">");
  return header_number<Number>(text(record.type, " <", name, ">"), *digits, base...);
}

/// Writers leave these empty or zero when they have not measured them.
void take_measured(std::optional<double>& value, std::optional<std::string_view> digits) {
  const std::optional<double> number = parsed<double>(digits.value_or(""));
  if (number.value_or(0) != 0) value = number;
}

/// The numbers in a list, with space or tags between them.
std::vector<std::int64_t> extents_in(std::string_view list) {
  std::vector<std::int64_t> extents;
  for (list = trimmed(list); !list.empty() && extents.size() <= max_dimensions;) {
    const std::size_t end = list[0] == '<' ? list.find('>') : list.find_first_of(" \t\r\n<") - 1;
    if (list[0] != '<') {
      extents.push_back(header_number<std::int64_t>("lattice extent", list.substr(0, end + 1)));
    }
    list = end < list.size() ? trimmed(list.substr(end + 1)) : "";
  }
  return extents;
}

void state_lattice(LimeField& field, const std::vector<std::int64_t>& lattice) {
  if (lattice.empty()) return;
  if (!field.lattice.empty() && field.lattice != lattice) {
    throw Error("its records give two lattices, ", join(field.lattice), " and ", join(lattice));
  }
  field.lattice = lattice;
}

void state_precision(LimeField& field, std::string_view name) {
  const int bytes = name == "32" || name == "F" || name == "IEEE32BIG"   ? 4
                    : name == "64" || name == "D" || name == "IEEE64BIG" ? 8
                                                                         : 0;
  if (bytes != 0 && field.real_bytes != 0 && field.real_bytes != bytes) {
    throw Error("its records give two precisions, 32 and 64 bits");
  }
  if (bytes != 0) field.real_bytes = bytes;
}

void read_ildg_format(LimeField& field, const LimeRecord& record, std::string_view xml) {
  const std::string_view kind = xml_element(xml, "field").value_or("su3gauge");
  if (kind != "su3gauge") {
    if (kind.starts_with("su")) {
      if (const auto colours = parsed<int>(kind.substr(2, kind.find('g') - 2)))
        refuse_group(*colours);
    }
    throw Error("its ILDG field is '", printable(kind), "', not su3gauge");
  }
  field.ildg = true;
  const auto bits = xml_number<int>(record, xml, "precision");
  if (bits != 32 && bits != 64) throw Error("its ILDG precision is ", bits, ", not 32 or 64");
  state_precision(field, text(bits));
  if (xml_element(xml, "rows")) field.rows = xml_number<int>(record, xml, "rows");
  if (field.rows != 2 && field.rows != 3) throw Error("its links have ", field.rows, " rows");
  const auto extent = [&](const char* name) { return xml_number<std::int64_t>(record, xml, name); };
  state_lattice(field, {extent("lx"), extent("ly"), extent("lz"), extent("lt")});
}

void read_description(LimeField& field, const LimeRecord& record, std::string_view xml) {
  if (record.type == "ildg-format") {
    read_ildg_format(field, record, xml);
  } else if (record.type == "scidac-private-record-xml") {
    state_precision(field, xml_element(xml, "precision").value_or(""));
    const auto number = [&](const char* name) {
      return parsed<int>(xml_element(xml, name).value_or("")).value_or(0);
    };
    field.site_bytes = std::int64_t{number("typesize")} * number("datacount");
    field.colours = number("colors");
  } else if (record.type == "grid-format") {
    state_precision(field, xml_element(xml, "floating_point").value_or(""));
    state_lattice(field, extents_in(xml_element(xml, "dimension").value_or("")));
    take_measured(field.plaquette, xml_element(xml, "plaquette"));
    take_measured(field.link_trace, xml_element(xml, "link_trace"));
  } else if (record.type == "scidac-record-xml") {
    const std::string_view info = xml_element(xml, "usqcdInfo").value_or("");
    take_measured(field.plaquette, xml_element(info, "plaq"));
    take_measured(field.link_trace, xml_element(info, "linktr"));
    field.index = parsed<int>(xml_element(xml, "index").value_or(""));
  } else if (record.type == "xlf-info") {
    const std::size_t key = xml.find("plaquette");
    const std::size_t equals = xml.find('=', key);
    if (equals == std::string_view::npos || trimmed(xml.substr(key, equals - key)) != "plaquette")
      return;
    const std::string_view rest = trimmed(xml.substr(equals + 1));
    take_measured(field.plaquette, rest.substr(0, rest.find_first_of(" \t\r\n,")));
  }
}

Checksum read_checksum(const LimeRecord& record, std::string_view xml) {
  return {0,
          {xml_number<std::uint32_t>(record, xml, "suma", 16),
           xml_number<std::uint32_t>(record, xml, "sumb", 16)}};
}

}  // namespace

LimeContents lime_contents(const RawFile& file) {
  const std::set<std::string> formats{"ildg-format", "scidac-private-record-xml",
                                      "scidac-private-file-xml", "scidac-checksum"};
  const std::set<std::string> remarks{"grid-format", "scidac-record-xml", "xlf-info"};
  const auto is_data = [](const LimeRecord& record) {
    return record.type == "ildg-binary-data" || record.type == "scidac-binary-data";
  };
  const std::vector<LimeRecord> records = lime_records(file);
  const bool single = std::ranges::count_if(records, is_data) == 1;
  LimeContents contents;
  std::set<std::string> others;
  std::vector<std::int64_t> file_lattice;
  LimeField next{};
  for (const LimeRecord& record : records) {
    if (is_data(record)) {
      next.data = record;
      contents.fields.push_back(std::exchange(next, {}));
      continue;
    }
    if (!formats.contains(record.type)) others.insert(record.type);
    if (!formats.contains(record.type) && !remarks.contains(record.type)) continue;
    // Descriptions come before their data and checksums after. With one field, any order will do.
    const std::string xml = lime_text(file, record);
    if (record.type == "scidac-checksum") {
      (contents.fields.empty() ? next : contents.fields.back()).checksum =
          read_checksum(record, xml);
    } else if (record.type == "scidac-private-file-xml") {
      if (xml_element(xml, "volfmt").value_or("0") != "0") {
        throw Error("it is one part of a file in many; join them with QIO first");
      }
      file_lattice = extents_in(xml_element(xml, "dims").value_or(""));
    } else {
      read_description(single && !contents.fields.empty() ? contents.fields[0] : next, record, xml);
    }
  }
  for (LimeField& field : contents.fields) state_lattice(field, file_lattice);
  contents.other_records.assign(others.begin(), others.end());
  return contents;
}

}  // namespace latke::detail
