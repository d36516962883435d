// A load that nothing waits for. On the host back end it does nothing.
#pragma once
#include "mulmod_variants/words.cuh"

namespace ecc {

// Starts to fetch a value of at most 128 bytes from device memory into the L2 cache.
template <class T>
ECC_FN void prefetch([[maybe_unused]] const T& value) {
#ifdef __CUDACC__
  const char* bytes = reinterpret_cast<const char*>(&value);
  asm volatile("prefetch.global.L2 [%0];" ::"l"(bytes));
  if (128 % sizeof(T)) asm volatile("prefetch.global.L2 [%0];" ::"l"(bytes + sizeof(T) - 1));
#endif
}

}  // namespace ecc
