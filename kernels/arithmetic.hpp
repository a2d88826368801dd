// Ready-made site loops. Both are collective.
#pragma once

#include <latke/core/field.hpp>

namespace latke {

/// Adds a constant to every component. In a complex field it goes to the real parts.
void add_constant(AnyField& field, double constant);

void multiply_by_constant(AnyField& field, double constant);

}  // namespace latke
