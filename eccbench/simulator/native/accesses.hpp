// What loads and stores do to memory.
#pragma once
#include "warp.hpp"

// The addresses of one instruction, within their space.
struct Access {
  Space space = Space::NONE;
  PerLane<u64> address;
};

namespace accesses {

constexpr u64 WINDOW_BYTES = 1 << 24;

inline Access locate(const Warp& w, const Instruction& in) {
  const Operand& o = in.sources[0];
  const bool wide = in.space == Space::GLOBAL || in.space == Space::GENERIC;
  const Lanes *low = &w.registers[o.index], *uniform = &w.registers[o.uniform];
  const u64 high = o.registers > 1 || (wide && o.uniform == RZ) ? ~0u : 0,
            used = wide ? ~u64(0) : WINDOW_BYTES - 1;
  u64 offset = o.value + (u64(uniform[wide][0]) << 32 | uniform[0][0]);
  const auto address = [&](int l) {
    return (((low[1][l] & high) << 32 | low[0][l]) * o.scale + offset) & used;
  };
  Space space = in.space;
  if (wide) {
    const u64 first = address(std::countr_zero(w.active));
    const u64 shared = w.launch->shared_base, local = w.launch->local_base;
    space = first - shared < WINDOW_BYTES  ? Space::SHARED
            : first - local < WINDOW_BYTES ? Space::LOCAL
                                           : Space::GLOBAL;
    offset -= space == Space::SHARED  ? shared
              : space == Space::LOCAL ? local
                                      : w.launch->global_base;
  }
  return {space, each(address)};
}

// Gives the memory that holds a lane's address, and turns the address into an offset in it.
inline Bytes memory_of(Warp& w, const Instruction& in, Space space, int lane, u64& at) {
  if (space == Space::GLOBAL) return w.launch->global;
  if (space == Space::SHARED) return {w.block->shared.data(), w.block->shared.size()};
  if (space == Space::CONSTANT) return w.launch->constants[in.sources[0].bank % CONSTANT_BANKS];
  at = (at / 4 * LANES + lane) * 4 + at % 4;
  return {reinterpret_cast<unsigned char*>(w.stack.data()), w.stack.size() * sizeof(Lanes)};
}

inline void execute(Warp& w, const Instruction& in, const Access& access) {
  const u64 first = access.address[0];
  const bool whole_words = access.space == Space::LOCAL && in.bytes >= 4 &&
                           first / 4 + 4 <= w.stack.size() &&
                           std::ranges::count(access.address, first) == LANES;
  for (int part = 0; part < in.result.registers; part++) {
    Lanes value = w.word(in.sources[1], part);
    if (whole_words && in.op == Op::ST) w.assign(w.stack[first / 4 + part], value);
    if (whole_words && in.op == Op::LD) value = w.stack[first / 4 + part];
    for (u32 rest = whole_words ? 0 : w.active; rest; rest &= rest - 1) {
      const int l = std::countr_zero(rest);
      u64 at = access.address[l] + 4 * part;
      const Bytes memory = memory_of(w, in, access.space, l, at);
      const u32 given = value[l];
      value[l] = in.bytes >= 4   ? memory.read(at)
                 : in.bytes == 2 ? memory.read<uint16_t>(at)
                                 : memory.read<uint8_t>(at);
      if (in.has(Mod::S8) || in.has(Mod::S16))
        value[l] = in.bytes == 1 ? int8_t(value[l]) : int16_t(value[l]);
      if (in.op == Op::ATOM) memory.write(at, value[l] + given);
      if (in.op != Op::ST) continue;
      in.bytes >= 4   ? memory.write(at, given)
      : in.bytes == 2 ? memory.write(at, uint16_t(given))
                      : memory.write(at, uint8_t(given));
    }
    w.set(in.result, value, part);
  }
}

// Eight lanes give the addresses of a matrix's rows, and each lane holds two of its halves.
inline void move_matrices(Warp& w, const Instruction& in, const Access& access) {
  const Bytes memory{w.block->shared.data(), w.block->shared.size()};
  for (int part = 0; part < in.result.registers; part++) {
    const Lanes given = w.word(in.sources[1], part);
    Lanes loaded{};
    for (int half = 0; half < 2 * LANES; half++) {
      const int row = in.transposed ? half % 8 : half / 8,
                column = in.transposed ? half / 8 : half % 8;
      const u64 at = access.address[8 * part + row] + 2 * column;
      if (in.op == Op::ST) memory.write(at, uint16_t(given[half / 2] >> half % 2 * 16));
      loaded[half / 2] |= u32(memory.read<uint16_t>(at)) << half % 2 * 16;
    }
    w.set(in.result, loaded, part);
  }
}

}  // namespace accesses
