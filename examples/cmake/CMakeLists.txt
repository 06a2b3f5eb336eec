# cmake -G Ninja -B build && ninja -C build
cmake_minimum_required(VERSION 3.20)
project(kernels NONE)

find_program(GPUFIX gpufix-rewrite REQUIRED)

# Rewrites one module, again whenever it, the tool or any pattern file that was read changes.
function(gpufix_rewrite input output)
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${GPUFIX}" ${ARGN} "${CMAKE_CURRENT_SOURCE_DIR}/${input}"
            -o "${CMAKE_CURRENT_BINARY_DIR}/${output}" --depfile "${output}.d"
    DEPENDS "${input}" "${GPUFIX}"
    DEPFILE "${CMAKE_CURRENT_BINARY_DIR}/${output}.d"
    COMMENT "Rewriting ${input}"
    VERBATIM)
endfunction()

gpufix_rewrite(../bounds_check.ll bounds_check.bc
               --target m1.yaml --patterns "${CMAKE_CURRENT_SOURCE_DIR}/project.pat")
add_custom_target(kernels ALL DEPENDS bounds_check.bc)
