circlet_module(schema USES base LINKS flatbuffers::flatbuffers)

set(generated "${PROJECT_BINARY_DIR}/generated/core/schema")
circlet_glob(schema_files *.fbs)

add_custom_command(OUTPUT "${generated}/circle.bfbs"
    COMMAND "${FLATC}" --binary --schema --bfbs-builtins --no-warnings -o "${generated}" circle.fbs
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    DEPENDS ${schema_files} VERBATIM)
circlet_embed(circlet_schema binarySchema "${generated}/circle.bfbs")

# flatc's own header is too heavy to include everywhere, and the enumerations are all that we need of it.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS enums.fbs)
file(READ enums.fbs enums)
string(REGEX REPLACE "//[^\n]*" "" enums "${enums}")
string(REGEX REPLACE "(attribute|namespace) [^;]*;| \\([a-z_]+\\)" "" enums "${enums}")
string(REGEX REPLACE "enum ([A-Za-z]+) : ([a-z0-9]+)" "enum class \\1 : std::\\2_t" enums "${enums}")
string(REPLACE "}" "};" enums "${enums}")
file(CONFIGURE OUTPUT "${generated}/enums.h" @ONLY CONTENT
    "// Generated from enums.fbs.\n#pragma once\n#include <cstdint>\nnamespace circlet {@enums@}\n")
