// Stands in for libcuda.so.1: three cards of two models, which can be described and not opened.
// An attempt to open one takes a second, and is logged to the file that OPENED names.
// DRIVER_CUDA is the driver's version, such as 12020, and OLD_CARD the third card's, such as 70.
#include <cuda.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <thread>

namespace {

// The real driver reads the variable once, too.
const std::string& visible() {
  static const std::string digits = [] {
    const char* list = getenv("CUDA_VISIBLE_DEVICES");
    std::string found;
    for (char c : std::string(list ? list : "0,1,2")) found += std::string(c != ',', c);
    return found;
  }();
  return digits;
}

int setting(const char* name, int otherwise) {
  const char* text = getenv(name);
  return text ? atoi(text) : otherwise;
}

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

CUresult init(unsigned) { return visible().empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS; }
CUresult version(int* value) { return *value = setting("DRIVER_CUDA", 13000), CUDA_SUCCESS; }
CUresult elapsed(float* value, CUevent, CUevent) { return *value = 1, CUDA_SUCCESS; }
CUresult count(int* value) { return *value = int(visible().size()), CUDA_SUCCESS; }
CUresult memory(size_t* value, CUdevice) { return *value = size_t{1} << 34, CUDA_SUCCESS; }

CUresult get(CUdevice* card, int ordinal) {
  return *card = visible().at(ordinal) - '0', CUDA_SUCCESS;
}

CUresult name(char* text, int size, CUdevice card) {
  return snprintf(text, size, card < 2 ? "NVIDIA New" : "NVIDIA Old; $(touch x)"), CUDA_SUCCESS;
}

CUresult uuid(CUuuid* value, CUdevice card) {
  strncpy(value->bytes, getenv("SERIAL"), sizeof value->bytes - 1);
  return value->bytes[sizeof value->bytes - 1] = char(card), CUDA_SUCCESS;
}

CUresult attribute(int* value, CUdevice_attribute key, CUdevice card) {
  const int architecture = card < 2 ? 90 : setting("OLD_CARD", 75);
  std::map<CUdevice_attribute, int> known = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, architecture / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, architecture % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 4},
      {CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE, card < 2 ? 1 << 25 : 0},
  };
  return *value = known[key], CUDA_SUCCESS;
}

CUresult open_card(CUcontext*, CUdevice card) {
  const double start = now();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  FILE* log = fopen(getenv("OPENED"), "a");
  fprintf(log, "%d %f %f\n", card, start, now());
  fclose(log);
  return CUDA_ERROR_DEVICE_UNAVAILABLE;
}

}  // namespace

extern "C" CUresult cuGetProcAddress_v2(const char* symbol, void** function, int wanted, cuuint64_t,
                                        CUdriverProcAddressQueryResult*) {
  static std::map<std::string, void*> functions = {
      {"cuInit", (void*)init},
      {"cuDriverGetVersion", (void*)version},
      {"cuDeviceGetCount", (void*)count},
      {"cuDeviceGet", (void*)get},
      {"cuDeviceGetName", (void*)name},
      {"cuDeviceGetUuid", (void*)uuid},
      {"cuDeviceGetAttribute", (void*)attribute},
      {"cuDeviceTotalMem", (void*)memory},
      {"cuDevicePrimaryCtxRetain", (void*)open_card},
      {"cuEventElapsedTime", (void*)elapsed},
  };
  // A driver has no function of a later CUDA.
  if (wanted > setting("DRIVER_CUDA", 13000)) return *function = nullptr, CUDA_ERROR_INVALID_VALUE;
  return *function = functions[symbol], CUDA_SUCCESS;
}
