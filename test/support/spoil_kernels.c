// An OpenCL layer that stands in for a faulty driver. In the source of each program, it overwrites
// each SPOIL with WITH, which must be as long.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

static struct _cl_icd_dispatch own;
static const struct _cl_icd_dispatch *next;

static cl_program spoil(cl_context context, cl_uint count, const char **texts, const size_t *sizes,
                        cl_int *error) {
  const char *old = getenv("SPOIL");
  char *copies[count];
  for (cl_uint i = 0; i < count; ++i) {
    copies[i] = sizes && sizes[i] ? strndup(texts[i], sizes[i]) : strdup(texts[i]);
    for (char *at = copies[i]; (at = strstr(at, old)); ++at)
      memcpy(at, getenv("WITH"), strlen(old));
  }
  return next->clCreateProgramWithSource(context, count, (const char **)copies, NULL, error);
}

cl_int clGetLayerInfo(cl_layer_info, size_t, void *value, size_t *) {
  *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint, const struct _cl_icd_dispatch *target, cl_uint *entries,
                   const struct _cl_icd_dispatch **layer) {
  next = target;
  own.clCreateProgramWithSource = spoil;
  *entries = sizeof own / sizeof(void *);
  *layer = &own;
  return CL_SUCCESS;
}
