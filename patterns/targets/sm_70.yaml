description: NVIDIA Volta, such as the V100
patterns: [ptx.pat]
facts:
  sm: 70
