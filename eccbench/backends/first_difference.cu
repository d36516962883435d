// Lowers `first` to the index of the first word in which two arrays differ.
using u64 = unsigned long long;

extern "C" __global__ void first_difference(u64 words, const unsigned* a, const unsigned* b,
                                            u64* first) {
  const u64 stride = u64{gridDim.x} * blockDim.x;
  for (u64 i = u64{blockIdx.x} * blockDim.x + threadIdx.x; i < words; i += stride) {
    if (a[i] != b[i]) {
      atomicMin(first, i);
      return;
    }
  }
}
