message(STATUS "Looking for what the tests need; -DCIRCLET_BUILD_TESTS=OFF does without")
find_package(Qt6Test QUIET HINTS "${Qt6_DIR}/..")
find_package(rapidcheck QUIET)
find_package(benchmark QUIET)
find_package(Protobuf QUIET) # ONNX's package expects it to be found first.
find_package(ONNX QUIET)
pkg_check_modules(Zstd QUIET IMPORTED_TARGET libzstd)
circlet_require("Qt6Test_FOUND=Qt Test" rapidcheck_FOUND=RapidCheck "benchmark_FOUND=Google Benchmark"
                Protobuf_FOUND=Protobuf ONNX_FOUND=ONNX Zstd_FOUND=Zstandard)

# Qt defines each test's folders as macros, which would rule out a shared precompiled header.
set_property(TARGET Qt6::Test PROPERTY INTERFACE_COMPILE_DEFINITIONS QT_TESTLIB_LIB)

# Tests spend their time in the product, so their own code is not worth optimising.
circlet_precompiled(circlet_test_headers
    HEADERS ${CIRCLET_COMMON_HEADERS} <QTest> <QTemporaryDir> <QSignalSpy>
    LINKS fmt::fmt Qt6::Test Qt6::Widgets OPTIONS -O0)

function(circlet_test_target target)
    target_link_libraries(${target} PRIVATE Qt6::Test Qt6::Widgets fmt::fmt rapidcheck)
    target_compile_options(${target} PRIVATE -O0)
    target_precompile_headers(${target} REUSE_FROM circlet_test_headers)
endfunction()

# Makes a program FOLDER_NAME_test of each NAME_test.cpp in the current folder; the folder's other
# sources are shared between them. USES names our libraries, LINKS outside ones, RUNS our programs.
function(circlet_tests)
    cmake_parse_arguments(arg "" "" "USES;LINKS;RUNS" ${ARGN})
    get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
    list(TRANSFORM arg_USES PREPEND circlet_)
    set(libraries circlet_test_support ${arg_USES} ${arg_LINKS})
    circlet_glob(tests *_test.cpp)
    circlet_glob(shared *.cpp)
    list(FILTER shared EXCLUDE REGEX "_test\\.cpp$")
    if(shared)
        add_library(${folder}_test_support STATIC ${shared})
        target_link_libraries(${folder}_test_support PRIVATE ${libraries})
        circlet_test_target(${folder}_test_support)
        list(PREPEND libraries ${folder}_test_support)
    endif()
    add_custom_target(${folder}_tests)
    foreach(source ${tests})
        get_filename_component(name "${source}" NAME_WE)
        set(target ${folder}_${name})
        add_executable(${target} "${source}")
        target_link_libraries(${target} PRIVATE ${libraries})
        circlet_test_target(${target})
        set_target_properties(${target} PROPERTIES AUTOMOC ON)
        # A test includes its own moc output, so this file is empty. The header would cost it a second.
        set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/${target}_autogen/mocs_compilation.cpp"
                                    PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
        if(arg_RUNS)
            add_dependencies(${target} ${arg_RUNS})
        endif()
        add_dependencies(${folder}_tests ${target})
        add_test(NAME ${target} COMMAND ${target})
        set_tests_properties(${target} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)
    endforeach()
endfunction()

foreach(folder support base schema model formats ops builder edit verify run analysis lower passes layout scene
               data quantize reports recipes fit views gui cli fuzz bench)
    add_subdirectory(${folder})
endforeach()

# tests/package/check builds this against an installed Circlet; here it is only compiled, for the lint.
configure_file(../packaging/circlet.h "${PROJECT_BINARY_DIR}/generated/circlet/circlet.h" COPYONLY)
add_library(package_consumer OBJECT package/consumer/consumer.cpp package/consumer/steps.cpp)
target_link_libraries(package_consumer PRIVATE fmt::fmt)
circlet_test_target(package_consumer)
