#include <latke/kernels/arithmetic.hpp>

namespace latke {
namespace {

/// x = factor x + shift on all of the storage, in pairs that in a complex field are its numbers.
template <class Real>
void apply(AnyField& field, const char* label, Real factor, Complex<Real> shift) {
  using T = Pack<Real>;
  Real* data = field.write<Real>().data;
  // A CPU field may end on half a pair. The other half then lies in the slack after it.
  const auto pairs = ceil_divide<Index>(field.stored_reals(), 2 * width_of<T>);
  for_each_index(
      label, pairs, KOKKOS_LAMBDA(Index pair) {
        Real* at = data + pair * 2 * width_of<T>;
        const auto x = load_components<Complex<T>, T>(at);
        store_components<T>(at, fma(broadcast<T>(factor), x,
                                    Complex<T>{broadcast<T>(shift.re), broadcast<T>(shift.im)}));
      });
}

}  // namespace

// Adding -0 changes no number, not even a zero's sign.

void add_constant(AnyField& field, double constant) {
  with_real(field, [&]<class Real>(Real zero) {
    const auto shift = static_cast<Real>(constant);
    apply<Real>(field, "latke::add_constant", 1, {shift, field.format().complex ? -zero : shift});
  });
}

void multiply_by_constant(AnyField& field, double constant) {
  with_real(field, [&]<class Real>(Real zero) {
    apply<Real>(field, "latke::multiply_by_constant", static_cast<Real>(constant), {-zero, -zero});
  });
}

}  // namespace latke
