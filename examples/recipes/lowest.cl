// A bounds check that traps, and a minimum that must keep NaN.

kernel void lowest(global float *out, global const float *a, global const float *b, uint length) {
  size_t i = get_global_id(0);
  if (i >= length)
    __builtin_trap();
  out[i] = __builtin_elementwise_minimum(a[i], b[i]);
}
