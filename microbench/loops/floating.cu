// Loops of floating-point arithmetic.

LOOP(newton_reciprocal_serial) {
  const float divisor = v.f[0] * 0.25f + 0.5f;
  float estimate = 2.82f - 1.88f * divisor;
  UNROLLED(i, 4) estimate *= 2 - divisor * estimate;
  v.f[0] = estimate - 1;
}

LOOP(biquad_filters) {
  UNROLLED(sample, 3) UNROLLED(i, 3) {
    const float in = v.f[8 + sample + i], out = 0.2f * in + v.f[2 * i];
    v.f[2 * i] = 0.4f * in + 0.37f * out + v.f[2 * i + 1], v.f[2 * i + 1] = 0.2f * in - 0.19f * out;
  }
}

LOOP(lorenz_steps) {
  UNROLLED(round, 2) UNROLLED(i, 2) {
    float* p = v.f + 3 * i;
    const float x = 10 * (p[1] - p[0]), y = p[0] * (28 - p[2]) - p[1];
    const float z = p[0] * p[1] - 2.67f * p[2];
    p[0] += 0.004f * x, p[1] += 0.004f * y, p[2] += 0.004f * z;
  }
}

LOOP(matrix_times_vectors) {
  float results[8];
  UNROLLED(i, 8) {
    results[i] = 0;
    UNROLLED(k, 4) results[i] += v.f[8 + (i % 4 * 3 + k) % 8] * v.f[i / 4 * 4 + k];
  }
  UNROLLED(i, 8) v.f[i] = results[i] * 0.2f + 0.125f;
}

LOOP(hadamard_transform) {
  UNROLLED(stage, 3) UNROLLED(i, 8) {
    float &low = v.f[i], &high = v.f[i | 1 << stage], sum = low + high;
    if (!(i >> stage & 1)) high = low - high, low = sum;
  }
  UNROLLED(i, 8) v.f[i] *= 0.35355339f;
}

LOOP(clamped_activations) {
  UNROLLED(layer, 2) UNROLLED(i, 6) {
    const float sum = v.f[i] * v.f[8 + layer] - v.f[(i + 1) % 6] + v.f[12 + layer];
    v.f[i] = sum > 0 ? fminf(sum, 6) : sum * 0.125f;
  }
}

LOOP(fractional_parts) {
  UNROLLED(i, 3) {
    const float scaled = v.f[i] * 37.3f + v.f[8 + i];
    const int whole = int(scaled);
    v.f[i] = scaled - float(whole), v.x[i] = v.x[i] * 33 + whole;
  }
}

LOOP(double_chebyshev_serial) {
  double last = v.d[0], before = v.d[1];
  UNROLLED(i, 6) {
    const double next = v.d[7] * last - before;
    before = last, last = next;
  }
  v.d[0] = last, v.d[1] = before;
}

LOOP(double_leapfrog) {
  UNROLLED(round, 2) UNROLLED(i, 4) {
    const double place = v.d[i];
    v.d[4 + i] -= 0.01 * (place + place * place * place), v.d[i] += 0.01 * v.d[4 + i];
  }
}

LOOP(doubles_beside_integers) {
  UNROLLED(round, 2) UNROLLED(i, 4) {
    v.x[i] = v.x[i] * 1664525 + v.x[8 + round];
    v.d[i] = v.d[i] * 0.5 + (__hiloint2double(0x3ff00000 | v.x[i] >> 12, v.x[i]) - 1) * v.d[4 + i];
  }
}
