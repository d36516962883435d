// SM2 encryption (GB/T 32918.4). A ciphertext is 04, C1, C3 and C2.
#pragma once
#include "service.hpp"
#include "sm2.hpp"

constexpr std::size_t CIPHERTEXT_EXCESS = 97;

inline void sm2_encrypt(const Call& call) {
  call.with_nonces([=](const Nonces& nonces) {
    const auto fill = [&](Work& work, std::size_t i) {
      Reader in = call.request(i);
      const bool sound = call.multiply(work, i, nonces.spend(i).k, Point::of(in));
      return in.rest().size() + CIPHERTEXT_EXCESS <= MOST_ITEM_BYTES && in.exact() && sound;
    };
    call.on_gpu(MULTIPLY, fill, [=](Work& work, const auto& sound) {
      call.answer([&](std::size_t i) {
        if (!sound[i]) return false;
        const Bytes message = call.tenant->requests[i].subspan(64);
        const Point first = nonces.block->point(nonces.first + i), shared = work.point(i);
        const Buffer hidden = masked(message, shared);
        return !hidden.empty() && call.add(big_endian<1>(4), bytes_of(first.x), bytes_of(first.y),
                                           sm3(shared.x, message, shared.y), hidden);
      });
    });
  });
}

inline void sm2_decrypt(const Call& call) {
  const auto fill = [&](Work& work, std::size_t i) {
    Reader in = call.request(i);
    const bool uncompressed = in.integer(1) == 4;
    const bool sound = call.multiply(work, i, call.key->d, Point::of(in));
    return uncompressed && sound && call.tenant->requests[i].size() > CIPHERTEXT_EXCESS;
  };
  call.on_gpu(MULTIPLY, fill, [=](Work& work, const auto& sound) {
    call.answer([&](std::size_t i) {
      if (!sound[i]) return false;
      const Bytes all = call.tenant->requests[i];
      const Point shared = work.point(i);
      const Buffer message = masked(all.subspan(CIPHERTEXT_EXCESS), shared);
      const Bytes32 check = sm3(shared.x, message, shared.y);
      return CRYPTO_memcmp(check.data(), &all[65], check.size()) == 0 && call.add(message);
    });
  });
}
