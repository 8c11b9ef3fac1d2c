circlet_module(ops USES model LINKS flatbuffers::flatbuffers)

# The header changes only when a code comes or goes, so a new text, trait or fix rebuilds nothing else.
set(table "${PROJECT_SOURCE_DIR}/resources/diagnostics.txt")
circlet_embed(circlet_ops diagnosticsText "${table}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
file(READ "${table}" text)
string(REGEX MATCHALL "\n\\[[a-z-]+\\]" heads "${text}")
string(REGEX REPLACE "\\[([a-z-]+)\\];?" "\\1," names "${heads}")
string(REPLACE "-" "_" names "${names}")
string(TOUPPER "${names}" names)
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/core/ops/code_names.h" @ONLY CONTENT
    "#pragma once\n#include <cstdint>\nnamespace circlet {\nenum class Code : std::uint8_t {@names@\n};\n}\n")
