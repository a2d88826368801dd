#include "support/folder.hpp"
#include "support/gauge.hpp"

#include <latke/io/files.hpp>

#include <fstream>

namespace latke::test {
namespace {

namespace fs = std::filesystem;

class Hdf5 : public InFolder {
 protected:
  void check_round_trip(const Extents& extents, const SiteFormat& format) {
    on_every_grid(extents, [&](const Geometry& geometry) {
      AnyField field(geometry, format);
      fill_uniform(field, {1});
      save(field, path, {true, "a test"});
      const FileInfo info = inspect(path);
      EXPECT_EQ(info.lattice, extents);
      EXPECT_EQ(info.site, format);
      for (const Geometry& other : {alone(extents), Geometry(extents)}) {
        AnyField loaded(other, {sizeof(double), format.complex, format.shape});
        load(loaded, path);
        EXPECT_EQ(gather(loaded), gather(field));
      }
    });
  }
};

TEST_F(Hdf5, AnyFieldComesBackOnAnyRanks) {
  check_round_trip({300007}, SiteTraits<double>::format());
  check_round_trip({7, 5}, SiteTraits<Complex<float>>::format());
  check_round_trip({11, 9, 13}, {sizeof(double), false, {301}});
  check_round_trip({5, 3, 2, 4}, SiteTraits<Spinor<float>>::format());
  check_round_trip({2, 1, 2, 1, 3}, SiteTraits<Algebra<double>>::format());
}

TEST_F(Hdf5, TwoRowLinksAreStoredWholeAndComeBackUnchanged) {
  const auto links = Storage<double, 2>::random(Geometry(Extents{5, 7, 3, 9}));
  save(links, path);
  EXPECT_TRUE(inspect(path).holds_gauge_field());
  GaugeField<double> full(links.lattice());
  load(full, path);
  EXPECT_LE(relative_difference(to_naive(full), to_naive(links)), epsilon<double>);
  Su3Field<double> back(links.lattice());
  EXPECT_EQ(load(back, path), 0);
  EXPECT_EQ(gather(back), gather(links));
}

TEST_F(Hdf5, RefusesToOverwriteOrToLoadTheWrongField) {
  auto field = uniform_field<double, 2>(Geometry(Extents{8, 6}), 1);
  EXPECT_REFUSED(load(field, path), path + ": cannot open it: No such file");
  save(field, path);
  EXPECT_REFUSED(save(field, path), "it exists");
  EXPECT_REFUSED(save(field, folder / "absent" / "field.h5"), "cannot write in its folder");
  EXPECT_REFUSED(save(field, folder, {true, {}}), "not a regular file");
  Field<double, 2> other(Lattice<2>({6, 8}));
  EXPECT_REFUSED(load(other, path), "its lattice is 8x6, not 6x8");
  Field<Complex<double>, 2> complex(field.lattice());
  EXPECT_REFUSED(load(complex, path), "1 real numbers, not 1 complex");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(Hdf5, DamageIsFound) {
  auto field = uniform_field<double, 2>(Geometry(Extents{100, 100}), 1);
  save(field, path);
  const auto middle = static_cast<std::streamoff>(fs::file_size(path) / 2);
  between_barriers([&] {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    const int byte = file.seekg(middle).get();
    file.seekp(middle).put(static_cast<char>(byte ^ 1));
  });
  EXPECT_REFUSED(load(field, path), "checksum");
  EXPECT_NO_THROW(load(field, path, {true, {}, {}}));
  between_barriers([&] { fs::resize_file(path, middle); });
  EXPECT_REFUSED(load(field, path), "truncated");
}

}  // namespace
}  // namespace latke::test
