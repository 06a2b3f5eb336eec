description: NVIDIA Blackwell, such as the B200
patterns: [ptx.pat]
facts:
  sm: 100
