// The state of a warp, and how an operand is read from it or written to it.
#pragma once
#include "program.hpp"

template <class T>
struct alignas(64) PerLane : std::array<T, LANES> {};
using Lanes = PerLane<u32>;
constexpr u32 ALL_LANES = ~0u;

template <class Function>
[[gnu::always_inline]] inline auto each(Function of_lane) {
  PerLane<decltype(of_lane(0))> values;
  for (int lane = 0; lane < LANES; lane++) values[lane] = of_lane(lane);
  return values;
}

inline u32 mask_of(const Lanes& flags) {
  u32 mask = 0;
  for (int lane = 0; lane < LANES; lane++) mask |= flags[lane] << lane;
  return mask;
}

// Bytes that read as zero and ignore writes outside their range, so no kernel can do harm.
struct Bytes {
  unsigned char* data = nullptr;
  u64 size = 0;

  bool holds(u64 at, u64 count) const { return at <= size && count <= size - at; }
  template <class T = u32>
  T read(u64 at) const {
    T value = 0;
    if (holds(at, sizeof value)) std::memcpy(&value, data + at, sizeof value);
    return value;
  }
  template <class T>
  void write(u64 at, T value) const {
    if (holds(at, sizeof value)) std::memcpy(data + at, &value, sizeof value);
  }
};

constexpr int CONSTANT_BANKS = 8;
// What all warps of a launch share. simulator/core.py has the addresses of the three windows.
struct Launch {
  Bytes constants[CONSTANT_BANKS], global;
  u64 global_base, shared_base, local_base, shared_bytes, stack_bytes;
};

struct Block {
  u32 index = 0;
  std::vector<unsigned char> shared;
  // The votes of BAR.RED, for even and odd rounds of the barrier.
  bool vote[2] = {};
  u32 barriers_reached = 0;
};

// Lanes that are at one instruction. They may wait there for others of their warp.
struct Path {
  u32 lanes;
  size_t at;
  bool waiting = false;
};

struct Warp {
  const Launch* launch;
  Block* block;
  u32 first_thread;
  Lanes registers[REGISTERS] = {}, predicates[PREDICATES] = {};
  // A word of the stack for each lane, as the hardware interleaves them.
  std::vector<Lanes> stack;
  Path path{ALL_LANES, 0};
  std::vector<Path> other_paths;
  u32 alive = ALL_LANES, convergence[16] = {}, barriers_passed = 0;
  // The lanes that run the present instruction.
  u32 active = ALL_LANES;
  bool gave_nan = false;

  Warp(const Launch& launch, Block& block, u32 first_thread)
      : launch(&launch), block(&block), first_thread(first_thread), stack(launch.stack_bytes / 4) {
    predicates[PT].fill(1);
  }

  [[gnu::always_inline]] Lanes flag(const Operand& o) const {
    const u32 inverted = o.inverted;
    return each([&](int l) { return predicates[o.index][l] ^ inverted; });
  }

  // One register of the operand, before any negation.
  [[gnu::always_inline]] Lanes word(const Operand& o, int part = 0) const {
    if (o.kind == Operand::REGISTER) return registers[o.index == RZ ? RZ : o.index + part];
    const u64 at = o.value + 4 * part + registers[o.uniform][0];
    const u32 value = o.kind == Operand::CONSTANT
                          ? launch->constants[o.bank % CONSTANT_BANKS].read(at)
                          : u32(o.value >> 32 * (part > 0));
    return each([&](int) { return value; });
  }

  PerLane<u64> pair(const Operand& o) const {
    const Lanes low = word(o), high = word(o, 1);
    return each([&](int l) { return u64(high[l]) << 32 | low[l]; });
  }

  // The bits that an addition takes. For a minus sign it must also add one.
  [[gnu::always_inline]] Lanes addend(const Operand& o) const {
    const Lanes value = word(o);
    const u32 flipped = o.minus || o.inverted ? ~0u : 0;
    return each([&](int l) { return value[l] ^ flipped; });
  }

  [[gnu::always_inline]] void assign(Lanes& to, const Lanes& from) const {
    if (active == ALL_LANES) return void(to = from);
    to = each([&](int l) { return active >> l & 1 ? from[l] : to[l]; });
  }
  [[gnu::always_inline]] void set(const Operand& o, const Lanes& value, int part = 0) {
    if (o.kind == Operand::PREDICATE && o.index != PT) assign(predicates[o.index], value);
    if (o.kind == Operand::REGISTER && o.index != RZ) assign(registers[o.index + part], value);
  }
  void set(const Operand& o, const PerLane<u64>& value) {
    set(o, each([&](int l) { return u32(value[l]); }));
    if (o.registers > 1) set(o, each([&](int l) { return u32(value[l] >> 32); }), 1);
  }
};
