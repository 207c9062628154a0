/* Uses libqrlab as a C program would. Its argument is "cpu", or "cuda" to use a GPU's memory and a stream too. */
#define _POSIX_C_SOURCE 200809L
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "qrlab.h"

#define EXPECT(condition)                                                                             \
  do {                                                                                                \
    if (!(condition)) {                                                                               \
      fprintf(stderr, "line %d: %s (last error: %s)\n", __LINE__, #condition, qrlab_last_error());    \
      exit(1);                                                                                        \
    }                                                                                                 \
  } while (0)
#define REFUSED(call, status, words) EXPECT((call) == (status) && strstr(qrlab_last_error(), words))

static int near(double got, double want) { return fabs(got - want) < 1e-12; }

static qrlab_view packed(void* data) { return (qrlab_view){data, 0, 0}; }

/* Two 3 x 2 matrices in rows of three. The second holds NaN, and the third column belongs to neither. */
static const double padded[2][3][3] = {{{3, 1, NAN}, {4, 2, NAN}, {0, 0, NAN}}, {{1, 1, NAN}, {NAN, 2, NAN}, {1, 3, NAN}}};
static const double sides[2][3] = {{5, 8, 7}, {1, 1, 1}}; /* the first is A (1, 2) and a residual of 7 */

static void check_factors(qrlab_plan plan, const double* q, const double* r) {
  int32_t outcome[2];
  EXPECT(qrlab_report(plan, outcome, NULL, NULL, NULL) == QRLAB_OK);
  EXPECT(outcome[0] == QRLAB_MATRIX_OK && outcome[1] == QRLAB_MATRIX_NOT_FINITE);
  EXPECT(near(r[0], 5) && near(r[1], 2.2) && r[2] == 0 && near(r[3], 0.4) && !isfinite(r[4]));
  EXPECT(near(q[0], 0.6) && near(q[1], -0.8) && near(q[2], 0.8) && near(q[3], 0.6));
}

static void check_solution(qrlab_plan plan, const double* x) {
  int32_t outcome[2];
  int64_t rank[2];
  double condition[2], residual[2];
  EXPECT(qrlab_report(plan, outcome, rank, condition, residual) == QRLAB_OK);
  EXPECT(near(x[0], 1) && near(x[1], 2) && rank[0] == 2 && condition[0] > 1 && near(residual[0], 7));
  EXPECT(outcome[1] == QRLAB_MATRIX_NOT_FINITE && isnan(x[2]));
}

static void in_host_memory(const char* device) {
  const qrlab_problem problem = {.batch = 2, .m = 3, .n = 2, .flags = QRLAB_FLOAT64 | QRLAB_POSITIVE_DIAGONAL, .device = device};
  const qrlab_view a = {(void*)padded, 9, 3};
  double q[12], r[8], x[4], tau[4], h[2][3][3];
  int64_t order[4], rank[2];
  qrlab_plan plan;

  EXPECT(qrlab_plan_qr(&problem, &plan) == QRLAB_OK);
  REFUSED(qrlab_qr(plan, a, packed(q), packed(r), NULL), QRLAB_BAD_MATRICES, "matrix 1");
  check_factors(plan, q, r);

  memcpy(h, padded, sizeof h);
  h[0][0][2] = 42;
  const qrlab_view in_place = {h, 9, 3};
  EXPECT(qrlab_factor(plan, in_place, in_place, packed(tau), NULL) == QRLAB_BAD_MATRICES);
  EXPECT(near(h[0][0][0], -5) && near(h[0][1][0], 0.5) && near(tau[0], 1.6) && h[0][0][2] == 42);

  EXPECT(qrlab_pivot(plan, a, order, rank) == QRLAB_BAD_MATRICES && order[0] == 0 && order[1] == 1 && rank[0] == 2);
  EXPECT(qrlab_destroy(plan) == QRLAB_OK);

  EXPECT(qrlab_plan_least_squares(&problem, 1, &plan) == QRLAB_OK);
  EXPECT(qrlab_least_squares(plan, a, packed((void*)sides), packed(x), NULL) == QRLAB_BAD_MATRICES);
  check_solution(plan, x);
  EXPECT(qrlab_destroy(plan) == QRLAB_OK && qrlab_release_memory() == QRLAB_OK);
}

/* Calls the CUDA driver, whose functions here all take four words or fewer. */
static void driver(const char* name, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d) {
  int (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t);
  *(void**)&function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  EXPECT(function && function(a, b, c, d) == 0);
}

static void in_device_memory(void) {
  const qrlab_problem problem = {.batch = 2, .m = 3, .n = 2, .flags = QRLAB_FLOAT64 | QRLAB_POSITIVE_DIAGONAL | QRLAB_DEVICE_MEMORY};
  struct arrays { double a[18], b[6], q[12], r[8], x[4]; } host = {0}, *gpu;
  qrlab_plan factors, systems;
  void* stream;
  EXPECT(qrlab_plan_qr(&problem, &factors) == QRLAB_OK && qrlab_plan_least_squares(&problem, 1, &systems) == QRLAB_OK);

  memcpy(host.a, padded, sizeof padded);
  memcpy(host.b, sides, sizeof sides);
  driver("cuStreamCreateWithPriority", (uintptr_t)&stream, 1, 0, 0);
  driver("cuMemAlloc_v2", (uintptr_t)&gpu, sizeof host, 0, 0);
  driver("cuMemcpyHtoDAsync_v2", (uintptr_t)gpu, (uintptr_t)&host, sizeof host, (uintptr_t)stream);
  const qrlab_view a = {gpu->a, 9, 3};
  EXPECT(qrlab_qr(factors, a, packed(gpu->q), packed(gpu->r), stream) == QRLAB_OK);
  EXPECT(qrlab_least_squares(systems, a, packed(gpu->b), packed(gpu->x), stream) == QRLAB_OK);
  driver("cuMemcpyDtoHAsync_v2", (uintptr_t)&host, (uintptr_t)gpu, sizeof host, (uintptr_t)stream);
  driver("cuStreamSynchronize", (uintptr_t)stream, 0, 0, 0);
  check_factors(factors, host.q, host.r);
  check_solution(systems, host.x);

  REFUSED(qrlab_pivot(factors, a, NULL, NULL), QRLAB_UNSUPPORTED, "host memory");
  REFUSED(qrlab_qr(factors, (qrlab_view){gpu->a, 9, 1}, packed(gpu->q), packed(gpu->r), stream), QRLAB_BAD_ARGUMENT, "row stride of 1");
  EXPECT(qrlab_destroy(factors) == QRLAB_OK && qrlab_destroy(systems) == QRLAB_OK);
}

static void mistakes(void) {
  const qrlab_problem problem = {.batch = 2, .m = 2, .n = 2, .device = "cpu"};
  float data[8] = {0};
  const qrlab_view fine = packed(data);
  qrlab_plan plan;

  REFUSED(qrlab_plan_qr(NULL, &plan), QRLAB_BAD_ARGUMENT, "NULL");
  REFUSED(qrlab_plan_qr(&(qrlab_problem){.m = -1}, &plan), QRLAB_BAD_ARGUMENT, "negative");
  REFUSED(qrlab_plan_qr(&(qrlab_problem){.flags = 1 << 20}, &plan), QRLAB_BAD_ARGUMENT, "unknown flags");
  REFUSED(qrlab_plan_qr(&(qrlab_problem){.device = "tpu"}, &plan), QRLAB_BAD_ARGUMENT, "unknown device");
  EXPECT(qrlab_plan_qr(&(qrlab_problem){.device = "cuda:99"}, &plan) == QRLAB_NO_GPU);
  REFUSED(qrlab_plan_qr(&(qrlab_problem){.device = "cpu", .flags = QRLAB_DEVICE_MEMORY}, &plan), QRLAB_NO_GPU, "needs a GPU");
  REFUSED(qrlab_plan_least_squares(&problem, -1, &plan), QRLAB_BAD_ARGUMENT, "right-hand sides");

  EXPECT(qrlab_plan_qr(&problem, &plan) == QRLAB_OK);
  REFUSED(qrlab_report(plan, NULL, NULL, NULL, NULL), QRLAB_BAD_ARGUMENT, "no finished call");
  REFUSED(qrlab_qr(plan, fine, packed(NULL), fine, NULL), QRLAB_BAD_ARGUMENT, "q is a null pointer");
  REFUSED(qrlab_qr(plan, packed((char*)data + 1), fine, fine, NULL), QRLAB_BAD_ARGUMENT, "not aligned");
  REFUSED(qrlab_qr(plan, (qrlab_view){data, 0, -2}, fine, fine, NULL), QRLAB_BAD_ARGUMENT, "row stride");
  REFUSED(qrlab_qr(plan, (qrlab_view){data, 1, 0}, fine, fine, NULL), QRLAB_BAD_ARGUMENT, "overlap");
  REFUSED(qrlab_qr(plan, (qrlab_view){data, INT64_MAX, 0}, fine, fine, NULL), QRLAB_BAD_ARGUMENT, "larger than any memory");
  REFUSED(qrlab_qr(plan, fine, fine, fine, data), QRLAB_BAD_ARGUMENT, "stream");
  REFUSED(qrlab_least_squares(plan, fine, fine, fine, NULL), QRLAB_BAD_ARGUMENT, "qrlab_plan_least_squares");

  int status;
  if (fork() == 0) _exit(qrlab_qr(plan, fine, fine, fine, NULL));
  EXPECT(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == QRLAB_FORKED);

  EXPECT(qrlab_destroy(plan) == QRLAB_OK && qrlab_destroy(0) == QRLAB_OK);
  REFUSED(qrlab_destroy(plan), QRLAB_BAD_ARGUMENT, "destroyed");
  REFUSED(qrlab_qr(plan, fine, fine, fine, NULL), QRLAB_BAD_ARGUMENT, "destroyed");
}

int main(int count, char** arguments) {
  EXPECT(count == 2);
  in_host_memory(arguments[1]);
  if (strcmp(arguments[1], "cuda") == 0) in_device_memory();
  mistakes();
  printf("libqrlab works from C on %s\n", arguments[1]);
  return 0;
}
