#include "core/lower/input_shapes.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>

namespace circlet::lower {
namespace {

const SourceValue& inputCalled(const std::vector<SourceValue>& inputs, const std::string& key) {
    if (const auto named = std::ranges::find(inputs, key, &SourceValue::name); named != inputs.end()) {
        return *named;
    }
    if (const auto position = parseInteger(key); position >= 0 && position < std::ssize(inputs)) {
        return inputs[*position];
    }
    std::vector<std::string> names;
    std::ranges::transform(inputs, std::back_inserter(names), &SourceValue::name);
    fail("there is no input {}; the inputs are: {}", inQuotes(key), printable(joined(names, ", ")));
}

} // namespace

std::map<std::string, Shape> shapesByName(const std::vector<SourceValue>& inputs,
                                          const std::map<std::string, Shape>& requests) {
    std::map<std::string, Shape> shapes;
    for (const auto& [key, requested] : requests) {
        const SourceValue& input = inputCalled(inputs, key);
        const auto fits = [](std::int64_t stated, std::int64_t wanted) {
            return wanted <= INT32_MAX && (stated == dynamicDim || stated == wanted);
        };
        if (input.type && !std::ranges::equal(input.dims, requested, fits)) {
            fail("the input {} is {} in the source, so it cannot be {}; only a dynamic size can be given "
                 "here, and resize changes the others",
                 inQuotes(input.name), formatShape(input.dims), formatShape(requested));
        }
        if (!shapes.emplace(input.name, requested).second) {
            fail("the input {} is given two shapes", inQuotes(input.name));
        }
    }
    return shapes;
}

} // namespace circlet::lower
