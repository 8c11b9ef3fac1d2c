# Finds the outside libraries, and names all that are missing at once. `dev` lists their Debian packages.

# Each argument is VARIABLE=NAME: what a search has set, and what to call the thing if it was not found.
function(circlet_require)
    set(missing "")
    foreach(need ${ARGN})
        string(REGEX MATCH "^([^=]+)=(.+)$" need "${need}")
        if(NOT ${CMAKE_MATCH_1})
            string(APPEND missing "\n  ${CMAKE_MATCH_2}")
        endif()
    endforeach()
    if(missing)
        message(FATAL_ERROR "These are missing, or lack their development files:${missing}\n")
    endif()
endfunction()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt QUIET)
find_package(FlatBuffers QUIET)
find_package(nlohmann_json QUIET)
find_package(Eigen3 QUIET NO_MODULE)
find_package(CLI11 QUIET)
find_package(Qt6 6.4 QUIET COMPONENTS Widgets Svg)

pkg_check_modules(Graphviz QUIET IMPORTED_TARGET libgvc)
pkg_check_modules(Zip QUIET IMPORTED_TARGET libzip) # Debian's CMake file for libzip is broken.
pkg_check_modules(XxHash QUIET IMPORTED_TARGET libxxhash)
pkg_check_modules(Nettle QUIET IMPORTED_TARGET nettle)
pkg_search_module(Hdf5 QUIET IMPORTED_TARGET hdf5-serial hdf5)
pkg_check_modules(Png QUIET IMPORTED_TARGET spng)
pkg_check_modules(Jpeg QUIET IMPORTED_TARGET libturbojpeg)

find_library(PTHREADPOOL_LIBRARY pthreadpool)
find_library(RE2_LIBRARY re2) # Its pkg-config flags do not go with the precompiled headers.
find_library(MIMALLOC_LIBRARY mimalloc)
find_path(ICU_HEADERS unicode/utf8.h)
find_path(FP16_HEADERS fp16.h)
find_path(GEMMLOWP_HEADERS gemmlowp/fixedpoint/fixedpoint.h)
find_path(PROTOZERO_HEADERS protozero/pbf_reader.hpp)
find_program(FLATC flatc)

circlet_require(
    fmt_FOUND=fmt FlatBuffers_FOUND=FlatBuffers "FLATC=flatc, the FlatBuffers compiler"
    nlohmann_json_FOUND=nlohmann-json Eigen3_FOUND=Eigen CLI11_FOUND=CLI11
    "Qt6_FOUND=Qt 6.4 or later, with Widgets and Svg" Graphviz_FOUND=Graphviz Zip_FOUND=libzip XxHash_FOUND=xxHash
    Nettle_FOUND=Nettle Hdf5_FOUND=HDF5 Png_FOUND=libspng Jpeg_FOUND=TurboJPEG PTHREADPOOL_LIBRARY=pthreadpool
    RE2_LIBRARY=RE2 MIMALLOC_LIBRARY=mimalloc ICU_HEADERS=ICU FP16_HEADERS=FP16 GEMMLOWP_HEADERS=gemmlowp
    PROTOZERO_HEADERS=protozero)

find_library(XNNPACK_LIBRARY XNNPACK)
include(CMakeDependentOption)
cmake_dependent_option(CIRCLET_WITH_XNNPACK "Run models with XNNPACK's kernels" ON XNNPACK_LIBRARY OFF)
if(NOT CIRCLET_WITH_XNNPACK)
    message(STATUS "Building without XNNPACK: convolutions will take about twenty times as long")
endif()
