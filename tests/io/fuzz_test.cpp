// Damages whole files at random. LATKE_FUZZ_ROUNDS makes it longer, as for a build with sanitizers.
#include "support/folder.hpp"
#include "support/gauge.hpp"

#include <latke/io/detail/lime.hpp>
#include <latke/io/detail/raw_file.hpp>
#include <latke/io/files.hpp>

#include <random>

namespace latke::test {
namespace {

using Records = std::vector<std::pair<std::string, std::string>>;

class Mutator {
 public:
  std::size_t below(std::size_t count) { return generator_() % count; }

  /// Headers lie in the first `reach` bytes.
  void mutate(std::string& bytes, std::size_t reach) {
    static const std::vector<std::string> tokens{"<",
                                                 ">",
                                                 "</",
                                                 "/>",
                                                 "<!--",
                                                 "-->",
                                                 "=",
                                                 "\n",
                                                 "\r\n",
                                                 " ",
                                                 ":",
                                                 "-1",
                                                 "0",
                                                 "0x",
                                                 "2",
                                                 "64",
                                                 "99999999999999999999",
                                                 "2147483647",
                                                 "536870912",
                                                 "nan",
                                                 "1e999",
                                                 "su",
                                                 "4D_SU",
                                                 "<rows>2</rows>",
                                                 "<dims>",
                                                 "<elem>2</elem>",
                                                 "IEEE32",
                                                 "END_HEADER\n",
                                                 "plaquette",
                                                 std::string(1, '\0'),
                                                 "\xff\xff\xff\xff",
                                                 "\xff\xff\xff\x7f",
                                                 std::string("\0\0\0\x80", 4)};
    const std::size_t at = below(std::min(bytes.size(), reach) + 1);
    const std::string& token = tokens[below(tokens.size())];
    const std::size_t kind = below(16);
    if (kind < 4 && at < bytes.size()) bytes[at] = static_cast<char>(bytes[at] ^ 1 << below(8));
    if (kind >= 4 && kind < 9) bytes.replace(at, token.size(), token);
    if (kind >= 9 && kind < 13) bytes.replace(at, below(4), token);
    if (kind == 13) bytes.erase(at, below(40));
    if (kind == 14) bytes.insert(at, bytes.substr(below(bytes.size() + 1), below(200)));
    if (kind == 15) bytes.resize(below(bytes.size() + 1));
  }

  /// Keeps the container whole, so that the damage reaches the XML.
  std::string mutate(Records records) {
    auto& record = records[below(records.size())];
    const std::size_t kind = below(8);
    if (kind == 0) std::swap(record, records[below(records.size())]);
    if (kind == 1) record = records[below(records.size())];
    for (std::size_t n = below(3); kind > 1 && n < 3; ++n) mutate(record.second, 1000);
    std::string bytes;
    for (const auto& [type, payload] : records) {
      bytes += detail::lime_header(type, std::ssize(payload), detail::Message::goes_on) + payload;
      bytes.resize(round_up<std::size_t>(bytes.size(), 8));
    }
    return bytes;
  }

 private:
  std::mt19937_64 generator_{1};
};

Records records_of(const detail::RawFile& file) {
  if (!detail::is_lime(file)) return {};
  Records records{{"xlf-info", "plaquette = 0\n beta = 6"},
                  {"grid-format",
                   "<dimension><elem>2</elem><elem>2</elem><elem>2</elem><elem>2</elem>"
                   "</dimension><floating_point>IEEE32BIG</floating_point>"}};
  for (const detail::LimeRecord& record : detail::lime_records(file)) {
    records.emplace_back(record.type, detail::lime_text(file, record));
  }
  return records;
}

using Fuzzing = InFolder;

TEST_F(Fuzzing, DamagedFilesAreReadOrRefusedInOneLine) {
  if (world_size() > 1) GTEST_SKIP();
  const char* asked = std::getenv("LATKE_FUZZ_ROUNDS");
  const int rounds = asked != nullptr ? std::stoi(asked) : 1000;
  auto links = Storage<float, 3>::random(alone({2, 2, 2, 2}));
  GaugeField<float> loaded(links.lattice());
  Mutator mutator;
  for (const std::string format : {"nersc", "ildg", "scidac", "milc", "openqcd"}) {
    save(links, path, {.overwrite = true, .format = format});
    const detail::RawFile file(path, detail::RawFile::Mode::update);
    const std::string whole = file.bytes_at(0, file.size());
    const Records records = records_of(file);
    const std::size_t header = format == "openqcd" ? 24 : whole.size() - 16 * 288;
    int refused = 0;
    for (int round = 0; round < rounds; ++round) {
      std::string bytes = records.empty() || round % 4 == 0 ? whole : mutator.mutate(records);
      for (std::size_t n = mutator.below(3); bytes == whole && n < 4; ++n)
        mutator.mutate(bytes, header);
      if (round % 8 == 0) mutator.mutate(bytes, bytes.size());
      file.resize(std::ssize(bytes));
      file.write(0, bytes);
      const std::string message = error_of([&] {
        inspect(path, MPI_COMM_SELF);
        load(loaded, path);
      });
      if (message == error_of([] {})) continue;
      ++refused;
      const auto plain = [](char c) { return c >= ' ' && c <= '~'; };
      EXPECT_TRUE(message.starts_with(path + ": ") && message.size() < 500 &&
                  std::ranges::all_of(message, plain))
          << message;
    }
    EXPECT_GT(refused, rounds / 10) << format;
  }
}

}  // namespace
}  // namespace latke::test
