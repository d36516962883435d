// Loops of integer arithmetic.

LOOP(fnv_hash_serial) {
  UNROLLED(i, 12) v.x[0] = (v.x[0] ^ ((v.x[4 + i / 4] + trip) >> i % 4 * 8 & 255)) * 0x1000193;
}

LOOP(xoshiro) {
  UNROLLED(round, 4) {
    const u32 shifted = v.x[1] << 9;
    v.x[4] += rotated(v.x[1] * 5, 7) * 9;
    v.x[2] ^= v.x[0], v.x[3] ^= v.x[1], v.x[1] ^= v.x[2], v.x[0] ^= v.x[3];
    v.x[2] ^= shifted, v.x[3] = rotated(v.x[3], 11);
  }
}

LOOP(blake2s) { blake2s_round(v.x, trip); }

LOOP(siphash_rounds) {
  const auto turned = [](u64 word, int by) { return word << by | word >> (64 - by); };
  u64 a = v.pair(0), b = v.pair(1), c = v.pair(2), d = v.pair(3) ^ trip;
  UNROLLED(round, 2) {
    a += b, b = turned(b, 13) ^ a, a = turned(a, 32), c += d, d = turned(d, 16) ^ c;
    a += d, d = turned(d, 21) ^ a, c += b, b = turned(b, 17) ^ c, c = turned(c, 32);
  }
  v.set_pair(0, a), v.set_pair(1, b), v.set_pair(2, c), v.set_pair(3, d);
}

LOOP(xtea_serial) {
  UNROLLED(round, 4) UNROLLED(half, 2) {
    const u32 other = v.x[1 - half];
    v.x[half] += ((other << 4 ^ other >> 5) + other) ^ (trip + v.x[4 + (round + half) % 4]);
  }
}

LOOP(ascon_boxes) {
  UNROLLED(word, 2) {
    u32 *x = v.x + 5 * word, masked[5];
    x[0] ^= x[4], x[4] ^= x[3], x[2] ^= x[1] ^ trip;
    UNROLLED(i, 5) masked[i] = ~x[i] & x[(i + 1) % 5];
    UNROLLED(i, 5) x[i] ^= masked[(i + 1) % 5];
    x[1] ^= x[0], x[0] ^= x[4], x[3] ^= x[2], x[2] = ~x[2];
    UNROLLED(i, 5) x[i] ^= rotated(x[i], 3 + i) ^ rotated(x[i], 19 + 2 * i);
  }
}

LOOP(shoup_butterflies) {
  constexpr u32 P = 0x3b800001;
  UNROLLED(i, 4) {
    const u32 product = v.x[4 + i] * v.x[8 + i] - __umulhi(v.x[4 + i], v.x[12 + i]) * P;
    const u32 even = min(v.x[i], v.x[i] - 2 * P);
    v.x[i] = even + product, v.x[4 + i] = even - product + 2 * P;
  }
}

LOOP(mersenne_61_serial) {
  constexpr u64 P = (1ull << 61) - 1;
  UNROLLED(round, 2) {
    const unsigned __int128 product = (unsigned __int128)(v.pair(0) & P) * (v.pair(1) >> 3);
    v.set_pair(0, (u64(product) & P) + u64(product >> 61) + trip);
  }
}

LOOP(poly1305_block) {
  u64 sums[5] = {};
  UNROLLED(i, 5) UNROLLED(j, 5) {
    sums[(i + j) % 5] += u64(v.x[i] + trip) * ((v.x[8 + j] >> 6) * (i + j < 5 ? 1 : 5));
  }
  UNROLLED(i, 4) sums[i + 1] += sums[i] >> 26;
  UNROLLED(i, 5) v.x[i] = sums[i] & 0x3ffffff;
  v.x[0] += u32(sums[4] >> 26) * 5;
}

LOOP(integer_convolution) {
  u32 sums[6] = {};
  UNROLLED(i, 6) UNROLLED(j, 6) sums[i] += v.x[(i + j) % 6] * v.x[8 + j];
  UNROLLED(i, 6) v.x[i] = sums[i] + trip;
}

LOOP(byte_dot_products) {
  UNROLLED(round, 3) UNROLLED(i, 4) v.x[i] = __dp4a(v.x[4 + i], v.x[8 + round], v.x[i]);
  UNROLLED(i, 4) v.x[4 + i] = __byte_perm(v.x[4 + i], v.x[i], 0x4321);
}

LOOP(edit_distance_row) {
  u32 left = trip, diagonal = trip;
  UNROLLED(i, 10) {
    const u32 differs = (v.x[12] >> 2 * i ^ trip) & 3 ? 1 : 0, above = v.x[i] & 0xffff;
    v.x[i] = left = min(min(left, above) + 1, diagonal + differs), diagonal = above;
  }
}

LOOP(normalise_by_leading_zeros) {
  UNROLLED(i, 4) v.x[i] = (v.x[i] << (__clz(v.x[i] | 1) & 7)) * 69069 + __brev(v.x[8 + i] + trip);
}

LOOP(vector_loads_from_l1) {
  const uint4* vectors = reinterpret_cast<const uint4*>(v.global) + threadIdx.x % 128;
  UNROLLED(i, 2) {
    const uint4 words = __ldg(vectors + (trip + i) % 4 * 128);
    v.x[4 * i] += words.x * v.x[8], v.x[4 * i + 1] ^= words.y + v.x[4 * i];
    v.x[4 * i + 2] += words.z * v.x[9], v.x[4 * i + 3] ^= words.w + v.x[4 * i + 2];
  }
}
