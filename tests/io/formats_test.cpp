// Round trips. tests/apps compares the bytes with what numpy and other programs make of them.
#include "support/folder.hpp"
#include "support/gauge.hpp"

#include <latke/io/files.hpp>

#include <fstream>
#include <locale>

namespace latke::test {
namespace {

using Formats = InFolder;

TEST_F(Formats, AnyLinksComeBackOnAnyRanks) {
  on_every_grid({6, 4, 2, 6}, [&](const Geometry& geometry) {
    const auto links = Storage<float, 3>::random(geometry);
    for (const char* format : {"nersc", "ildg", "scidac", "milc", "openqcd", "latfield2"}) {
      save(links, path, {.overwrite = true, .format = format});
      GaugeField<double> loaded{Lattice<4>({6, 4, 2, 6})};
      load(loaded, path);
      EXPECT_EQ(gather(loaded), gather(links)) << format;
    }
  });
}

TEST_F(Formats, TheProgramsLocaleDoesNotReachHeaders) {
  struct Commas : std::numpunct<char> {
   protected:
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\1"; }
  };
  const std::locale before = std::locale::global({std::locale::classic(), new Commas});
  const auto links = Storage<double, 3>::random(Geometry(Extents{12, 2, 2, 4}));
  for (const char* format : {"nersc", "ildg", "scidac", "hdf5"}) {
    GaugeField<double> loaded(links.lattice());
    EXPECT_NO_THROW(save(links, path, {.overwrite = true, .format = format})) << format;
    EXPECT_NO_THROW(load(loaded, path)) << format;
    EXPECT_EQ(gather(loaded), gather(links)) << format;
  }
  std::locale::global(before);
}

TEST_F(Formats, FieldsOfManyPiecesComeBack) {
  const Extents extents{10, 10, 34, 6};
  const Numbers expected = gather(Storage<double, 3>::random(alone(extents)));
  on_every_grid(extents, [&](const Geometry& geometry) {
    const auto links = Storage<double, 3>::random(geometry);
    for (const char* format : {"hdf5", "ildg", "openqcd"}) {
      save(links, path, {.overwrite = true, .format = format});
      for (const Geometry& other : {geometry, Geometry(extents)}) {
        GaugeField<double> loaded{Lattice<4>(other)};
        load(loaded, path);
        EXPECT_TRUE(gather(loaded) == expected) << format;
      }
    }
  });
}

TEST_F(Formats, ARankThatFailsAtItsFirstPieceStopsAll) {
  on_every_grid({12, 10, 34, 6}, [&](const Geometry& geometry) {
    auto links = Storage<double, 3>::random(geometry);
    Numbers numbers = gather(links);
    numbers.front() = 1e39;
    scatter(links, numbers);
    for (const char* format : {"hdf5", "ildg"})
      EXPECT_REFUSED(save(links, path, {.format = format, .precision = 32}), "32 bits cannot");
    between_barriers([&] { EXPECT_TRUE(std::filesystem::is_empty(folder)); });
  });
}

TEST_F(Formats, TwoRowLinksGoIntoEveryFormat) {
  const auto links = Storage<double, 2>::random(Geometry(Extents{4, 2, 6, 4}));
  Su3Field<double> loaded(links.lattice());
  for (const SaveOptions& options : {SaveOptions{.overwrite = true, .format = "openqcd"},
                                     {.overwrite = true, .format = "scidac"},
                                     {.overwrite = true, .format = "nersc", .two_rows = true}}) {
    save(links, path, options);
    EXPECT_EQ(load(loaded, path), 0);
    EXPECT_EQ(gather(loaded), gather(links));
  }
  save(links, path, {.overwrite = true, .format = "milc", .precision = 32});
  EXPECT_GT(load(loaded, path), 0);
  EXPECT_LT(largest_difference(gather(loaded), gather(links)), 4 * epsilon<float>);
}

TEST_F(Formats, AFormThatCannotHoldTheFieldIsRefused) {
  auto links = Storage<double, 3>::random(Geometry(Extents{4, 3, 2, 4}));
  EXPECT_REFUSED(save(links, path, {.format = "milc"}), "--precision 32");
  EXPECT_REFUSED(save(links, path, {.format = "openqcd"}), "even extents");
  EXPECT_REFUSED(save(links, path, {.format = "ildg", .two_rows = true}), "only NERSC");
  EXPECT_REFUSED(save(links, path, {.format = "nersc", .two_rows = true}), "off SU(3)");
  EXPECT_REFUSED(save(links, path, {.format = "gif"}), "no format 'gif'");
  EXPECT_REFUSED(save(Field<double, 4>(links.lattice()), path, {.format = "nersc"}),
                 "gauge fields only");
  Numbers numbers = gather(links);
  numbers.back() = 1e39;
  scatter(links, numbers);
  EXPECT_REFUSED(save(links, path, {.format = "ildg", .precision = 32}), "32 bits cannot");
  between_barriers([&] { EXPECT_TRUE(std::filesystem::is_empty(folder)); });
}

TEST_F(Formats, AStatedPlaquetteIsCheckedForAnySiteType) {
  const auto links = Storage<double, 3>::random(Geometry(Extents{4, 2, 2, 4}));
  save(links, path, {.format = "openqcd"});
  Field<Components<double>, 4> flat(links.lattice(), 72);
  load(flat, path);
  EXPECT_EQ(gather(flat), gather(links));
  between_barriers([&] { std::fstream(path).seekp(16) << "not this"; });
  EXPECT_REFUSED(load(flat, path), "states a plaquette");
  GaugeField<double> full(links.lattice());
  EXPECT_REFUSED(load(full, path), "states a plaquette");
  EXPECT_EQ(gather(full), gather(links));
}

TEST_F(Formats, LatfieldSnapshotsComeBack) {
  const Geometry geometry(Extents{5, 4, 3});
  for (const SiteFormat& site : {SiteFormat{8, false, {}}, SiteFormat{4, true, {}},
                                 SiteFormat{8, true, {6}}, SiteFormat{4, false, {3, 3}}}) {
    AnyField field(geometry, site);
    fill_uniform(field, {1});
    save(field, path, {.overwrite = true, .format = "latfield2"});
    AnyField loaded(geometry, site);
    load(loaded, path);
    EXPECT_EQ(gather(loaded), gather(field));
  }
}

TEST_F(Formats, SetsOfVectorsComeBack) {
  on_every_grid({5, 3, 2, 4}, [&](const Geometry& geometry) {
    for (const SiteFormat& site : {SiteFormat{4, true, {4, 3}}, SiteFormat{8, true, {3}}}) {
      const RandomSet saved(geometry, site, 3, 1);
      save(saved.set, path, {true});
      EXPECT_EQ(inspect(path).lattice, (Extents{5, 3, 2, 4, 3}));
      AnyVectorSet loaded(geometry, {8, true, site.shape}, 3);
      load(loaded, path);
      save(loaded, path, {true});
      AnyField whole(alone({5, 3, 2, 4, 3}), site);
      load(whole, path);
      Numbers expected;
      for (const Numbers& one : saved.vectors)
        expected.insert(expected.end(), one.begin(), one.end());
      EXPECT_EQ(gather(whole), expected);
      AnyVectorSet fewer = loaded.head(2);
      EXPECT_REFUSED(load(fewer, path), "3 vectors, not 2");
    }
  });
}

}  // namespace
}  // namespace latke::test
