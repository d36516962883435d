// Runs a CUDA grid on the CPU. Blocks are spread over system threads; a block's threads are fibers
// that take turns, each running until it must wait for others or returns. One round of turns takes
// every lane of a warp to the same point, so a warp's barrier is just the end of a turn.
#include <ucontext.h>

#include <algorithm>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "eccbench/backends/host_cuda.hpp"

thread_local HostIndex threadIdx, blockIdx, blockDim, gridDim;

namespace {

using Kernel = void (*)(const std::uint64_t* arguments);
constexpr std::size_t STACK_BYTES = 256 << 10;

// swapcontext makes a system call at every switch, so it only starts a fiber. Later switches use
// the compiler's own jumps, which go through no library.
using Place = void* [5];
__attribute__((noinline)) void jump(Place place) { __builtin_longjmp(place, 1); }

struct Fiber {
  std::unique_ptr<char[]> stack{new char[STACK_BYTES]};
  Place paused;
  bool started = false;
  enum { RUNNING, AT_BARRIER, RETURNED } state = RUNNING;
  unsigned exchanges = 0;
};

struct Worker {
  Kernel kernel;
  const std::uint64_t* arguments;
  std::vector<Fiber> fibers;
  // Two sets in turn: a lane may write its next value while others still read the last.
  std::vector<std::uint32_t> exchanged[2];
  bool votes = false, verdict = false;
  Place scheduler = {};
};
thread_local Worker* worker;

__attribute__((noinline)) void end_turn() {
  if (!__builtin_setjmp(worker->fibers[threadIdx.x].paused)) jump(worker->scheduler);
}

// A fiber serves the same thread of one block after another.
void fiber_main() {
  for (;;) {
    worker->kernel(worker->arguments);
    worker->fibers[threadIdx.x].state = Fiber::RETURNED;
    end_turn();
  }
}

__attribute__((noinline)) void resume(Fiber& fiber) {
  if (__builtin_setjmp(worker->scheduler)) return;
  if (fiber.started) jump(fiber.paused);
  fiber.started = true;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = fiber.stack.get();
  context.uc_stack.ss_size = STACK_BYTES;
  makecontext(&context, fiber_main, 0);
  setcontext(&context);
}

// Gives a turn to every fiber in this state. Returns whether there was one.
bool run_all(decltype(Fiber::state) state) {
  bool any = false;
  for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) {
    Fiber& fiber = worker->fibers[threadIdx.x];
    if (fiber.state != state) continue;
    fiber.state = Fiber::RUNNING;
    resume(fiber);
    any = true;
  }
  return any;
}

void run_block() {
  for (Fiber& fiber : worker->fibers) fiber.state = Fiber::RUNNING, fiber.exchanges = 0;
  do {
    while (run_all(Fiber::RUNNING)) continue;
    worker->verdict = std::exchange(worker->votes, false);
  } while (run_all(Fiber::AT_BARRIER));
}

}  // namespace

bool host_block_barrier(bool vote) {
  worker->votes |= vote;
  worker->fibers[threadIdx.x].state = Fiber::AT_BARRIER;
  end_turn();
  return worker->verdict;
}

const std::uint32_t* host_warp_exchange(std::uint32_t value) {
  std::uint32_t* values = worker->exchanged[worker->fibers[threadIdx.x].exchanges++ % 2].data();
  values[threadIdx.x] = value;
  end_turn();
  return values + threadIdx.x / 32 * 32;
}

std::uint32_t host_shuffle(std::uint32_t value, unsigned lane) {
  const std::uint32_t* values = host_warp_exchange(value);
  std::uint32_t chosen = 0;
  for (unsigned i = 0; i < 32; i++) chosen |= values[i] & -std::uint32_t{i == lane};
  return chosen;
}

extern "C" void launch_grid(Kernel kernel, unsigned blocks, unsigned threads, unsigned cores,
                            const std::uint64_t* arguments) {
  std::vector<std::thread> pool;
  for (unsigned first = 0; first < std::min(cores, blocks); first++) {
    pool.emplace_back([=] {
      const std::vector<std::uint32_t> values(threads);
      Worker own{kernel, arguments, std::vector<Fiber>(threads), {values, values}};
      worker = &own;
      gridDim.x = blocks;
      blockDim.x = threads;
      for (blockIdx.x = first; blockIdx.x < blocks; blockIdx.x += cores) run_block();
    });
  }
  for (std::thread& thread : pool) thread.join();
}
