// What hone-train does with --model.
#pragma once

#include "arguments.hpp"

/// Writes its predictions as CSV, or its INT8 form, or both.
void use_model(const Arguments& arguments);
