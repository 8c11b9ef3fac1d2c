# Writes the bytes of INPUT to OUTPUT as a C++ function called FUNCTION.
file(READ "${INPUT}" hex HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
file(WRITE "${OUTPUT}" "#include <string_view>
namespace circlet::embedded {
std::string_view ${FUNCTION}() {
    alignas(16) static const char bytes[] = \"${escaped}\";
    return {bytes, sizeof(bytes) - 1};
}
}
")
