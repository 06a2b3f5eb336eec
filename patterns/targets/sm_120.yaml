description: NVIDIA Blackwell, such as the GeForce RTX 5090
patterns: [ptx.pat]
facts:
  sm: 120
