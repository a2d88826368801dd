// A site's products are added in double in the order of its components. That sum is one term of
// the reproducible sum over sites.
#include <latke/kernels/reduce.hpp>

#include <latke/kernels/detail/reducer.hpp>

namespace latke {
namespace {

using detail::Accumulator;

/// With `Word` 2, reals are read in pairs. `Outputs` is 2 for the complex product. `Narrow` is for
/// gapless sites of one word.
template <class Real, int Word, std::size_t Outputs, bool Norm, bool Narrow>
struct SumProducts {
  using T = Pack<double>;

  FieldData<const Real> left;
  FieldData<const Real> right;

  LATKE_INLINE static Complex<T> load(const Real* from) {
    if constexpr (Word == 1) {
      return {load_widened(from), T{}};
    } else if constexpr (on_gpu) {
      const auto word = load_components<Complex<Real>, Real>(from);
      return {load_widened(&word.re), load_widened(&word.im)};
    } else {
      return {load_widened(from), load_widened(from + block_lanes<Real>)};
    }
  }

  LATKE_INLINE static void add(Complex<T>& sum, const Complex<T>& a, const Complex<T>& b) {
    sum.re = sum.re + (Word == 1 ? a.re * b.re : fma(a.im, b.im, a.re * b.re));
    if (Outputs == 2) sum.im = sum.im + fma<-1>(a.im, b.re, a.re * b.im);
  }

  /// Reads `Words` words of each field before it uses any.
  template <int Words>
  LATKE_INLINE static void add_words(Complex<T>& sum, const Real*& a, const Real*& b) {
    constexpr int step = Word * block_lanes<Real>;
    std::array<Complex<T>, Words> from_a;
    std::array<Complex<T>, Words> from_b;
    LATKE_UNROLL
    for (int i = 0; i < Words; ++i) {
      from_a[i] = load(a + i * step);
      from_b[i] = Norm ? from_a[i] : load(b + i * step);
    }
    LATKE_UNROLL
    for (int i = 0; i < Words; ++i) add(sum, from_a[i], from_b[i]);
    a += Words * step;
    b += Words * step;
  }

  /// One site leaves too few loads in flight, so several are added at once. Returns the rest.
  LATKE_INLINE detail::Items add_batches(detail::Items packs,
                                         std::array<Accumulator, Outputs>& sums) const {
    constexpr int halves = pack_width<Real> / width_of<T>;
    constexpr int batch = (Norm ? 8 : 4) / halves;
    // A CPU takes them from several streams.
    const Index rounds = (packs.end - packs.first) / (batch * packs.step);
    const Index apart = on_gpu ? packs.step : rounds;
    for (Index round = 0; round < rounds; ++round) {
      const Index first = packs.first + round * (on_gpu ? batch * packs.step : 1);
      std::array<std::array<T, batch * halves>, 2> terms;
      LATKE_UNROLL
      for (int n = 0; n < batch * halves; ++n) {
        const Index at =
            (first + n / halves * apart) * Word * pack_width<Real> + n % halves * width_of<T>;
        Complex<T> sum{};
        add(sum, load(left.data + at), load((Norm ? left.data : right.data) + at));
        terms[0][n] = sum.re;
        terms[1][n] = sum.im;
      }
      LATKE_UNROLL
      for (std::size_t k = 0; k < Outputs; ++k) sums[k].add(Operation::sum, terms[k]);
    }
    packs.first += rounds * batch * packs.step;
    return packs;
  }

  LATKE_FLATTEN void operator()(int /*group*/, detail::Items packs,
                                std::array<Accumulator, Outputs>& sums) const {
    if constexpr (Narrow) packs = add_batches(packs, sums);
    constexpr int together = on_gpu && Norm ? 6 : 3;
    packs.for_each([&](Index pack) {
      const int sites = left.layout.pack_sites(pack);
      for (int lane = 0; lane < sites; lane += width_of<T>) {
        const Real* a = left.at_pack(pack) + lane;
        const Real* b = Norm ? a : right.at_pack(pack) + lane;
        Complex<T> sum{};
        int words = left.reals / Word;
        for (; words >= together; words -= together) add_words<together>(sum, a, b);
        for (; words > 0; --words) add_words<1>(sum, a, b);
        detail::add_sites(sums[0], sum.re, sites - lane);
        if constexpr (Outputs == 2) detail::add_sites(sums[1], sum.im, sites - lane);
      }
    });
  }
};

template <int Word, std::size_t Outputs, bool Norm>
Complex<double> sum_products(const AnyField& left, const AnyField& right) {
  detail::Reducer reducer(left.geometry(), 2);
  const Layout& layout = left.layout();
  const bool narrow = left.reals() == Word && layout.gapless() && right.layout().gapless();
  const auto launch = [&](const auto& kernel) {
    reducer.launch<detail::Teams<512, 2, 1>>(Norm ? "latke::norm2" : "latke::inner_product",
                                             std::array<Operation, Outputs>{},
                                             layout.pack_box().volume(), kernel);
  };
  with_real(left, [&]<class Real>(Real) {
    if (narrow) {
      launch(SumProducts<Real, Word, Outputs, Norm, true>{left.read<Real>(), right.read<Real>()});
    } else {
      launch(SumProducts<Real, Word, Outputs, Norm, false>{left.read<Real>(), right.read<Real>()});
    }
  });
  const std::array<double, 2> sums = reducer.sums<2>();
  return {sums[0], sums[1]};
}

template <bool Norm>
Complex<double> sum_real_products(const AnyField& left, const AnyField& right) {
  return left.reals() % 2 == 0 ? sum_products<2, 1, Norm>(left, right)
                               : sum_products<1, 1, Norm>(left, right);
}

}  // namespace

double norm2(const AnyField& field) {
  const Region region("latke::norm2");
  return sum_real_products<true>(field, field).re;
}

Complex<double> inner_product(const AnyField& left, const AnyField& right) {
  const Region region("latke::inner_product");
  require_alike(left, right, "inner_product");
  if (left.format() != right.format()) {
    throw Error("inner_product: the fields differ in precision or site type");
  }
  return left.format().complex ? sum_products<2, 2, false>(left, right)
                               : sum_real_products<false>(left, right);
}

}  // namespace latke
