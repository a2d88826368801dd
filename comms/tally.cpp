#include <latke/comms/tally.hpp>

#include <cmath>
#include <limits>

namespace latke {
namespace {

__extension__ using Int128 = __int128;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// value 2^exponent. Bits beyond the first 62 only break ties, so they are kept as one.
double rounded(Int128 value, int exponent) {
  const Int128 size = value < 0 ? -value : value;
  const auto shift = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size >> 62)));
  const Int128 kept = value >> shift;
  const auto leading = static_cast<std::int64_t>(kept) | (kept << shift != value ? 1 : 0);
  return std::ldexp(static_cast<double>(leading), exponent + shift);
}

double sum_of(const Total& total) {
  std::array<Int128, 3> digits{};
  for (int i = 0; i < 3; ++i) {
    digits[i] = Int128{total.digits[i].high} * (Int128{1} << 32) + total.digits[i].low;
  }
  if (total.key == bins::not_finite) {
    return digits[1] == 0 ? infinity : digits[0] == 0 ? -infinity : not_a_number;
  }
  // The exact sum can pass 128 bits. Then its lowest digit only breaks ties, as one sticky bit.
  constexpr Int128 base = Int128{1} << bins::bits;
  const Int128 upper = digits[0] * base + digits[1] + (digits[2] >> bins::bits);
  const Int128 lowest = digits[2] & (base - 1);
  const int exponent = bins::lowest_exponent + (static_cast<int>(total.key) - 1) * bins::bits;
  if (upper > base * base || upper < -base * base) {
    return rounded(upper | (lowest != 0 ? 1 : 0), exponent);
  }
  return rounded(upper * base + lowest, exponent - bins::bits);
}

double maximum_of(const Total& total) {
  if (total.key == extreme_key(not_a_number)) return not_a_number;
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  return bits_as<double>((total.key & sign) != 0 ? total.key ^ sign : ~total.key);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature.
void merge_totals(void* from, void* into, int* count, MPI_Datatype* /*type*/) {
  for (int i = 0; i < *count; ++i) static_cast<Total*>(into)[i] += static_cast<Total*>(from)[i];
}

}  // namespace

double value_of(const Total& total, Operation operation) {
  if (operation == Operation::sum) return sum_of(total);
  const double maximum = maximum_of(total);
  return operation == Operation::max || std::isnan(maximum) ? maximum + 0.0 : 0.0 - maximum;
}

void merge_over_ranks(std::span<Total> totals, const Communicator& comm) {
  if (comm.size() == 1) return;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(sizeof(Total) / sizeof(std::int64_t), MPI_INT64_T, &type);
  MPI_Type_commit(&type);
  MPI_Op merge = MPI_OP_NULL;
  MPI_Op_create(merge_totals, 1, &merge);
  constexpr std::size_t piece = 1 << 20;
  for (std::size_t done = 0; done < totals.size(); done += piece) {
    const int count = static_cast<int>(std::min(piece, totals.size() - done));
    MPI_Allreduce(MPI_IN_PLACE, &totals[done], count, type, merge, comm.get());
  }
  MPI_Op_free(&merge);
  MPI_Type_free(&type);
}

}  // namespace latke
