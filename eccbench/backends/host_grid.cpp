// Runs a CUDA grid on the CPU. Blocks are spread over system threads; a block's threads are fibers
// that take turns, each running until it reaches a barrier or returns.
#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <memory>
#include <thread>
#include <vector>

#include "eccbench/backends/host_cuda.hpp"

thread_local HostIndex threadIdx, blockIdx, blockDim, gridDim;

namespace {

using Kernel = void (*)(const std::uint64_t* arguments);
constexpr std::size_t STACK_BYTES = 256 << 10;

// swapcontext makes a system call at every switch, so it only starts a fiber. Later switches use
// _longjmp, which is why this file is built without _FORTIFY_SOURCE.
struct Fiber {
  std::unique_ptr<char[]> stack{new char[STACK_BYTES]};
  jmp_buf paused;
  bool started = false, returned = false;
};

struct Worker {
  Kernel kernel;
  const std::uint64_t* arguments;
  std::vector<Fiber> fibers;
  jmp_buf scheduler;
};
thread_local Worker* worker;

// A fiber serves the same thread of one block after another.
void fiber_main() {
  for (;;) {
    worker->kernel(worker->arguments);
    worker->fibers[threadIdx.x].returned = true;
    __syncthreads();
  }
}

__attribute__((noinline)) void resume(Fiber& fiber) {
  if (_setjmp(worker->scheduler)) return;
  if (fiber.started) _longjmp(fiber.paused, 1);
  fiber.started = true;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = fiber.stack.get();
  context.uc_stack.ss_size = STACK_BYTES;
  makecontext(&context, fiber_main, 0);
  setcontext(&context);
}

void run_block() {
  for (Fiber& fiber : worker->fibers) fiber.returned = false;
  for (bool waiting = true; waiting;) {
    waiting = false;
    for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) {
      Fiber& fiber = worker->fibers[threadIdx.x];
      if (!fiber.returned) resume(fiber);
      waiting |= !fiber.returned;
    }
  }
}

}  // namespace

void __syncthreads() {
  if (!_setjmp(worker->fibers[threadIdx.x].paused)) _longjmp(worker->scheduler, 1);
}

extern "C" void launch_grid(Kernel kernel, unsigned blocks, unsigned threads, unsigned cores,
                            const std::uint64_t* arguments) {
  std::vector<std::thread> pool;
  for (unsigned first = 0; first < std::min(cores, blocks); first++) {
    pool.emplace_back([=] {
      Worker own{kernel, arguments, std::vector<Fiber>(threads), {}};
      worker = &own;
      gridDim.x = blocks;
      blockDim.x = threads;
      for (blockIdx.x = first; blockIdx.x < blocks; blockIdx.x += cores) run_block();
    });
  }
  for (std::thread& thread : pool) thread.join();
}
