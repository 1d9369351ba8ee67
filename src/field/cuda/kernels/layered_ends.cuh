// Every type that the generated text ahead of layered_ends.cu may name.
#pragma once

#include "field/cuda/kernels/features.cuh"
#include "field/cuda/kernels/objectives.cuh"
#include "field/formulas/activation.h"
