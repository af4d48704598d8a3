// The number types alone. Needs only the standard library.
#pragma once

#include "hone/formats/convert.hpp"
#include "hone/formats/float.hpp"
#include "hone/formats/formatter.hpp"
#include "hone/formats/math.hpp"
#include "hone/formats/packed_fp21.hpp"
#include "hone/formats/range_report.hpp"
#include "hone/formats/tensor_core.hpp"
#include "hone/formats/text.hpp"
#include "hone/formats/traits.hpp"
#include "hone/version.h"
