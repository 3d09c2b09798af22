cmake_minimum_required(VERSION 3.24)
project(hyperpart VERSION ${SKBUILD_PROJECT_VERSION} LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)
if(APPLE)
  # Apple's compiler comes without OpenMP's runtime, and Homebrew keeps it off the search path.
  list(APPEND CMAKE_PREFIX_PATH $ENV{HOMEBREW_PREFIX}/opt/libomp /opt/homebrew/opt/libomp
       /usr/local/opt/libomp)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()
find_package(OpenMP)

file(GLOB kernel_sources CONFIGURE_DEPENDS cpp/*/*.cpp)
file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
list(REMOVE_ITEM kernel_sources ${binding_sources})
add_library(kernels STATIC ${kernel_sources})
target_include_directories(kernels PUBLIC cpp)
# -Wpsabi is about vectors that cross a library's boundary, and none does.
target_compile_options(kernels PUBLIC -Wall -Wextra -Wno-psabi -fno-math-errno -fno-trapping-math)
# Clang warns where it leaves an `omp simd` loop scalar, which is only a hint.
target_compile_options(kernels PUBLIC $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(kernels PRIVATE "SHELL:-mllvm -inline-threshold=20000")  # see run_avx2
endif()
target_link_libraries(kernels PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
if(OpenMP_CXX_FOUND)
  target_link_libraries(kernels PUBLIC OpenMP::OpenMP_CXX)
else()
  message(WARNING "OpenMP was not found, so hyperpart will use one thread. See docs/installing.md.")
  target_compile_options(kernels PUBLIC -fopenmp-simd -Wno-unknown-pragmas)
endif()

option(HYPERPART_SANITIZE "Check addresses and undefined behaviour at run time" OFF)
if(HYPERPART_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(kernels PUBLIC -O1 -g1 ${sanitizers})
  target_compile_definitions(kernels PUBLIC _GLIBCXX_ASSERTIONS)
  target_link_options(kernels PUBLIC ${sanitizers})
endif()

pybind11_add_module(_core NO_EXTRAS OPT_SIZE ${binding_sources})
# As one unit, since pybind11's headers take longer to compile than the bindings do.
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(_core PRIVATE kernels)
target_compile_definitions(_core PRIVATE HYPERPART_VERSION="${PROJECT_VERSION}")
install(TARGETS _core DESTINATION hyperpart)
