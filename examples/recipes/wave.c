// Calls of ROCm's math library and of its library for kernels, which Clang is told not to link.

double __ocml_sin_f64(double);
float __ocml_tanh_f32(float);
unsigned long __ockl_get_global_id(unsigned);

__attribute__((amdgpu_kernel)) void wave(double *heights, float damping) {
  unsigned long i = __ockl_get_global_id(0);
  heights[i] = __ocml_sin_f64(heights[i]) * __ocml_tanh_f32(damping);
}
