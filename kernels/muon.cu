// Muon's direction for one layer, whose BANDS matrices are each M × N.

// x = 0.9 · mean + 0.1 · gradient, scaled to a length of 1. A block owns one band.
template <int THREADS, int BANDS, int SIZE>
__global__ void muon_start(const float* __restrict__ mean /* [BANDS, SIZE] */,
                           const float* __restrict__ gradient /* [BANDS, SIZE] */,
                           float* __restrict__ x /* [BANDS, SIZE] */) {
  __shared__ float length;
  int first = blockIdx.x * SIZE + threadIdx.x, end = (blockIdx.x + 1) * SIZE;
  float squares[1] = {0.0f};
  for (int i = first; i < end; i += THREADS) {
    x[i] = 0.9f * mean[i] + 0.1f * gradient[i];
    squares[0] += x[i] * x[i];
  }
  block_sum<THREADS>(squares);
  if (threadIdx.x == 0) length = fmaxf(sqrtf(squares[0]), 1e-7f);
  __syncthreads();
  for (int i = first; i < end; i += THREADS) x[i] /= length;
}

// square = x · xᵀ. A block is one warp, and owns one entry (blockIdx.x) of one band (blockIdx.y).
template <int BANDS, int M, int N>
__global__ void muon_square(const float* __restrict__ x /* [BANDS, M, N] */,
                            float* __restrict__ square /* [BANDS, M, M] */) {
  int i = blockIdx.y * M + blockIdx.x / M, j = blockIdx.y * M + blockIdx.x % M;
  float sum = 0.0f;
  for (int n = threadIdx.x; n < N; n += WARP) sum += x[i * N + n] * x[j * N + n];
  sum = warp_sum(sum);
  if (threadIdx.x == 0) square[blockIdx.y * M * M + blockIdx.x] = sum;
}

// y = own · x + mixed · (left @ x). One thread owns one entry of y.
template <int BANDS, int M, int N>
__global__ void muon_mix(const float* left /* [BANDS, M, M] */, const float* x /* [BANDS, M, N] */,
                         float* __restrict__ y /* [BANDS, M, N] */, float own, float mixed) {
  int t = thread_number(), n = t % N, row = t / N, band = row / M;
  if (band >= BANDS) return;
  float sum = 0.0f;
  for (int k = 0; k < M; ++k) sum += left[row * M + k] * x[(band * M + k) * N + n];
  y[t] = own * x[t] + mixed * sum;
}
