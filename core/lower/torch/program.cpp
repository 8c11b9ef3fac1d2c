#include "core/lower/torch/program.h"

#include "core/base/checked.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace circlet::lower::torch {
namespace {

/// A broadcast view is larger than its storage, but no real one by this much.
constexpr std::int64_t maxExpandedBytes = std::int64_t{1} << 30;

/// How many elements lie between the view's first and its last, both included.
std::optional<std::int64_t> reachOf(const TensorMeta& meta) {
    std::optional<std::int64_t> reach = 1;
    for (std::size_t axis = 0; axis < meta.dims.size() && reach; ++axis) {
        const auto step = checkedMultiply(meta.dims[axis] - 1, meta.strides[axis]);
        reach = step && *step >= 0 ? checkedAdd(*reach, *step) : std::nullopt;
    }
    return reach;
}

} // namespace

std::optional<TensorType> typeOfCode(std::int64_t dtype) {
    static const std::map<std::int64_t, TensorType> types = {
        {1, TensorType::UINT8},     {2, TensorType::INT8},    {3, TensorType::INT16},
        {4, TensorType::INT32},     {5, TensorType::INT64},   {6, TensorType::FLOAT16},
        {7, TensorType::FLOAT32},   {8, TensorType::FLOAT64}, {12, TensorType::BOOL},
        {13, TensorType::BFLOAT16}, {28, TensorType::UINT16}};
    const auto found = types.find(dtype);
    return found == types.end() ? std::nullopt : std::optional(found->second);
}

bool TensorMeta::isContiguous() const {
    std::optional<std::int64_t> expected = 1;
    for (std::size_t axis = exampleSizes.size(); axis-- > 0;) {
        if (!expected || (exampleSizes[axis] != 1 && strides[axis] != *expected)) {
            return false;
        }
        expected = checkedMultiply(*expected, exampleSizes[axis]);
    }
    return true;
}

bool TensorMeta::sameShape(const TensorMeta& other) const {
    return dims == other.dims && symbols == other.symbols;
}

std::string modulePathOf(std::string_view moduleStack) {
    const std::string_view innermost = moduleStack.substr(moduleStack.rfind(';') + 1);
    const std::vector<std::string_view> fields = split(innermost, ',');
    if (fields.size() < 3 || fields[0].starts_with("_empty_nn_module_stack")) {
        return {};
    }
    // A path such as "layers.slice(None, 2, None)._modules.0" holds commas, and then so does its key.
    const std::size_t perPart = (fields.size() - 1) / 2;
    const std::string_view first = fields[fields.size() - 1 - perPart];
    return {first.data(), fields.back().data() - 1};
}

std::string formatArgument(const Argument& argument) {
    using enum Argument::Kind;
    switch (argument.kind) {
    case None: return "None";
    case Int: return std::to_string(argument.integer);
    case Float: return formatNumber(argument.real);
    case Bool: return argument.integer != 0 ? "True" : "False";
    case String: return inQuotes(argument.text);
    case Dtype: {
        const auto type = typeOfCode(argument.integer);
        return type ? nameOf(*type) : fmt::format("dtype {}", argument.integer);
    }
    case List: {
        std::vector<std::string> items;
        for (const Argument& item : argument.items) {
            items.push_back(formatArgument(item));
        }
        return "[" + joined(items, ", ") + "]";
    }
    default: return printable(argument.text);
    }
}

Bytes StoredTensor::denseBytes(std::string_view name) const {
    const std::optional<TensorType> type = typeOfCode(meta.dtype);
    if (!type) {
        fail("{} has PyTorch's dtype {}, which Circle cannot compute with", inQuotes(name), meta.dtype);
    }
    const auto width = static_cast<std::int64_t>(elementSize(*type));
    const auto count = elementCount(meta.dims);
    if (count == 0) {
        return {};
    }
    const auto reach = count ? reachOf(meta) : std::nullopt;
    const auto available = static_cast<std::int64_t>(storage.size()) / width;
    if (!reach || meta.storageOffset < 0 || *reach > available - meta.storageOffset ||
        *count > std::max(available, maxExpandedBytes / width)) {
        fail<FileError>("the stored tensor {} (sizes {}, strides {}, offset {}) does not fit its {}",
                        inQuotes(name), formatList(meta.dims), formatList(meta.strides), meta.storageOffset,
                        counted(available, "element"));
    }
    Bytes reached = storage.slice(meta.storageOffset * width, *reach * width);
    if (meta.isContiguous()) {
        return reached;
    }
    return Bytes(Array(*type, {*reach}, reached.load()).strided(meta.dims, meta.strides).block());
}

} // namespace circlet::lower::torch
