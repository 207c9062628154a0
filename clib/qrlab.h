/* qrlab: batched Householder QR and least squares, on a CPU or an NVIDIA GPU.
 *
 * Make a plan for a shape, call it any number of times, and destroy it. Any
 * thread may call anything; the calls on one plan take turns. K is min(m, n).
 */
#ifndef QRLAB_H
#define QRLAB_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a call returns. After any but QRLAB_OK, qrlab_last_error has the reason. */
typedef enum qrlab_status {
  QRLAB_OK = 0,
  QRLAB_BAD_MATRICES = 1, /* some held NaN or Inf, or overflowed; the others' results are valid */
  QRLAB_BAD_ARGUMENT = 2,
  QRLAB_UNSUPPORTED = 3,   /* a shape, options and device that cannot go together */
  QRLAB_NO_GPU = 4,        /* no such GPU, or it lacks the driver, NVRTC or cuBLAS */
  QRLAB_OUT_OF_MEMORY = 5, /* on the GPU, which stays usable */
  QRLAB_FORKED = 6,        /* the library was loaded before a fork, and works only in the parent */
  QRLAB_FAILED = 7         /* anything else */
} qrlab_status;

typedef enum qrlab_flag {
  QRLAB_FLOAT64 = 1,           /* the elements are doubles, not floats */
  QRLAB_DEVICE_MEMORY = 2,     /* the views are in the GPU's memory, not the host's */
  QRLAB_POSITIVE_DIAGONAL = 4, /* qrlab_qr leaves no negative entry on R's diagonal */
  QRLAB_FULL_Q = 8,            /* qrlab_qr gives an m x m Q and an m x n R; if m > n, in host memory only */
  QRLAB_RELATIVE_RANK = 16     /* the rank follows the columns' own units, as NumPy's does */
} qrlab_flag;

/* What a plan is for. Zero or NULL gives a default to each field after the sizes. */
typedef struct qrlab_problem {
  int64_t batch;
  int64_t m;
  int64_t n;
  uint32_t flags;        /* a sum of qrlab_flag */
  int32_t threads;       /* on the CPU; by default all */
  const char* device;    /* "cpu", "cuda", "cuda:N" or, by default, "auto" */
  const char* precision; /* as `qrlab info` lists them; by default "auto" */
  const char* variant;   /* likewise */
  double rank_tolerance; /* the relative size under which a pivot counts as zero */
} qrlab_problem;

/* A batch of row-major matrices. Strides count elements, and zero means packed. */
typedef struct qrlab_view {
  void* data;
  int64_t matrix_stride;
  int64_t row_stride;
} qrlab_view;

/* A handle, never zero. Using one that was destroyed is an error, and no crash. */
typedef uint64_t qrlab_plan;

/* Plans for qrlab_factor, qrlab_qr and qrlab_pivot. */
qrlab_status qrlab_plan_qr(const qrlab_problem* problem, qrlab_plan* plan);

/* Plans for qrlab_least_squares, with rhs right-hand sides for each matrix. */
qrlab_status qrlab_plan_least_squares(const qrlab_problem* problem, int64_t rhs, qrlab_plan* plan);

/* Waits for the plan's work, and frees its memory. Zero is ignored. */
qrlab_status qrlab_destroy(qrlab_plan plan);

/* With QRLAB_DEVICE_MEMORY, the next three put their work in a CUDA stream (NULL
 * for the default one) and do not wait, so only qrlab_report tells of bad
 * matrices. The stream may be in a capture; the plan must then outlive the graph.
 * In host memory they return with the result, and the stream must be NULL. */

/* H (m x n) and tau (1 x K), as LAPACK's geqrf gives them. h may be a. */
qrlab_status qrlab_factor(qrlab_plan plan, qrlab_view a, qrlab_view h, qrlab_view tau, void* stream);

/* Q (m x K) and R (K x n). */
qrlab_status qrlab_qr(qrlab_plan plan, qrlab_view a, qrlab_view q, qrlab_view r, void* stream);

/* The X (n x rhs) of least norm among those that minimise |A X - B|. B is m x rhs. */
qrlab_status qrlab_least_squares(qrlab_plan plan, qrlab_view a, qrlab_view b, qrlab_view x, void* stream);

/* The order in which LAPACK's geqp3 takes the columns (batch x n, counted from 0),
 * and each matrix's rank. Either may be NULL. In host memory only. */
qrlab_status qrlab_pivot(qrlab_plan plan, qrlab_view a, int64_t* order, int64_t* rank);

typedef enum qrlab_outcome {
  QRLAB_MATRIX_OK = 0,
  QRLAB_MATRIX_NOT_FINITE = 1, /* its input held NaN or Inf */
  QRLAB_MATRIX_OVERFLOW = 2    /* its result is too large for the element type */
} qrlab_outcome;

/* Waits for the plan's latest call, and writes to host memory a qrlab_outcome for
 * each matrix. A least-squares plan also has each one's rank, its condition number
 * with columns of unit length, and the norms of its rhs residuals. Any may be NULL. */
qrlab_status qrlab_report(qrlab_plan plan, int32_t* outcome, int64_t* rank, double* condition, double* residual);

/* Frees the GPU memory that calls on host memory keep for the next of their shape. */
qrlab_status qrlab_release_memory(void);

/* The reason for this thread's latest failure, in UTF-8. It is valid until the next. */
const char* qrlab_last_error(void);

#ifdef __cplusplus
}
#endif

#endif /* QRLAB_H */
