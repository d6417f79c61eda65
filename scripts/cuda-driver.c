// Stands in for an H100's driver, so that CubeCL compiles its kernels with no card. It has memory, and runs nothing.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IGNORED(name) int name() { return 0; }
#define HANDLE(name) int name(void **handle) { *handle = handle; return 0; }
#define ALLOCATES(name) int name(void **memory, size_t bytes) { return !(*memory = calloc(bytes + 1, 1)); }
#define FREES(name) int name(void *memory) { free(memory); return 0; }
#define COPIES(name) int name(void *to, void *from, size_t bytes) { memcpy(to, from, bytes); return 0; }

IGNORED(cuInit) IGNORED(cuCtxSetCurrent) IGNORED(cuCtxGetStreamPriorityRange) IGNORED(cuDeviceGetLuid)
IGNORED(cuEventDestroy_v2) IGNORED(cuEventRecord) IGNORED(cuEventSynchronize) IGNORED(cuFuncSetAttribute)
IGNORED(cuLaunchKernel) IGNORED(cuModuleUnload) IGNORED(cuStreamDestroy_v2) IGNORED(cuStreamSynchronize)
IGNORED(cuStreamWaitEvent)
HANDLE(cuDevicePrimaryCtxRetain) HANDLE(cuEventCreate) HANDLE(cuModuleLoadData) HANDLE(cuStreamCreate)
HANDLE(cuStreamCreateWithPriority)
ALLOCATES(cuMemAlloc_v2) ALLOCATES(cuMemAllocAsync) ALLOCATES(cuMemAllocHost_v2)
FREES(cuMemFree_v2) FREES(cuMemFreeAsync) FREES(cuMemFreeHost)
COPIES(cuMemcpyDtoDAsync_v2) COPIES(cuMemcpyDtoHAsync_v2) COPIES(cuMemcpyHtoDAsync_v2)
// Padded rows hold values, which no decision of the host depends on.
IGNORED(cuMemcpy2DAsync_v2)

int cuDeviceGet(int *device) { *device = 0; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGetName(char *name) { strcpy(name, "no card"); return 0; }
int cuDeviceGetPCIBusId(char *id) { strcpy(id, "0000:00:00.0"); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes) { *bytes = (size_t)4 << 30; return 0; }
int cuDriverGetVersion(int *version) { *version = 13000; return 0; }

// The indices are those of CUdevice_attribute.
int cuDeviceGetAttribute(int *value, int attribute) {
    static const int values[256] = {[1] = 1024, 1024, 1024, 64, 2147483647, 65535, 65535,
                                    [10] = 32, [16] = 132, [75] = 9, [97] = 232448, [115] = 1};
    *value = values[attribute];
    return 0;
}

int cuModuleGetFunction(void **function, void *module, const char *name) {
    *function = module;
    return printf("compiled %s\n", name) < 0 || fflush(stdout);
}
