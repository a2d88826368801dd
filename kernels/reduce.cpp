#include <latke/kernels/reduce.hpp>

#include <latke/kernels/detail/reducer.hpp>

namespace latke {
namespace {

using detail::Accumulator;
using detail::Reducer;

/// A rank's packs as [outer][slice][inner]. Across x a slice is one pack wide.
struct Slices {
  Index outer = 1;
  Index count = 1;
  Index inner = 1;

  /// Any axis from `max_dimensions` on gives one slice of everything.
  Slices(const Layout& layout, int axis) {
    const Box packs = layout.pack_box();
    for (int other = 0; other < max_dimensions; ++other) {
      (other < axis ? inner : other == axis ? count : outer) *= packs.extent[other];
    }
  }

  LATKE_INLINE Index items() const { return outer * inner; }

  LATKE_INLINE Index pack(Index slice, Index item) const {
    const Index before = outer == 1 ? 0 : inner == 1 ? item : item / inner;
    return item + (before * (count - 1) + slice) * inner;
  }
};

#if LATKE_GPU

/// A team takes one word of the site in one slice, so sites of any size fit in registers.
template <class Real, std::size_t Word>
struct ReduceWords {
  /// Loads in flight before the first is added.
  static constexpr int batch = 12 / Word;

  FieldData<const Real> field;
  Slices slices;
  Operation operation;

  LATKE_INLINE void operator()(int group, const detail::Items& items,
                               std::array<Accumulator, Word>& accumulators) const {
    const int words = field.reals / static_cast<int>(Word);
    const int slice = group / words;
    const int offset = field.offset(group % words * static_cast<int>(Word));
    const bool simple = field.layout.dense && slices.outer == 1;
    for (Index item = items.first; item < items.end; item += batch * items.step) {
      std::array<std::array<double, batch>, Word> terms;
      const auto read = [&](int i, const Real* site) {
        const auto word = load_components<std::array<Real, Word>, Real>(site + offset);
        LATKE_UNROLL
        for (std::size_t k = 0; k < Word; ++k) terms[k][i] = word[k];
      };
      if (simple && item + (batch - 1) * items.step < items.end) {
        // The step is a whole number of blocks.
        const Real* site = field.at_slot(slice * slices.inner + item);
        LATKE_UNROLL
        for (int i = 0; i < batch; ++i) read(i, site + i * items.step * field.reals);
      } else {
        LATKE_UNROLL
        for (int i = 0; i < batch; ++i) {
          const Index own = item + i * items.step;
          LATKE_UNROLL
          for (std::size_t k = 0; k < Word; ++k) terms[k][i] = detail::neutral(operation);
          if (own < items.end) read(i, field.at_pack(slices.pack(slice, own)));
        }
      }
      LATKE_UNROLL
      for (std::size_t k = 0; k < Word; ++k) accumulators[k].add(operation, terms[k]);
    }
  }
};

template <class Real>
void reduce_local(Reducer& reducer, const FieldData<const Real>& field, int axis,
                  Operation operation, Index first) {
  const Slices slices(field.layout, axis);
  const int groups = static_cast<int>(slices.count) * (field.reals / word_reals(field.reals));
  const auto launch = [&]<std::size_t Word>(const std::array<Operation, Word>& operations) {
    reducer.launch("latke::reduce_components", operations, slices.items(),
                   ReduceWords<Real, Word>{field, slices, operation}, groups, first);
  };
  if (word_reals(field.reals) == 2) {
    launch(std::array{operation, operation});
  } else {
    launch(std::array{operation});
  }
}

#else

/// A thread streams through whole blocks, with one accumulator for each column: a component, or
/// in single precision half of its lanes.
template <class Real>
struct ReduceColumns {
  /// Packs that are added in one visit to an accumulator.
  static constexpr int batch = 8;
  static constexpr int width = pack_width<double>;
  static constexpr int halves = pack_width<Real> / width;

  FieldData<const Real> field;
  Slices slices;
  Operation operation;
  bool across_x;  ///< then each lane is a slice of its own
  Tally* partials;
  int parts;

  /// Adds N packs that lie `apart`.
  template <std::size_t N>
  LATKE_INLINE void add_packs(std::vector<Accumulator>& columns, Index slice, Index item,
                              Index apart) const {
    std::array<const Real*, N> blocks;
    std::array<int, N> sites;
    for (std::size_t i = 0; i < N; ++i) {
      const Index pack = slices.pack(slice, item + i * apart);
      blocks[i] = field.at_pack(pack);
      sites[i] = field.layout.pack_sites(pack);
    }
    const bool ragged = field.layout.extent[0] % pack_width<Real> != 0;
    const int count = field.reals * halves;
    for (int column = 0; column < count; ++column) {
      std::array<Pack<double>, N> terms;
      LATKE_UNROLL
      for (std::size_t i = 0; i < N; ++i) terms[i] = load_widened(blocks[i] + column * width);
      if (ragged) {
        LATKE_UNROLL
        for (std::size_t i = 0; i < N; ++i) {
          terms[i] = detail::keep_lanes(terms[i], sites[i] - column % halves * width, operation);
        }
      }
      columns[column].add(operation, terms);
    }
  }

  void store(const std::vector<Accumulator>& columns, Index slice, Index part) const {
    for (int component = 0; component < field.reals; ++component) {
      const auto partial = [&](Index at) -> Tally& {
        return partials[(at * field.reals + component) * parts + part];
      };
      const Accumulator* own = &columns[component * halves];
      if (across_x) {
        for (int lane = 0; lane < field.layout.pack_sites(slice); ++lane) {
          partial(slice * pack_width<Real> + lane) =
              own[lane / width].tally(operation, lane % width);
        }
      } else {
        partial(slice) = own[0].tally(operation);
        if (halves == 2) partial(slice) += own[1].tally(operation);
      }
    }
  }

  void operator()(Index task) const {
    thread_local std::vector<Accumulator> kept;
    std::vector<Accumulator>& columns = kept;
    columns.assign(field.reals * halves, Accumulator(operation));
    const Index slice = task / parts;
    const Index part = task % parts;
    const Index end = slices.items() * (part + 1) / parts;
    Index item = slices.items() * part / parts;
    // Several streams keep more of memory busy than one. An odd distance spreads them in the cache.
    const Index apart = std::max<Index>(0, ((end - item) / batch - 1) | 1);
    for (Index i = 0; i < apart; ++i) add_packs<batch>(columns, slice, item + i, apart);
    for (item += batch * apart; item < end; ++item) add_packs<1>(columns, slice, item, 0);
    store(columns, slice, part);
  }
};

template <class Real>
void reduce_local(Reducer& reducer, const FieldData<const Real>& field, int axis,
                  Operation operation, Index first) {
  const Slices slices(field.layout, axis);
  const int parts = reducer.parts(slices.count, slices.items(), Reducer::concurrent_tasks(1),
                                  ReduceColumns<Real>::batch);
  const Index totals = (axis == 0 ? field.layout.extent[0] : slices.count) * field.reals;
  Tally* partials = reducer.partials(first, totals, parts);
  for_each_index("latke::reduce_components", slices.count * parts,
                 ReduceColumns<Real>{field, slices, operation, axis == 0, partials, parts});
}

#endif

std::vector<double> reduce(const AnyField& field, int axis, Operation operation) {
  const Geometry& geometry = field.geometry();
  const bool whole = axis == max_dimensions;
  const Index outputs = Index{field.reals()} * (whole ? 1 : geometry.extents()[axis]);
  if (outputs > Index{1} << 30) {
    throw Error("reduce_slices: ", outputs, " results are above the limit of 2^30");
  }
  const Box largest = geometry.largest_local_box();
  const int group_size = on_gpu ? 2 : field.reals() * (axis == 0 ? field.layout().width : 1);
  Reducer reducer(geometry, outputs, group_size,
                  largest.volume() / (whole ? 1 : largest.extent[axis]));
  const Index first = Index{field.reals()} * (whole ? 0 : geometry.local_box().first[axis]);
  with_real(field, [&]<class Real>(Real) {
    reduce_local(reducer, field.read<Real>(), axis, operation, first);
  });
  std::vector<double> values;
  values.reserve(outputs);
  for (const Total& total : reducer.global_totals()) values.push_back(value_of(total, operation));
  return values;
}

}  // namespace

std::vector<double> reduce_components(const AnyField& field, Operation operation) {
  const Region region("latke::reduce_components");
  return reduce(field, max_dimensions, operation);
}

std::vector<double> reduce_slices(const AnyField& field, int axis, Operation operation) {
  const Region region("latke::reduce_slices");
  if (axis < 0 || axis >= field.geometry().dimensions()) {
    throw Error("reduce_slices: the lattice ", join(field.geometry().extents()), " has no axis ",
                axis);
  }
  return reduce(field, axis, operation);
}

}  // namespace latke
