// Launches one block of a host library's kernel, with its secrets marked undefined for valgrind.
//
//   taint LIBRARY KERNEL THREADS ITEM...
//
// An item is a kind and a name. The kernel's arguments are `scalar NUMBER`, `public FILE` and
// `secret FILE`, in their order, and `symbol FILE` fills the constant of that name. Files are
// mapped, so the outputs end up in theirs.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <valgrind/memcheck.h>

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

void* required(void* found) { return found ? found : throw std::runtime_error(dlerror()); }

}  // namespace

int main(int count, char** words) {
  void* library = required(dlopen(words[1], RTLD_NOW));
  std::vector<std::uint64_t> arguments;
  for (int i = 4; i + 1 < count; i += 2) {
    const std::string kind = words[i];
    const char* name = words[i + 1];
    if (kind == "scalar") {
      arguments.push_back(std::stoull(name));
      continue;
    }
    const std::size_t size = std::filesystem::file_size(name);
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, open(name, O_RDWR), 0);
    if (kind == "secret") VALGRIND_MAKE_MEM_UNDEFINED(memory, size);
    if (kind == "symbol") {
      std::memcpy(required(dlsym(library, std::filesystem::path(name).filename().c_str())), memory,
                  size);
    } else {
      arguments.push_back(reinterpret_cast<std::uint64_t>(memory));
    }
  }
  using Launch = void (*)(void*, unsigned, unsigned, unsigned, const std::uint64_t*);
  const auto launch = reinterpret_cast<Launch>(required(dlsym(library, "launch_grid")));
  launch(required(dlsym(library, words[2])), 1, std::stoul(words[3]), 1, arguments.data());
}
