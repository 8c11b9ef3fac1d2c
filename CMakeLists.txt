cmake_minimum_required(VERSION 3.25)
project(Circlet VERSION 0.1.0 DESCRIPTION "A workbench for Circle models" LANGUAGES C CXX)

option(CIRCLET_BUILD_TESTS "Build the tests and the benchmark" ON)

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
