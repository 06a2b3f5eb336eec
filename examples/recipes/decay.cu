// An exponential, which NVPTX cannot select, and a `double` division that may be approximate.

extern "C" __attribute__((global)) void decay(float *heights, double *ratios, float rate) {
  int i = __nvvm_read_ptx_sreg_tid_x();
  heights[i] = __builtin_elementwise_exp(rate * i);
  ratios[i] = ratios[i] / (rate + i);
}
