#include "support/fields.hpp"

#include <latke/io/detail/transfer.hpp>

#include <cmath>

namespace latke::test {

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

Geometry alone(const Extents& extents) { return Geometry(extents, MPI_COMM_SELF); }

void on_every_grid(const Extents& extents, const std::function<void(const Geometry&)>& check) {
  Box grids;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    grids.first[axis] = 1;
    grids.extent[axis] = std::min(extents[axis], world_size());
  }
  for (Index number = 0; number < grids.volume(); ++number) {
    const Coordinates ranks = grids.point(number);
    const Extents grid(ranks.begin(), ranks.begin() + std::ssize(extents));
    int count = 1;
    for (const int along : grid) count *= along;
    if (count != world_size()) continue;
    SCOPED_TRACE(text("lattice ", join(extents), " on ranks ", join(grid)));
    check(Geometry(extents, MPI_COMM_WORLD, grid));
  }
}

namespace {

/// Calls pair(in the piece, in the whole field) for each real of a piece.
template <class Pair>
detail::Transfer::Visit pairing(const AnyField& field, const Pair& pair) {
  return [&field, pair](const Box& piece, void* sites) {
    for (Index site = 0; site < piece.volume(); ++site) {
      const Index global = field.geometry().global_box().number(piece.point(site));
      for (int c = 0; c < field.reals(); ++c) {
        pair(static_cast<double*>(sites)[site * field.reals() + c], global * field.reals() + c);
      }
    }
  };
}

}  // namespace

void with_each_gemm(const std::function<void()>& check) {
  for (const char* choice : {"0", "1"}) {
    SCOPED_TRACE(text("LATKE_VENDOR_GEMM=", choice));
    setenv("LATKE_VENDOR_GEMM", choice, 1);
    check();
  }
  unsetenv("LATKE_VENDOR_GEMM");
}

Numbers gather(const AnyField& field) {
  Numbers numbers(field.geometry().volume() * field.reals());
  detail::Transfer(field, sizeof(double)).from(field, pairing(field, [&](double value, Index at) {
                                                 numbers[at] = value;
                                               }));
  MPI_Allreduce(MPI_IN_PLACE, numbers.data(), static_cast<int>(numbers.size()), MPI_UINT64_T,
                MPI_BOR, field.geometry().comm().get());
  return numbers;
}

void scatter(AnyField& field, const Numbers& numbers) {
  detail::Transfer(field, sizeof(double)).into(field, pairing(field, [&](double& value, Index at) {
                                                 value = numbers.at(at);
                                               }));
}

RandomSet::RandomSet(const Geometry& geometry, const SiteFormat& site, int size, std::uint64_t seed)
    : set(geometry, site, size) {
  AnyField field(geometry, site);
  for (int vector = 0; vector < size; ++vector) {
    fill_uniform(field, {seed, static_cast<std::uint32_t>(vector)});
    const Numbers& numbers = vectors.emplace_back(gather(field));
    detail::Transfer(field, sizeof(double))
        .into(set, vector, pairing(field, [&](double& value, Index at) { value = numbers[at]; }));
  }
}

double largest_difference(const Numbers& a, const Numbers& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size() || i < b.size(); ++i) {
    if (a.size() != b.size() || std::isnan(a[i] - b[i])) return std::nan("");
    largest = std::max(largest, std::abs(a[i] - b[i]));
  }
  return largest;
}

Index neighbour(const Extents& extents, Index site, const Extents& offsets) {
  Index found = 0;
  Index stride = 1;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const Index extent = extents[axis];
    found += ((site / stride + offsets[axis]) % extent + extent) % extent * stride;
    stride *= extent;
  }
  return found;
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

testing::AssertionResult contains(const std::string& whole, const std::string& part) {
  if (whole.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << whole << "' lacks '" << part << "'";
}

}  // namespace latke::test
