# Compiler settings and the helpers that declare our targets.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# Debian's Qt needs -fPIC, and one setting for all lets targets share precompiled headers.
add_compile_options(-fPIC -fno-semantic-interposition)
# The library exports what the installed headers declare, which say so on their namespace.
add_compile_options(-fvisibility=hidden)
add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${CIRCLET_WERROR}>:-Werror>)
# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # g++ 12 reports these inside std::string and std::vector on correct code (GCC bugs 105329, 107852).
    add_compile_options(-Wno-restrict -Wno-stringop-overflow -Wno-stringop-overread -Wno-array-bounds
                        -Wno-maybe-uninitialized -Wno-free-nonheap-object)
else()
    # Clang's -Wconversion covers signs too; g++'s does not.
    add_compile_options(-Wno-sign-conversion)
endif()
# An index out of range stops the program instead of corrupting a model.
add_compile_definitions(_GLIBCXX_ASSERTIONS)
include_directories("${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/generated")

# Code that only wires things together gains nothing from -O2 and takes much longer to build with it.
set(CIRCLET_LIGHT_OPTIMIZATION "$<$<NOT:$<CONFIG:Debug>>:-Og>")

function(circlet_glob variable)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
    set(${variable} ${found} PARENT_SCOPE)
endfunction()

# A target whose only job is to own a precompiled header that others reuse.
function(circlet_precompiled name)
    cmake_parse_arguments(arg "" "" "HEADERS;LINKS;OPTIONS" ${ARGN})
    set(source "${PROJECT_BINARY_DIR}/generated/${name}.cpp")
    file(CONFIGURE OUTPUT "${source}" CONTENT "")
    add_library(${name} OBJECT "${source}")
    target_link_libraries(${name} PRIVATE ${arg_LINKS})
    target_compile_options(${name} PRIVATE ${arg_OPTIONS})
    target_precompile_headers(${name} PRIVATE ${arg_HEADERS})
endfunction()

set(CIRCLET_COMMON_HEADERS
    <algorithm> <array> <cmath> <cstdint> <cstring> <filesystem> <functional> <limits> <map> <memory>
    <numeric> <optional> <set> <span> <string> <string_view> <unordered_map> <unordered_set> <utility>
    <variant> <vector> <fmt/format.h>)

# Declares circlet_NAME from the sources under the current folder.
# USES names the core modules that it may include, LINKS the outside libraries.
function(circlet_module name)
    cmake_parse_arguments(arg "" "" "USES;LINKS" ${ARGN})
    circlet_glob(sources *.cpp)
    list(TRANSFORM arg_USES PREPEND circlet_)
    add_library(circlet_${name} STATIC ${sources})
    target_link_libraries(circlet_${name} PUBLIC ${arg_USES} fmt::fmt PRIVATE ${arg_LINKS})
    target_precompile_headers(circlet_${name} REUSE_FROM circlet_core_headers)
endfunction()

# Compiles FILE into TARGET as `std::string_view circlet::embedded::FUNCTION()`.
function(circlet_embed target function file)
    set(source "${PROJECT_BINARY_DIR}/generated/embedded/${function}.cpp")
    add_custom_command(OUTPUT "${source}"
        COMMAND "${CMAKE_COMMAND}" "-DINPUT=${file}" "-DOUTPUT=${source}" "-DFUNCTION=${function}"
                -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
        DEPENDS "${file}" "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake" VERBATIM)
    target_sources(${target} PRIVATE "${source}")
endfunction()

function(circlet_qt_target target)
    set_target_properties(${target} PROPERTIES AUTOMOC ON)
    # CMake 3.25 runs moc again only when a file that it has seen changes, so it would miss a new header.
    file(REMOVE "${CMAKE_CURRENT_BINARY_DIR}/${target}_autogen/timestamp")
    target_compile_options(${target} PRIVATE ${CIRCLET_LIGHT_OPTIMIZATION})
    target_precompile_headers(${target} REUSE_FROM circlet_qt_headers)
endfunction()
