#pragma once

#include <array>
#include <complex>
#include <string>
#include <string_view>
#include <vector>

namespace latke {

/// A product of Dirac matrices in Grid's basis, which docs/conventions.md gives. Each row has one
/// element that is not zero.
class Gamma {
 public:
  /// Grid's and Hadrons' names, such as "Gamma5", "SigmaXY" or "MinusGammaTGamma5".
  explicit Gamma(std::string_view name);

  /// The sixteen without "Minus", in Hadrons' order.
  static std::vector<Gamma> all();

  const std::string& name() const { return name_; }
  int column(int row) const { return row ^ flip_; }
  std::complex<double> element(int row) const { return elements_.at(row); }

 private:
  std::string name_;
  int flip_ = 0;
  std::array<std::complex<double>, 4> elements_{1, 1, 1, 1};
};

}  // namespace latke
