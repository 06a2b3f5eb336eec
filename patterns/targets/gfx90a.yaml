description: AMD CDNA 2, such as the MI250
patterns: [amdgpu.pat]
facts:
  wavefront_size: 64
  has_wmma: false
