// All of Latke. Each of these headers can also be included alone.
#pragma once

#include <latke/comms/runtime.hpp>
#include <latke/core/random.hpp>
#include <latke/io/arrays.hpp>
#include <latke/io/files.hpp>
#include <latke/io/meson_files.hpp>
#include <latke/kernels/arithmetic.hpp>
#include <latke/kernels/field_list.hpp>
#include <latke/kernels/gauge/autocorrelation.hpp>
#include <latke/kernels/gauge/flow.hpp>
#include <latke/kernels/gauge/flow_scales.hpp>
#include <latke/kernels/gauge/force.hpp>
#include <latke/kernels/gauge/hmc.hpp>
#include <latke/kernels/reduce.hpp>
#include <latke/kernels/site_loop.hpp>
#include <latke/kernels/su3_multiply.hpp>
