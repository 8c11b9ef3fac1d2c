// Protocol buffers as they lie in a file. Unlike generated messages, this copies no weights, sees the
// fields of newer ONNX versions, and costs nothing when the program starts. Failures are `FileError`s.
#pragma once

#include "core/base/input_file.h"

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace circlet::lower::onnx {

struct WireField {
    std::uint32_t number = 0;
    /// A varint.
    std::int64_t integer = 0;
    /// Anything else: a string, a message, a packed list, or the bytes of a float.
    std::string_view bytes;
    bool isVarint = false;

    /// These take a repeated field, packed or not.
    void appendIntegers(std::vector<std::int64_t>& into) const;
    void appendFloats(std::vector<double>& into) const;
};

std::vector<WireField> fieldsOf(std::string_view message);
/// The last field of this number; an empty one if there is none.
WireField fieldOf(std::string_view message, std::uint32_t number);

/// A file of one message, in which each field at this path of numbers that is larger than `mostBytes` is left
/// unread. It then holds zeros, which take no memory.
std::shared_ptr<const char> loadWithout(const InputFile& file, std::span<const std::uint32_t> path,
                                        std::uint64_t mostBytes);

} // namespace circlet::lower::onnx
