cmake_minimum_required(VERSION 3.20)
project(rewrite C)
find_package(gpufix 0.1 REQUIRED)

add_executable(by_bytes rewrite.c)
target_link_libraries(by_bytes gpufix::gpufix)

find_package(LLVM ${gpufix_LLVM_VERSION}.1 REQUIRED CONFIG)
add_executable(in_place rewrite.c)
target_compile_definitions(in_place PRIVATE IN_PLACE)
target_include_directories(in_place PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(in_place gpufix::gpufix_llvm LLVM)
