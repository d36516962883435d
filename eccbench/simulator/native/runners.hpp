// The two ways in which a simulated warp finds its next instruction.
#pragma once
#include <bitset>
#include <ranges>

#include "emulator.hpp"

// Runs a kernel on its real inputs, so every branch and address is the GPU's.
struct Emulated {
  const std::vector<Instruction>& code;

  void start(Warp&, int) {}

  void step(Warp& w, int, Access& access) {
    const Instruction& in = code[w.path.at];
    emulator::apply_guard(w, in);
    if (w.active && in.space != Space::NONE) access = accesses::locate(w, in);
    if (w.active && !in.controls()) emulator::compute(w, in, access);
    if (w.active && in.op == Op::BAR) vote(w, in);
    emulator::advance(w, in, code);
  }

  // BAR.RED.OR. A vote is cleared one barrier before it is used again.
  static void vote(Warp& w, const Instruction& in) {
    Block& block = *w.block;
    if (block.barriers_reached == w.barriers_passed)
      block.vote[block.barriers_reached++ & 1] = false;
    block.vote[w.barriers_passed++ & 1] |= (mask_of(w.flag(in.predicates_in[0])) & w.active) != 0;
  }
};

// Follows a given way into a loop and around it, for a kernel whose inputs are not known.
//
// It computes the addresses, with zero for every parameter and random data in global memory. The
// path passes only once through a loop that fills an array, so shared and local memory wrap around
// after a few words. A guard holds unless it follows from thread numbers alone.
struct AlongPath {
  static constexpr u64 WRAP_BYTES = 512;
  struct Progress {
    size_t steps = 0, trips = 0;
    // Whether each depends on the kernel's inputs.
    bool registers[REGISTERS] = {}, predicates[PREDICATES] = {};
  };

  const std::vector<Instruction>& code;
  std::vector<int> entry, loop;
  size_t trips;
  std::vector<Progress> warps = {};
  // Whether an instruction's result reaches an address or a guard. The others are not computed.
  std::vector<bool> matters = find_what_matters();

  std::vector<bool> find_what_matters() const {
    std::vector<bool> found(code.size());
    constexpr int MEMORY = REGISTERS + PREDICATES;
    std::bitset<MEMORY + 1> needed, before;
    const auto mark = [&](const Operand& o, bool value) {
      if (o.kind == Operand::PREDICATE) return void(needed[REGISTERS + o.index] = value);
      for (int part = 0; part < o.registers; part++) needed[o.index + part] = value;
      needed[o.uniform] = value;
    };
    const auto backward = [&](const std::vector<int>& path) {
      for (const int at : path | std::views::reverse) {
        const Instruction& in = code[at];
        needed[RZ] = needed[REGISTERS + PT] = false;
        bool used = needed[REGISTERS + in.predicates_out[0].index] ||
                    needed[REGISTERS + in.predicates_out[1].index];
        for (int part = 0; part < in.result.registers; part++)
          used |= needed[in.result.index + part];
        used |= in.op == Op::ST && needed[MEMORY];
        if (used && in.op == Op::LD && in.space != Space::CONSTANT) needed[MEMORY] = true;
        if (in.guard.index == PT) mark(in.result, false), mark(in.predicates_out[0], false);
        if (used) found[at] = true;
        for (const Operand& o : in.sources) used ? mark(o, true) : void();
        for (const Operand& o : in.predicates_in) used ? mark(o, true) : void();
        if (in.space != Space::NONE) mark(in.sources[0], true);
        if (!in.controls()) mark(in.guard, true);
      }
    };
    do before = needed, backward(loop), needed |= before;
    while (needed != before);
    backward(entry);
    return found;
  }

  void start(Warp& w, int number) {
    warps.resize(std::max<size_t>(warps.size(), number + 1));
    warps[number] = {};
    Access access;
    for (const int at : entry) run(w, warps[number], at, access);
    w.path.at = loop[0];
  }

  void step(Warp& w, int number, Access& access) {
    Progress& progress = warps[number];
    run(w, progress, w.path.at, access);
    if (++progress.steps == loop.size()) progress.steps = 0, progress.trips++;
    w.path.at = loop[progress.steps];
    if (progress.trips == trips) w.path.lanes = 0;
  }

  static bool from_inputs(const Progress& progress, const Operand& o) {
    if (o.kind == Operand::PREDICATE) return progress.predicates[o.index];
    return progress.registers[o.index] || o.kind == Operand::CONSTANT || o.kind == Operand::ADDRESS;
  }

  void run(Warp& w, Progress& progress, size_t at, Access& access) const {
    const Instruction& in = code[at];
    emulator::apply_guard(w, in);
    bool unknown = from_inputs(progress, in.guard);
    if (unknown) w.active = ALL_LANES;
    if (!w.active || in.controls()) return;
    if (in.space != Space::NONE) access = accesses::locate(w, in);
    if (!matters[at]) return;
    const u64 kept = access.space == Space::CONSTANT ? ~u64(0)
                     : access.space == Space::GLOBAL ? w.launch->global.size - 1
                                                     : WRAP_BYTES - 1;
    emulator::compute(w, in, {access.space, each([&](int l) { return access.address[l] & kept; })});
    for (const Operand& o : in.sources) unknown |= from_inputs(progress, o);
    for (const Operand& o : in.predicates_in) unknown |= from_inputs(progress, o);
    if (in.result.index != RZ)
      std::fill_n(progress.registers + in.result.index, in.result.registers, unknown);
    for (const Operand& o : in.predicates_out)
      progress.predicates[o.index] = unknown && o.index != PT;
  }
};
