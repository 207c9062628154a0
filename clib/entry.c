//go:build linux

// The library's entry points. They stand before Go for two things that it cannot
// do: refuse a call after a fork, and keep a message for each C thread.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "_cgo_export.h"

// Not _Thread_local: that would share the little room that dlopen has for the Go runtime's own.
static pthread_key_t last_error;
static int forked;

static void mark_forked(void) { forked = 1; }

__attribute__((constructor)) static void start(void) {
  pthread_key_create(&last_error, free);
  pthread_atfork(NULL, NULL, mark_forked);
}

void set_last_error(const char* message) {
  free(pthread_getspecific(last_error));
  pthread_setspecific(last_error, strdup(message));
}

const char* qrlab_last_error(void) {
  const char* message = pthread_getspecific(last_error);
  return message ? message : "";
}

// A child has none of Go's threads, and a call into Go would wait for them for ever.
static qrlab_status refuse_child(void) {
  set_last_error("qrlab was loaded before this process forked, and its threads did not survive; start the process anew (spawn), or load qrlab after the fork");
  return QRLAB_FORKED;
}

qrlab_status qrlab_plan_qr(const qrlab_problem* problem, qrlab_plan* plan) {
  return forked ? refuse_child() : goPlanQR((qrlab_problem*)problem, plan);
}

qrlab_status qrlab_plan_least_squares(const qrlab_problem* problem, int64_t rhs, qrlab_plan* plan) {
  return forked ? refuse_child() : goPlanLeastSquares((qrlab_problem*)problem, rhs, plan);
}

qrlab_status qrlab_destroy(qrlab_plan plan) { return forked ? refuse_child() : goDestroy(plan); }

// A device's addresses and a stream's handle go to Go as integers, which its collector leaves alone.
static located locate(qrlab_view view) { return (located){(uintptr_t)view.data, view.matrix_stride, view.row_stride}; }

qrlab_status qrlab_factor(qrlab_plan plan, qrlab_view a, qrlab_view h, qrlab_view tau, void* stream) {
  return forked ? refuse_child() : goFactor(plan, locate(a), locate(h), locate(tau), (uintptr_t)stream);
}

qrlab_status qrlab_qr(qrlab_plan plan, qrlab_view a, qrlab_view q, qrlab_view r, void* stream) {
  return forked ? refuse_child() : goQR(plan, locate(a), locate(q), locate(r), (uintptr_t)stream);
}

qrlab_status qrlab_least_squares(qrlab_plan plan, qrlab_view a, qrlab_view b, qrlab_view x, void* stream) {
  return forked ? refuse_child() : goLeastSquares(plan, locate(a), locate(b), locate(x), (uintptr_t)stream);
}

qrlab_status qrlab_pivot(qrlab_plan plan, qrlab_view a, int64_t* order, int64_t* rank) {
  return forked ? refuse_child() : goPivot(plan, locate(a), order, rank);
}

qrlab_status qrlab_report(qrlab_plan plan, int32_t* outcome, int64_t* rank, double* condition, double* residual) {
  return forked ? refuse_child() : goReport(plan, outcome, rank, condition, residual);
}

qrlab_status qrlab_release_memory(void) { return forked ? refuse_child() : goReleaseMemory(); }
