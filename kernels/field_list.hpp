// Site loop arguments for a number of fields that is known at run time.
#pragma once

#include <latke/core/memory.hpp>
#include <latke/kernels/site_arguments.hpp>

namespace latke {

/// Refers to fields that outlive it. Making one is collective.
template <class Real, int D>
class FieldList {
 public:
  using Member = Field<Components<Real>, D>;

  explicit FieldList(std::vector<Member*> fields) : fields_(std::move(fields)) {
    if (fields_.empty()) throw Error("a list of fields needs at least one");
    table_ = allocate<FieldData<Real>>(fields_[0]->geometry(), "latke::FieldList", fields_.size());
  }

  const std::vector<Member*>& fields() const { return fields_; }

  /// The fields' data, for one launch.
  const FieldData<Real>* upload(bool writes) const {
    std::vector<FieldData<Real>> table;
    for (Member* field : fields_) {
      const FieldData<const Real> data = field->template read<Real>();
      table.push_back(writes
                          ? field->template write<Real>()
                          : FieldData<Real>{const_cast<Real*>(data.data), data.reals, data.layout});
    }
    Kokkos::deep_copy(table_,
                      Buffer<FieldData<Real>, Kokkos::HostSpace>(table.data(), table.size()));
    return table_.data();
  }

 private:
  std::vector<Member*> fields_;
  Buffer<FieldData<Real>> table_;
};

namespace detail {

/// Entry f is what the function would get if field f were named by itself.
template <Access Mode, class Real, int D>
struct ListAccess {
  const FieldData<Real>* table;
  int count;
  int depth;
  Cursor cursor;

  LATKE_INLINE int size() const { return count; }

  LATKE_INLINE auto operator[](int index) const {
    const FieldData<Real>& field = table[index];
    return BoundField<Mode, Components<Real>, D>{
        {}, {field.data, field.reals, field.layout}, &field.layout, depth}
        .fetch(cursor);
  }
};

template <Access Mode, class Real, int D>
struct BoundList : ArgumentTraits<Components<Real>, D, true>, NoCommit {
  static constexpr bool is_stencil = Mode == Access::neighbours;
  using Value = ListAccess<Mode, Real, D>;
  using Parameter = const Value&;

  const FieldData<Real>* table;
  int count;
  int depth;

  LATKE_INLINE Value fetch(const Cursor& at) const { return {table, count, depth, at}; }
};

template <Access Mode, class Real, int D>
struct ListArgument {
  const FieldList<Real, D>& list;
  int depth = 0;

  void declare(LaunchUses& uses) const {
    for (const AnyField* field : list.fields()) uses.add(*field, Mode, depth);
  }

  BoundList<Mode, Real, D> bind() const {
    const int count = static_cast<int>(list.fields().size());
    return {{}, {}, list.upload(Mode == Access::update), count, depth};
  }
};

}  // namespace detail

template <class Real, int D>
using ListToRead = detail::ListAccess<detail::Access::read, Real, D>;
template <class Real, int D>
using ListToUpdate = detail::ListAccess<detail::Access::update, Real, D>;
template <class Real, int D>
using ListOfStencils = detail::ListAccess<detail::Access::neighbours, Real, D>;

/// The function gets a ListToRead, indexed [field][component].
template <class Real, int D>
auto read(const FieldList<Real, D>& list) {
  return detail::ListArgument<detail::Access::read, Real, D>{list};
}

/// The function gets a ListToUpdate, indexed [field][component].
template <class Real, int D>
auto update(FieldList<Real, D>& list) {
  return detail::ListArgument<detail::Access::update, Real, D>{list};
}

/// The function gets a ListOfStencils, indexed [field](offsets...)[component].
template <class Real, int D>
auto neighbours(const FieldList<Real, D>& list, int depth = 1) {
  return detail::ListArgument<detail::Access::neighbours, Real, D>{list, depth};
}

}  // namespace latke
