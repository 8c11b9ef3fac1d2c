cmake_minimum_required(VERSION 3.25)
project(Circlet VERSION 0.1.0 DESCRIPTION "A workbench for Circle models" LANGUAGES C CXX)

option(CIRCLET_BUILD_TESTS "Build the tests and the benchmark" OFF)
# The presets turn this on. A folder that one of them made for 0.1 has only their launcher to show for it.
string(REGEX MATCH "CCACHE_BASEDIR" made_by_preset "${CMAKE_CXX_COMPILER_LAUNCHER}")
string(COMPARE NOTEQUAL "${made_by_preset}" "" made_by_preset)
option(CIRCLET_WERROR "Treat warnings as errors" ${made_by_preset})

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
include(CircletTargets)
include(CircletDependencies)

add_subdirectory(core)
add_subdirectory(views)
add_subdirectory(app)
add_subdirectory(packaging)

if(CIRCLET_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
