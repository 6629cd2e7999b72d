// One thread owns one parameter. `numbers` holds the step's rate and weight decay, and then what
// the rule needs besides. They are in memory because a recorded graph would freeze arguments.

// v ← momentum · v + g, and θ ← θ − rate · v. numbers[2] is the momentum.
template <int SIZE>
__global__ void sgd_update(float* parameters /* [SIZE] */, const float* gradient /* [SIZE] */,
                           float* memory /* [2, SIZE] */, const float* numbers /* [4] */) {
  int i = thread_number();
  if (i >= SIZE) return;
  float g = gradient[i] + numbers[1] * parameters[i];
  if (numbers[2] != 0.0f) g = memory[i] = numbers[2] * memory[i] + g;
  parameters[i] -= numbers[0] * g;
}

// θ ← θ − rate · g / √(Σ g²).
template <int SIZE>
__global__ void adagrad_update(float* parameters /* [SIZE] */, const float* gradient /* [SIZE] */,
                               float* memory /* [2, SIZE] */, const float* numbers /* [4] */) {
  int i = thread_number();
  if (i >= SIZE) return;
  float g = gradient[i] + numbers[1] * parameters[i];
  memory[i] += g * g;
  parameters[i] -= numbers[0] * g / (sqrtf(memory[i]) + 1e-10f);
}

// direction = m / √v. numbers[2] and [3] correct m and v for starting at 0.
template <int SIZE>
__global__ void adam_direction(const float* gradient /* [SIZE] */, float* memory /* [2, SIZE] */,
                               const float* numbers /* [4] */, float* direction /* [SIZE] */) {
  int i = thread_number();
  if (i >= SIZE) return;
  float g = gradient[i];
  float mean = memory[i] += 0.1f * (g - memory[i]);
  float square = memory[SIZE + i] += 0.001f * (g * g - memory[SIZE + i]);
  direction[i] = numbers[2] * mean / (sqrtf(square * numbers[3]) + 1e-8f);
}

// θ ← θ · (1 − rate · decay) − rate · direction.
template <int SIZE>
__global__ void adam_update(float* parameters /* [SIZE] */, const float* direction /* [SIZE] */,
                            const float* numbers /* [4] */) {
  int i = thread_number();
  if (i < SIZE) parameters[i] = parameters[i] * (1.0f - numbers[0] * numbers[1]) - numbers[0] * direction[i];
}

// Running statistics move a tenth of the way to the mean of the shards' own, whose sum is given.
template <int SIZE>
__global__ void statistics_update(float* running /* [SIZE] */, const float* sums /* [SIZE] */, int shards) {
  int i = thread_number();
  if (i < SIZE) running[i] += 0.1f * (sums[i] / shards - running[i]);
}
