// Runs one instruction of a warp, and finds the next, also where the lanes go different ways.
#pragma once
#include "accesses.hpp"
#include "collectives.hpp"

namespace emulator {

inline Lanes special_register(const Warp& w, Special name) {
  const u32 first = name == Special::THREAD ? w.first_thread : 0;
  if (name == Special::THREAD || name == Special::LANE)
    return each([&](int l) { return first + l; });
  if (name == Special::LOWER_LANES) return each([&](int l) { return (1u << l) - 1; });
  const u32 value = name == Special::BLOCK           ? w.block->index
                    : name == Special::SHARED_WINDOW ? w.launch->shared_base >> 32
                                                     : 0;
  return each([&](int) { return value; });
}

// Sets `w.active` to the lanes whose guard holds.
inline void apply_guard(Warp& w, const Instruction& in) {
  w.active = w.path.lanes;
  if (in.guard.index != PT || in.guard.inverted) w.active &= mask_of(w.flag(in.guard));
}

// Any instruction but a branch. An unknown opcode gives a hash of its sources, as a stand-in for
// data.
inline void compute(Warp& w, const Instruction& in, const Access& access) {
  const u32 lanes = w.active;
  if (in.uniform) w.active = ALL_LANES;
  switch (in.op) {
    case Op::NOP:
    case Op::DEPBAR:
      break;
    case Op::IADD3:
      integers::add(w, in);
      break;
    case Op::IMAD:
      integers::multiply_add(w, in);
      break;
    case Op::LEA:
      integers::shift_and_add(w, in);
      break;
    case Op::SHF:
      integers::funnel_shift(w, in);
      break;
    case Op::PLOP3:
    case Op::P2R:
    case Op::R2P:
      integers::on_predicates(w, in);
      break;
    case Op::SHFL:
      collectives::shuffle(w, in);
      break;
    case Op::VOTE:
    case Op::REDUX:
      collectives::combine(w, in, lanes);
      break;
    case Op::IMMA:
    case Op::HMMA:
    case Op::DMMA:
      collectives::matrix_product(w, in);
      break;
    case Op::LD:
    case Op::ST:
    case Op::ATOM:
      in.matrices ? accesses::move_matrices(w, in, access) : accesses::execute(w, in, access);
      break;
    case Op::S2R:
      w.set(in.result, special_register(w, in.special));
      break;
    case Op::B2R:
      w.set(in.predicates_out[0],
            each([&](int) { return u32(w.block->vote[~w.barriers_passed & 1]); }));
      break;
    case Op::MOV:
      for (int part = 0; part < in.result.registers; part++) {
        const Lanes value = w.word(in.sources[0], part);
        w.set(in.result,
              in.uniform ? each([&](int) { return value[std::countr_zero(lanes)]; }) : value, part);
      }
      break;
    case Op::UNKNOWN: {
      const Lanes a = w.word(in.sources[0]), b = w.word(in.sources[1]);
      w.set(in.result, each([&](int l) { return std::rotl((a[l] ^ b[l]) * 0x9e3779b1u + 1, 15); }));
      break;
    }
    default:
      in.op >= Op::FADD ? reals::execute(w, in) : integers::lane_by_lane(w, in);
  }
  w.active = lanes;
}

// Runs another path of the warp, once the present one has ended or waits.
inline void switch_path(Warp& w, const std::vector<Instruction>& code) {
  auto& paths = w.other_paths;
  if (w.path.lanes) paths.push_back(w.path);
  const auto complete = [&](const Path& path) {
    const Instruction& in = code[path.at];
    u32 awaited =
        w.alive & (in.op == Op::BSYNC ? w.convergence[in.sources[0].value & 15] : ALL_LANES);
    for (const Path& other : paths)
      awaited &= ~(other.waiting && other.at == path.at ? other.lanes : 0);
    return !awaited;
  };
  auto next =
      std::ranges::find_if(paths, [&](const Path& path) { return path.waiting && complete(path); });
  if (next == paths.end()) next = std::ranges::find(paths, false, &Path::waiting);
  // Lanes that wait for each other at different places go on one path at a time.
  if (next == paths.end()) next = paths.begin();
  if (next == paths.end()) return;
  const Path chosen = *next;
  w.path = {0, chosen.at + chosen.waiting};
  std::erase_if(paths, [&](const Path& path) {
    const bool joins = path.at == chosen.at && path.waiting == chosen.waiting;
    w.path.lanes |= joins ? path.lanes : 0;
    return joins;
  });
}

// Moves the warp past any instruction that it has just run.
inline void advance(Warp& w, const Instruction& in, const std::vector<Instruction>& code) {
  Path& path = w.path;
  if (!in.controls()) return void(path.at++);
  u32 taking = w.active;
  for (int i = 0; i < in.predicate_count && in.op != Op::BAR; i++)
    taking &= mask_of(w.flag(in.predicates_in[i]));
  if ((in.has(Mod::DIV) && path.lanes == w.alive) || (in.has(Mod::CONV) && path.lanes != w.alive))
    taking = 0;
  u32& convergence = w.convergence[in.sources[0].value & 15];
  if (in.op == Op::BSSY) convergence = taking;
  if (in.op == Op::BREAK) convergence &= ~taking;
  if (in.op == Op::EXIT) w.alive &= ~taking, path.lanes &= ~taking;
  if ((in.op == Op::BSYNC || in.op == Op::WARPSYNC) && taking && !w.other_paths.empty()) {
    path.waiting = true;
    return switch_path(w, code);
  }
  path.at++;
  if (in.op <= Op::RET && taking) {
    const bool indirect = in.op != Op::BRA && in.sources[0].kind == Operand::REGISTER;
    if (taking != path.lanes) w.other_paths.push_back({path.lanes & ~taking, path.at});
    const u32 offset = indirect ? w.word(in.sources[0])[std::countr_zero(taking)] : 0;
    path = {taking, in.target() + offset / INSTRUCTION_BYTES};
  }
  if (!path.lanes) switch_path(w, code);
}

}  // namespace emulator
