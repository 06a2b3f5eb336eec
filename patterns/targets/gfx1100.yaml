description: AMD RDNA 3, such as the RX 7900, with wavefronts of 32 lanes
patterns: [amdgpu.pat]
facts:
  wavefront_size: 32
  has_memtime: false
  has_mfma: false
