description: An MI200, with ROCm's device libraries
patterns: [amdgpu.pat]
link:
  - ocml.bc
  - ockl.bc
  # Each of these defines one constant that the two libraries read.
  - oclc_isa_version_90a.bc
  - oclc_abi_version_500.bc
  - oclc_wavefrontsize64_on.bc
  - oclc_correctly_rounded_sqrt_on.bc
  - oclc_daz_opt_off.bc
  - oclc_finite_only_off.bc
  - oclc_unsafe_math_off.bc
