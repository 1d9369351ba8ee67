// Every type that the generated text ahead of a fused kernel may name.
#pragma once

#include "field/cuda/kernels/concatenation.cuh"
#include "field/cuda/kernels/encodings.cuh"
#include "field/cuda/kernels/heads.cuh"
#include "field/cuda/kernels/second_order.cuh"
#include "field/cuda/kernels/sinks.cuh"
#include "field/cuda/kernels/stored.cuh"
