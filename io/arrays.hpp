// Copies between fields and arrays in an application's own memory. All calls are collective.
#pragma once

#include <latke/kernels/gauge/gauge_field.hpp>

namespace latke {

/// `even_odd` is MILC's: the sites whose global coordinates have an even sum and then the others,
/// each in lexicographic order.
enum class SiteOrder { lexicographic, even_odd };

/// `device` is any memory that kernels can reach, pinned host memory included.
enum class Memory { host, device };

/// The sites of this rank's `local_box`, x fastest, each with its reals in the order of its type.
struct ArrayLayout {
  SiteOrder order = SiteOrder::lexicographic;
  Memory memory = Memory::host;
  /// From one site to the next, as within MILC's `site` struct. 0 if nothing lies between them.
  std::size_t site_bytes = 0;
};

/// The array may have either precision, and is free for use when a call returns. Links are 72
/// reals a site, so they go into a GaugeField, which `convert` turns into an Su3Field.
template <std::floating_point Real>
void copy_from_array(AnyField& field, const Real* array, const ArrayLayout& layout = {});

template <std::floating_point Real>
void copy_to_array(Real* array, const AnyField& field, const ArrayLayout& layout = {});

/// A momentum is ten reals, as in MILC and QUDA: Re 01, Im 01, Re 02, Im 02, Re 12, Im 12, Im 00,
/// Im 11, Im 22 and 0. Any trace is dropped.
template <class FieldReal, std::floating_point Real>
void copy_from_array(MomentumField<FieldReal>& momenta, const Real* array,
                     const ArrayLayout& layout = {});

template <std::floating_point Real, class FieldReal>
void copy_to_array(Real* array, const MomentumField<FieldReal>& momenta,
                   const ArrayLayout& layout = {});

template <class FieldReal, std::floating_point Real>
void copy_from_array(Su3Field<FieldReal>&, const Real*, const ArrayLayout& = {}) = delete;

template <std::floating_point Real, class FieldReal>
void copy_to_array(Real*, const Su3Field<FieldReal>&, const ArrayLayout& = {}) = delete;

}  // namespace latke
