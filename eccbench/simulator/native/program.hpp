// A kernel's instructions, decoded from the text that the disassembler prints.
#pragma once
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

constexpr int LANES = 32, INSTRUCTION_BYTES = 16, NO_SCOREBOARD = 7;
// Uniform registers and predicates are numbered after the others. Writes to RZ and PT are lost.
constexpr int RZ = 255, FIRST_UNIFORM = 264, REGISTERS = 2 * FIRST_UNIFORM;
constexpr int PT = 7, FIRST_UNIFORM_PREDICATE = 8, PREDICATES = 16;

// The opcodes that are emulated. An opcode of the uniform datapath is its twin without the U.
// clang-format off
#define OPCODES(X) \
  X(NOP) X(MOV) X(IADD3) X(IMAD) X(LEA) X(LOP3) X(SHF) X(SEL) X(ISETP) X(PLOP3) X(PRMT) X(SGXT) \
  X(IABS) X(IMNMX) X(VIADDMNMX) X(FLO) X(BREV) X(POPC) X(IDP) X(P2R) X(R2P) X(S2R) X(VOTE) \
  X(SHFL) X(REDUX) X(IMMA) X(FADD) X(FMUL) X(FFMA) X(FMNMX) X(FSEL) X(FSETP) X(MUFU) X(I2F) \
  X(F2I) X(F2F) X(HFMA2) X(HMMA) X(DMMA) X(LD) X(ST) X(ATOM) X(BRA) X(CALL) X(RET) \
  X(EXIT) X(BSSY) X(BSYNC) X(BREAK) X(WARPSYNC) X(BAR) X(B2R) X(DEPBAR)
#define MODIFIERS(X) \
  X(X) X(EX) X(WIDE) X(HI) X(U32) X(U64) X(S64) X(S32) X(SX32) X(L) X(W) X(SH) X(LT) X(EQ) X(GT) \
  X(OR) X(XOR) X(ALL) X(UP) X(DOWN) X(BFLY) X(DIV) X(CONV) X(RED) X(ARV) X(RZ) X(RP) X(RM) \
  X(TRUNC) X(F64) X(F32) X(S8) X(S16) X(STRONG) X(DEFER_BLOCKING)
// clang-format on
#define ENUMERATOR(name) name,
#define QUOTED(name) #name,
enum class Op { OPCODES(ENUMERATOR) UNKNOWN };
enum class Mod { MODIFIERS(ENUMERATOR) };
// The special registers that are not zero.
enum class Special { THREAD, LANE, LOWER_LANES, BLOCK, SHARED_WINDOW, OTHER };
enum class Space { NONE, GENERIC, GLOBAL, SHARED, LOCAL, CONSTANT };

struct Operand {
  enum Kind : char { REGISTER, PREDICATE, NUMBER, CONSTANT, ADDRESS, NAME } kind = NAME;
  // An address is the sum of the two registers and the value.
  short index = RZ, uniform = RZ, bank = 0, scale = 1, registers = 1;
  bool minus = false, inverted = false, absolute = false, reuse = false;
  i64 value = 0;
  double real = 0;
};

inline int register_index(const char* name) {
  const bool uniform = *name == 'U';
  name += 1 + uniform;
  return *name == 'Z' ? RZ : int(std::min<u32>(std::atoi(name), RZ)) + uniform * FIRST_UNIFORM;
}

inline bool names(const std::string& text, char file) {
  const size_t at = text.starts_with("U");
  return text.size() > at + 1 && text[at] == file && std::strchr("ZT0123456789", text[at + 1]);
}

inline std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) c == separator ? void(parts.emplace_back()) : void(parts.back() += c);
  return parts;
}

// `text` is an operand such as -|R4|.reuse, !P0, 0x10, c[0x3][R2+0x8] or desc[UR4][R2.64+-0x4].
inline Operand parse_operand(std::string text) {
  Operand o;
  if (text.find_first_of("0123456789I") == size_t(text[0] == '-' || text[0] == '+')) {
    const bool hexadecimal = text.find("0x") != text.npos;
    o.kind = Operand::NUMBER, o.real = std::strtod(text.c_str(), nullptr);
    o.value = hexadecimal ? i64(std::strtoull(text.c_str(), nullptr, 16)) : 0;
    return o;
  }
  for (; std::strchr("-~!|", text[0]) && text.size() > 1; text.erase(0, 1)) {
    (text[0] == '-' ? o.minus : text[0] == '|' ? o.absolute : o.inverted) = true;
  }
  o.reuse = text.find(".reuse") != text.npos;
  if (const size_t open = text.rfind('['); open != text.npos) {
    o.kind = text.starts_with("c[") ? Operand::CONSTANT : Operand::ADDRESS;
    if (o.kind == Operand::CONSTANT) o.bank = std::strtol(&text[2], nullptr, 16) & 31;
    for (const auto& term : split(text.substr(open + 1), '+')) {
      if (!names(term, 'R')) o.value = std::strtoll(term.c_str(), nullptr, 16);
      if (names(term, 'R')) (term[0] == 'U' ? o.uniform : o.index) = register_index(term.c_str());
      if (term.find(".64") != term.npos) o.registers = 2;
      if (const size_t x = term.find(".X"); x != term.npos) o.scale = std::atoi(&term[x + 2]);
    }
  } else if (names(text, 'R') || text == "SRZ") {
    o.kind = Operand::REGISTER, o.index = text == "SRZ" ? RZ : register_index(text.c_str());
  } else if (names(text, 'P')) {
    const bool uniform = text[0] == 'U';
    const char digit = text[1 + uniform];
    o.kind = Operand::PREDICATE;
    o.index = digit == 'T' ? PT : (digit & 7) + uniform * FIRST_UNIFORM_PREDICATE;
  } else if (text.starts_with("B") || text.starts_with("SB")) {
    o.value = std::atoi(&text[text.find('B') + 1]) & 15;
  }
  return o;
}

struct Instruction {
  Op op = Op::UNKNOWN;
  u64 modifiers = 0;
  Space space = Space::NONE;
  // The bytes of one thread's access to memory, and the 16x8xk of a matrix product.
  int bytes = 4, rows = 16, depth = 0;
  // The byte of a register that P2R writes or R2P reads.
  int byte = 0;
  Special special = Special::OTHER;
  bool uniform = false, doubles = false;
  // LDSM and STSM move 8x8 matrices of halves. The two factors of IMMA can have signs.
  bool matrices = false, transposed = false, signs[2] = {};
  Operand guard, result;
  // Both lists of sources are padded with RZ and !PT, and the other with PT.
  std::array<Operand, 4> sources;
  std::array<Operand, 3> predicates_in;
  std::array<Operand, 2> predicates_out;
  int source_count = 0, predicate_count = 0;
  // The control code.
  int stall = 1, write_scoreboard = NO_SCOREBOARD, read_scoreboard = NO_SCOREBOARD, waits = 0;
  bool yields = false;

  bool has(Mod modifier) const { return modifiers >> int(modifier) & 1; }
  bool wide() const { return op == Op::IMAD && (has(Mod::WIDE) || has(Mod::HI)); }
  bool controls() const { return op >= Op::BRA && op <= Op::BAR; }
  size_t target() const { return sources[std::max(source_count, 1) - 1].value / INSTRUCTION_BYTES; }
};
