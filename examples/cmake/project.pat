# This project's own workarounds. The depfile lists what they import, so CMake need not.
import "reporting.pat"
