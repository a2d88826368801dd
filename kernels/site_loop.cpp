#include <latke/kernels/site_loop.hpp>

namespace latke::detail {

void finish_outputs(Reducer& reducer, std::span<const Reduce> kinds, std::span<double> values) {
  const auto is_local = [](Reduce kind) { return kind >= Reduce::local_sum; };
  for (const bool local : {true, false}) {
    if (!local && std::ranges::all_of(kinds, is_local)) return;
    const std::span<Total> totals = local ? reducer.local_totals() : reducer.global_totals();
    for (std::size_t k = 0; k < kinds.size(); ++k) {
      if (is_local(kinds[k]) == local) values[k] = value_of(totals[k], operation_of(kinds[k]));
    }
  }
}

}  // namespace latke::detail
