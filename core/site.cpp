#include <latke/core/site.hpp>

#include <latke/core/error.hpp>

namespace latke {

int SiteFormat::reals() const {
  Index count = complex ? 2 : 1;
  for (const int extent : shape) {
    count *= extent;
    if (count < 1 || count > max_reals) {
      throw Error("a site of shape ", join(shape), " is outside the limit of 1 to ", max_reals,
                  " reals");
    }
  }
  return static_cast<int>(count);
}

}  // namespace latke
