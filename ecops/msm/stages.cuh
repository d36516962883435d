// Pippenger's method with signed digits: the kernels that pipeline.py launches around a variant's
// accumulation. Their time depends on the scalars and on the points.
#pragma once
#include "ecops/msm/reduction.cuh"
#include "ecops/msm/segments.cuh"
#include "ecops/msm/sorting.cuh"
