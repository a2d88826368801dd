// A site's products are added in double in the order of its components. That sum is one term of
// the reproducible sum over sites.
#include <latke/kernels/reduce.hpp>

#include <latke/kernels/detail/reducer.hpp>

namespace latke {
namespace {

using detail::Accumulator;

/// With `Word` 2, reals are read in pairs. `Outputs` is 2 for the complex product. On a GPU,
/// `Batched` is for gapless sites of one word.
template <class Real, int Word, std::size_t Outputs, bool Norm, bool Batched>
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

  // One pack leaves too few loads in flight, so several are added at once.
  static constexpr int halves = pack_width<Real> / width_of<T>;
  static constexpr int batch = (Norm ? 8 : 4) / halves;
  using Starts = std::array<const Real*, batch>;

  /// The packs `offset` reals after each start, of which `sites` lanes count.
  LATKE_INLINE static void add_batch(std::array<Accumulator, Outputs>& sums, const Starts& a,
                                     const Starts& b, Index offset, int reals, int sites) {
    std::array<Complex<T>, batch * halves> products{};
    for (int c = 0; c < reals; c += Word) {
      LATKE_UNROLL
      for (int n = 0; n < batch * halves; ++n) {
        const Index at = offset + c * pack_width<Real> + n % halves * width_of<T>;
        add(products[n], load(a[n / halves] + at), load((Norm ? a : b)[n / halves] + at));
      }
    }
    LATKE_UNROLL
    for (std::size_t k = 0; k < Outputs; ++k) {
      std::array<T, batch * halves> terms;
      LATKE_UNROLL
      for (int n = 0; n < batch * halves; ++n) terms[n] = k == 0 ? products[n].re : products[n].im;
      if (sites < pack_width<Real>) [[unlikely]] {
        LATKE_UNROLL
        for (int n = 0; n < batch * halves; ++n)
          terms[n] = detail::keep_lanes(terms[n], sites - n % halves * width_of<T>, Operation::sum);
      }
      sums[k].add(Operation::sum, terms);
    }
  }

#if LATKE_GPU
  LATKE_INLINE void operator()(int /*group*/, detail::Items packs,
                               std::array<Accumulator, Outputs>& sums) const {
    for (; Batched && packs.first + (batch - 1) * packs.step < packs.end;
         packs.first += batch * packs.step) {
      Starts a;
      Starts b;
      LATKE_UNROLL
      for (int n = 0; n < batch; ++n) {
        a[n] = left.data + (packs.first + n * packs.step) * Word;
        b[n] = right.data + (packs.first + n * packs.step) * Word;
      }
      add_batch(sums, a, b, 0, Word, 1);
    }
    add_singly(packs, sums);
  }
#else
  LATKE_FLATTEN void operator()(int /*group*/, const detail::Items& packs,
                                std::array<Accumulator, Outputs>& sums) const {
    const bool gapless = left.layout.gapless() && right.layout.gapless();
    const Index line = gapless ? left.layout.pack_box().volume() : left.layout.line_packs;
    for (Index first = packs.first; first < packs.end;) {
      // Streams that are whole lines apart reach a ragged pack together. Where too few lines are
      // left, they share one and stop short of its last pack.
      const Index in_line = std::min(packs.end - first, line - first % line);
      Index apart = line * detail::stream_distance((packs.end - first) / line, batch);
      if (apart == 0) apart = detail::stream_distance(in_line - 1, batch);
      if (apart == 0) add_singly({first, first + in_line, 1}, sums);
      add_streams(first, apart, line, sums);
      first += apart == 0 ? in_line : batch * apart;
    }
  }

  /// Each stream ends where the next starts. `line` packs follow one another in memory.
  LATKE_INLINE void add_streams(Index first, Index apart, Index line,
                                std::array<Accumulator, Outputs>& sums) const {
    for (Index pack = first; pack < first + apart;) {
      Starts a;
      Starts b;
      for (int n = 0; n < batch; ++n) {
        a[n] = left.at_pack(pack + n * apart);
        b[n] = right.at_pack(pack + n * apart);
      }
      const Index run = std::min(first + apart - pack, line - pack % line);
      const int last_sites = left.layout.pack_sites(pack + run - 1);
      for (Index i = 0; i < run; ++i) {
        add_batch(sums, a, b, i * left.reals * pack_width<Real>, left.reals,
                  i + 1 < run ? pack_width<Real> : last_sites);
      }
      pack += run;
    }
  }
#endif

  LATKE_INLINE void add_singly(const detail::Items& packs,
                               std::array<Accumulator, Outputs>& sums) const {
    constexpr int together = on_gpu && Norm ? 6 : 3;
    for (Index pack = packs.first; pack < packs.end; pack += packs.step) {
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
    }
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
      launch(SumProducts<Real, Word, Outputs, Norm, on_gpu>{left.read<Real>(), right.read<Real>()});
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
