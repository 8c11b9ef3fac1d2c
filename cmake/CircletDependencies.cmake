# Finds the outside libraries. `dev` lists the Debian packages that provide them.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(FlatBuffers REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(CLI11 REQUIRED)
find_package(Protobuf REQUIRED) # ONNX's package expects it to be found first.
find_package(ONNX REQUIRED)
find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Svg Test)

pkg_check_modules(Graphviz REQUIRED IMPORTED_TARGET libgvc)
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip) # Debian's CMake file for libzip is broken.
pkg_check_modules(XxHash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(Zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(Nettle REQUIRED IMPORTED_TARGET nettle)
pkg_check_modules(Hdf5 REQUIRED IMPORTED_TARGET hdf5-serial)
pkg_check_modules(Png REQUIRED IMPORTED_TARGET spng)
pkg_check_modules(Jpeg REQUIRED IMPORTED_TARGET libturbojpeg)

find_library(PTHREADPOOL_LIBRARY pthreadpool REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED) # Its pkg-config flags do not go with the precompiled headers.
find_path(ICU_HEADERS unicode/utf8.h REQUIRED)
find_path(FP16_HEADERS fp16.h REQUIRED)
find_path(GEMMLOWP_HEADERS gemmlowp/fixedpoint/fixedpoint.h REQUIRED)
find_program(FLATC flatc REQUIRED)

find_library(XNNPACK_LIBRARY XNNPACK)
include(CMakeDependentOption)
cmake_dependent_option(CIRCLET_WITH_XNNPACK "Run models with XNNPACK's kernels" ON XNNPACK_LIBRARY OFF)
if(NOT CIRCLET_WITH_XNNPACK)
    message(STATUS "Building without XNNPACK: convolutions will take about ten times as long")
endif()
