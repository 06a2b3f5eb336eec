# Apple's name for AArch64.
extends: aarch64
