// Runs a user's function at every site. Fields are named with their uses (site_arguments.hpp), and
// the function comes last and gets one parameter for each. It must treat sites independently.
#pragma once

#include <latke/kernels/site_arguments.hpp>

#if LATKE_GPU
#include <latke/kernels/detail/site_sweep_gpu.hpp>
#else
#include <latke/kernels/detail/site_sweep_cpu.hpp>
#endif

#include <optional>
#include <tuple>

namespace latke {

/// How an output is reduced: over all ranks, or over this rank's sites alone.
enum class Reduce { sum, min, max, local_sum, local_min, local_max };

namespace detail {

constexpr Operation operation_of(Reduce kind) {
  return static_cast<Operation>(static_cast<int>(kind) % 3);
}

/// Collective.
void finish_outputs(Reducer& reducer, std::span<const Reduce> kinds, std::span<double> values);

template <std::size_t N, class All, std::size_t... I>
std::array<double, N> run_site_loop(const std::string& label, const std::array<Reduce, N>& kinds,
                                    const All& all, std::index_sequence<I...> indices) {
  static_assert(sizeof...(I) > 0, "name at least one field, or the lattice with position()");
  const Region region(label);
  LaunchUses uses(label);
  (std::get<I>(all).declare(uses), ...);
  const auto& function = std::get<sizeof...(I)>(all);
  using Visitor = SiteVisitor<N, std::decay_t<decltype(function)>, decltype(indices),
                              decltype(std::get<I>(all).bind())...>;
  std::array<Operation, N> operations{};
  Outputs<N> neutral_outputs{};
  for (std::size_t k = 0; k != N; ++k) {
    operations.at(k) = operation_of(kinds.at(k));
    neutral_outputs.at(k) = neutral(operations.at(k));
  }
  std::optional<Reducer> reducer;
  if (N > 0) reducer.emplace(uses.geometry(), static_cast<int>(N));
  const Layout steps = steps_of(uses.geometry(), Visitor::step);
  sweep_with_halos(uses.geometry(), uses.halos(), steps, [&](const Patch& patch) {
    const SiteSweep<Visitor> sweep(
        Visitor{function, {{std::get<I>(all).bind()}...}, operations, neutral_outputs}, patch,
        steps, uses);
    if constexpr (N == 0) {
      sweep.launch(label);
    } else {
      reducer->launch<typename SiteSweep<Visitor>::Shape>(label, operations, sweep.items(), sweep);
    }
  });
  std::array<double, N> values{};
  if (N > 0) finish_outputs(*reducer, kinds, values);
  return values;
}

}  // namespace detail

/// Collective. On a GPU it returns before the kernel ends; later Latke calls see its results.
template <class... ArgumentsThenFunction>
void for_each_site(const std::string& label, const ArgumentsThenFunction&... all) {
  detail::run_site_loop(label, std::array<Reduce, 0>{}, std::tie(all...),
                        std::make_index_sequence<sizeof...(all) - 1>());
}

/// Collective. The function's last parameter is `Outputs<N>&`, and each output is reduced by its
/// kind. Global results have the same bits on any number of ranks and threads. A NaN at any site
/// makes that result NaN.
template <std::size_t N, class... ArgumentsThenFunction>
std::array<double, N> reduce_sites(const std::string& label, const std::array<Reduce, N>& kinds,
                                   const ArgumentsThenFunction&... all) {
  return detail::run_site_loop(label, kinds, std::tie(all...),
                               std::make_index_sequence<sizeof...(all) - 1>());
}

template <std::size_t N, class... ArgumentsThenFunction>
std::array<double, N> reduce_sites(const std::string& label,
                                   const Reduce (&kinds)[N],  // NOLINT(*-c-arrays): a braced list
                                   const ArgumentsThenFunction&... all) {
  return reduce_sites(label, std::to_array(kinds), all...);
}

}  // namespace latke
