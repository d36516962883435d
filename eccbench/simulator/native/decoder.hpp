// Finds what an instruction does, which operands it writes, and how many registers each fills.
#pragma once
#include <map>

#include "program.hpp"

namespace decoder {

// Gives -1 for a name that is not in the list.
inline int position(std::initializer_list<const char*> list, const std::string& name) {
  const auto found = std::find(list.begin(), list.end(), name);
  return found == list.end() ? -1 : found - list.begin();
}

inline Op find_op(const std::string& name) {
  static const std::map<std::string, Op> TWINS = {
      {"IADD", Op::IADD3},       {"VIADD", Op::IADD3},  {"R2UR", Op::MOV},
      {"CS2R", Op::MOV},         {"VIMNMX", Op::IMNMX}, {"S2UR", Op::S2R},
      {"VOTEU", Op::VOTE},       {"DADD", Op::FADD},    {"DMUL", Op::FMUL},
      {"DFMA", Op::FFMA},        {"DSETP", Op::FSETP},  {"I2FP", Op::I2F},
      {"LDG", Op::LD},           {"LDS", Op::LD},       {"LDL", Op::LD},
      {"LDC", Op::LD},           {"LDCU", Op::LD},      {"STG", Op::ST},
      {"STS", Op::ST},           {"STL", Op::ST},       {"LDSM", Op::LD},
      {"STSM", Op::ST},          {"ATOMS", Op::ATOM},   {"YIELD", Op::NOP},
      {"CCTL", Op::NOP},         {"MEMBAR", Op::NOP},   {"ERRBAR", Op::NOP},
      {"ENDCOLLECTIVE", Op::NOP}};
  if (const auto twin = TWINS.find(name); twin != TWINS.end()) return twin->second;
  const int index = position({OPCODES(QUOTED)}, name);
  return index < 0 ? Op::UNKNOWN : Op(index);
}

inline Space find_space(const std::string& name) {
  if (position({"LDC", "LDCU"}, name) >= 0) return Space::CONSTANT;
  if (position({"LDL", "STL"}, name) >= 0) return Space::LOCAL;
  if (position({"LDS", "STS", "LDSM", "STSM", "ATOMS"}, name) >= 0) return Space::SHARED;
  if (position({"LDG", "STG", "ATOMG", "RED", "REDG"}, name) >= 0) return Space::GLOBAL;
  return position({"LD", "ST", "ATOM"}, name) >= 0 ? Space::GENERIC : Space::NONE;
}

inline void add_modifier(Instruction& in, const std::string& name) {
  const bool comparison = in.op == Op::ISETP || in.op == Op::FSETP;
  static const std::map<std::string, std::vector<const char*>> OUTCOMES = {
      {"LE", {"LT", "EQ"}}, {"GE", {"GT", "EQ"}}, {"NE", {"LT", "GT"}}};
  // A comparison is stored as the outcomes for which it holds. NaN is not told apart.
  if (comparison && name.size() == 3 && name[2] == 'U') return add_modifier(in, name.substr(0, 2));
  if (const auto found = OUTCOMES.find(name); found != OUTCOMES.end()) {
    for (const char* outcome : found->second) add_modifier(in, outcome);
  }
  if (const int index = position({MODIFIERS(QUOTED)}, name); index >= 0)
    in.modifiers |= 1ul << index;
  if (name == "64" || name == "128") in.bytes = std::stoi(name) / 8;
  if (position({"U8", "S8", "U16", "S16"}, name) >= 0) in.bytes = std::stoi(name.substr(1)) / 8;
  if (name == "M88" || name == "MT88") in.matrices = true, in.transposed = name == "MT88";
  if (in.matrices && (name == "2" || name == "4")) in.bytes = 4 * std::stoi(name);
  if (position({"16832", "16816", "1688"}, name) >= 0) in.depth = std::stoi(name.substr(3));
  if (name.size() == 2 && name[0] == 'B') in.byte = name[1] & 3;
  if (name == "8816") in.rows = 8, in.depth = 16;
}

inline void set_widths(Instruction& in, const std::string& opcode) {
  auto &a = in.sources[0], &b = in.sources[1], &c = in.sources[2];
  const bool long_integer = in.has(Mod::U64) || in.has(Mod::S64);
  if (in.doubles) in.result.registers = a.registers = b.registers = c.registers = 2;
  if (in.wide()) in.result.registers = 1 + in.has(Mod::WIDE), c.registers = 2;
  if (opcode == "CS2R") in.result.registers = 2;
  if (in.op == Op::I2F) in.result.registers += in.has(Mod::F64), a.registers += long_integer;
  if (in.op == Op::F2I) in.result.registers += long_integer, a.registers += in.has(Mod::F64);
  if (in.op == Op::F2F && in.has(Mod::F64))
    (opcode.starts_with("F2F.F64") ? in.result : a).registers++;
  if (in.space != Space::NONE) in.result.registers = b.registers = std::max(in.bytes / 4, 1);
  if (in.op == Op::DMMA) in.result.registers = c.registers = 4;
  if (in.op == Op::IMMA || in.op == Op::HMMA) {
    const int bytes = in.op == Op::IMMA ? 1 : opcode.find("TF32") != opcode.npos ? 4 : 2;
    a.registers = std::clamp(in.rows * in.depth * bytes / (4 * LANES), 1, 4);
    b.registers = std::clamp(8 * in.depth * bytes / (4 * LANES), 1, 4);
    in.result.registers = c.registers = in.rows / (in.op == Op::IMMA || in.has(Mod::F32) ? 4 : 8);
  }
}

// `line` has the bits of the control code, the guard, the opcode and the operands, between spaces.
inline Instruction decode(const std::string& line) {
  const auto words = split(line, ' '), parts = split(words[2], '.');
  Instruction in;
  const int control = std::stoi(words[0]);
  in.stall = control & 15, in.yields = !(control & 16), in.waits = control >> 11 & 63;
  in.write_scoreboard = control >> 5 & 7, in.read_scoreboard = control >> 8 & 7;
  in.guard = parse_operand(words[1]);
  const std::string name = parts[0].substr(parts[0][0] == 'U');
  in.op = find_op(name), in.space = find_space(name), in.doubles = name[0] == 'D';
  in.uniform = parts[0][0] == 'U' || name.ends_with("UR") || name.ends_with("U");
  in.uniform = (in.uniform && in.op != Op::MUFU) || in.op == Op::REDUX;
  for (size_t i = 1; i < parts.size(); i++) add_modifier(in, parts[i]);
  for (size_t i = 2; i < std::min<size_t>(parts.size(), 4); i++) in.signs[i - 2] = parts[i] == "S8";

  // The results come first: a register unless the opcode has none, and at most two predicates.
  bool awaits_register = !(in.controls() || name.ends_with("SETP") || in.op == Op::R2P);
  in.sources.fill(parse_operand("RZ")), in.predicates_in.fill(parse_operand("!PT"));
  in.predicates_out.fill(parse_operand("PT"));
  const auto append = [](auto& list, int& count, const Operand& o) {
    if (count < std::ssize(list)) list[count++] = o;
  };
  int results = 0;
  for (size_t i = 3; i < words.size(); i++) {
    const std::string& text = words[i];
    const Operand o = parse_operand(text);
    const bool last = i + 1 == words.size() && in.op != Op::B2R;
    const bool leading = !in.source_count && !in.controls() && !last && results < 2;
    if (o.kind == Operand::PREDICATE) {
      leading ? append(in.predicates_out, results, o)
              : append(in.predicates_in, in.predicate_count, o);
    } else if (o.kind == Operand::REGISTER && awaits_register && !in.source_count) {
      in.result = o, awaits_register = false;
    } else if (text != "PR" && text != "UPR") {
      append(in.sources, in.source_count, o);
    }
    const int special =
        position({"SR_TID.X", "SR_LANEID", "SR_LTMASK", "SR_CTAID.X", "SR_SWINHI"}, text);
    if (special >= 0) in.special = Special(special);
    if (const size_t at = text.find(".B"); in.op == Op::R2P && at != text.npos)
      in.byte = text[at + 2] & 3;
  }
  set_widths(in, words[2]);
  if (in.op == Op::DEPBAR) in.waits |= 1 << u64(in.sources[0].value) % 6;
  if (in.op == Op::MUFU && parts.back() != "RCP") in.op = Op::UNKNOWN;
  return in;
}

}  // namespace decoder
