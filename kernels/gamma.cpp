#include <latke/kernels/gamma.hpp>

#include <latke/core/error.hpp>

#include <algorithm>

namespace latke {
namespace {

/// Each name with its factors.
constexpr std::array<std::pair<std::string_view, std::string_view>, 16> gamma_products{
    {{"Gamma5", "xyzt"},
     {"Identity", ""},
     {"GammaX", "x"},
     {"GammaY", "y"},
     {"GammaZ", "z"},
     {"GammaT", "t"},
     {"GammaXGamma5", "xxyzt"},
     {"GammaYGamma5", "yxyzt"},
     {"GammaZGamma5", "zxyzt"},
     {"GammaTGamma5", "txyzt"},
     {"SigmaXY", "xy"},
     {"SigmaXZ", "xz"},
     {"SigmaXT", "xt"},
     {"SigmaYZ", "yz"},
     {"SigmaYT", "yt"},
     {"SigmaZT", "zt"}}};

}  // namespace

Gamma::Gamma(std::string_view name) : name_(name) {
  constexpr std::complex<double> i(0, 1);
  constexpr std::array flips{3, 3, 2, 2};
  const std::array<std::array<std::complex<double>, 4>, 4> rows{
      {{i, i, -i, -i}, {-1, 1, 1, -1}, {i, -i, -i, i}, {1, 1, 1, 1}}};
  if (name.starts_with("Minus")) {
    name.remove_prefix(5);
    elements_.fill(-1);
  }
  const auto* product =
      std::ranges::find_if(gamma_products, [&](const auto& known) { return known.first == name; });
  if (product == gamma_products.end()) {
    throw Error("there is no gamma matrix '", name_,
                "'; names are such as Identity, Gamma5, GammaX, GammaXGamma5 and SigmaXY");
  }
  for (const char factor : product->second) {
    const std::size_t axis = std::string_view("xyzt").find(factor);
    for (int row = 0; row < 4; ++row) elements_.at(row) *= rows.at(axis).at(column(row));
    flip_ ^= flips.at(axis);
  }
}

std::vector<Gamma> Gamma::all() {
  std::vector<Gamma> gammas;
  gammas.reserve(gamma_products.size());
  for (const auto& product : gamma_products) gammas.emplace_back(product.first);
  return gammas;
}

}  // namespace latke
