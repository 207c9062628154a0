// The stand-in for cuBLAS: strided batched products of column-major matrices.
#include <algorithm>
#include <bit>
#include <vector>

#include "cudasim/tensor.h"
#include "driver.h"

namespace cudasim {

struct Handle {
  Stream* stream = nullptr;
};

namespace {

enum Status { DONE = 0, BAD_VALUE = 7, EXECUTION_FAILED = 13, NOT_SUPPORTED = 15 };
enum Type { FLOAT32 = 0, FLOAT64 = 1, FLOAT16 = 2, BFLOAT16 = 14 };
enum Compute { COMPUTE_32F = 68, COMPUTE_64F = 70, COMPUTE_TF32 = 77 };

// Terms are summed in runs of this many, as when a long product is split between blocks.
constexpr size_t RUN = 1024;

// op(X) has `rows` and `columns`.
struct Operand {
  const void* data;
  Type type;
  size_t rows, columns, leading;
  long long stride;
  bool transposed;

  size_t element_size() const { return type == FLOAT64 ? 8 : type == FLOAT32 ? 4 : 2; }
  bool leading_fits() const { return leading >= std::max<size_t>(1, transposed ? columns : rows); }
  const char* at(long long matrix, size_t i, size_t j) const {
    return static_cast<const char*>(data) + (matrix * stride + (transposed ? i * leading + j : j * leading + i)) * element_size();
  }
  bool in_bounds(int batch) const {
    return rows * columns == 0 || allocated(data, at(batch - 1, rows - 1, columns - 1) + element_size() - at(0, 0, 0));
  }

  template <class T> void gather(std::vector<T>& packed, int matrix, bool tf32) const {
    packed.resize(rows * columns);
    for (size_t j = 0; j < columns; j++)
      for (size_t i = 0; i < rows; i++) {
        const void* p = at(matrix, i, j);
        T& x = packed[j * rows + i];
        if (type == FLOAT16) x = from_float16(*static_cast<const unsigned short*>(p));
        else if (type == BFLOAT16) x = from_bfloat16(*static_cast<const unsigned short*>(p));
        else if (tf32) x = std::bit_cast<float>(to_tensor_float32(*static_cast<const float*>(p)));
        else x = *static_cast<const T*>(p);
      }
  }
};

template <class T> Work product(const void* alpha_pointer, Operand a, Operand b, const void* beta_pointer, Operand c, int batch, bool tf32) {
  return [=, alpha = *static_cast<const T*>(alpha_pointer), beta = *static_cast<const T*>(beta_pointer)] {
    const size_t m = c.rows, n = c.columns, k = a.columns;
    if (!a.in_bounds(batch) || !b.in_bounds(batch) || !c.in_bounds(batch))
      return refuse(LAUNCH_FAILED, "an operand of %d products %zu×%zu×%zu is out of bounds", batch, m, n, k);
    std::vector<T> left, right, run(m), sum(m);
    for (int matrix = 0; matrix < batch; matrix++) {
      a.gather(left, matrix, tf32);
      b.gather(right, matrix, tf32);
      for (size_t j = 0; j < n; j++) {
        std::fill(sum.begin(), sum.end(), 0);
        for (size_t first = 0; first < k; first += RUN) {
          std::fill(run.begin(), run.end(), 0);
          for (size_t l = first; l < std::min(first + RUN, k); l++) {
            const T factor = right[j * k + l], *column = &left[l * m];
            for (size_t i = 0; i < m; i++) run[i] += column[i] * factor;
          }
          for (size_t i = 0; i < m; i++) sum[i] += run[i];
        }
        T* out = reinterpret_cast<T*>(const_cast<char*>(c.at(matrix, 0, j)));
        for (size_t i = 0; i < m; i++) out[i] = alpha * sum[i] + (beta == 0 ? 0 : beta * out[i]);
      }
    }
    return SUCCESS;
  };
}

}  // namespace

API Status cublasCreate_v2(Handle** handle) { return *handle = new Handle, DONE; }
API Status cublasDestroy_v2(Handle* handle) { return delete handle, DONE; }
API Status cublasGetProperty(int part, int* value) { return *value = part == 0 ? 13 : 999, DONE; }
API Status cublasSetStream_v2(Handle* handle, Stream* stream) { return handle->stream = stream, DONE; }
API Status cublasSetWorkspace_v2(Handle*, void*, size_t) { return DONE; }
API Status cublasSetMathMode(Handle*, int) { return DONE; }
API Status cublasSetAtomicsMode(Handle*, int) { return DONE; }

API Status cublasGemmStridedBatchedEx(Handle* handle, int transpose_a, int transpose_b, int m, int n, int k, const void* alpha,
                                      const void* a_data, Type a_type, int lda, long long a_stride,
                                      const void* b_data, Type b_type, int ldb, long long b_stride, const void* beta,
                                      void* c_data, Type c_type, int ldc, long long c_stride, int batch, Compute compute, int) {
  const Operand a{a_data, a_type, size_t(m), size_t(k), size_t(lda), a_stride, transpose_a != 0};
  const Operand b{b_data, b_type, size_t(k), size_t(n), size_t(ldb), b_stride, transpose_b != 0};
  const Operand c{c_data, c_type, size_t(m), size_t(n), size_t(ldc), c_stride, false};
  if (std::min({m, n, k, lda, ldb, ldc, batch}) < 0 || !a.leading_fits() || !b.leading_fits() || !c.leading_fits()) {
    refuse(INVALID_VALUE, "product %d×%d×%d with leading dimensions %d, %d and %d", m, n, k, lda, ldb, ldc);
    return BAD_VALUE;
  }
  const bool wide = compute == COMPUTE_64F;
  if (a_type != b_type || (a_type == FLOAT64) != wide || c_type != (wide ? FLOAT64 : FLOAT32) || (!wide && compute != COMPUTE_32F && compute != COMPUTE_TF32)) {
    refuse(INVALID_VALUE, "a product of types %d, %d and %d computed as %d is not simulated", a_type, b_type, c_type, compute);
    return NOT_SUPPORTED;
  }
  if (m == 0 || n == 0 || batch == 0) return DONE;
  std::lock_guard lock(device_mutex);
  Work work = wide ? product<double>(alpha, a, b, beta, c, batch, false) : product<float>(alpha, a, b, beta, c, batch, compute == COMPUTE_TF32);
  return submit(handle->stream, "kernel", std::move(work)) == SUCCESS ? DONE : EXECUTION_FAILED;
}

}  // namespace cudasim
