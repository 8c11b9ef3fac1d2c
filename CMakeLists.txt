cmake_minimum_required(VERSION 3.25)
project(Circlet VERSION 0.2.0 DESCRIPTION "A workbench for Circle models" LANGUAGES C CXX)

option(CIRCLET_BUILD_TESTS "Build the tests and the benchmark" OFF)
option(CIRCLET_WERROR "Treat warnings as errors" OFF)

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
