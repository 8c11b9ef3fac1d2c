#include "core/analysis/non_finite.h"

#include "core/base/text.h"
#include "core/model/object.h"

#include <algorithm>
#include <cmath>

namespace circlet {
namespace {

std::optional<NonFinite> nonFiniteIn(const Model& model, TensorId id, const Array& array) {
    const std::vector<double> values = isFloat(array.type()) ? array.toDoubles() : std::vector<double>();
    const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
    if (bad == values.end()) {
        return std::nullopt;
    }
    const OpId op = model.producer(id);
    const std::string name = inQuotes(elided(model.tensor(id).name, 60));
    const std::string subject =
        op.valid() ? fmt::format("{} {} {} is the first to give", objectName(model, Object::of(op)),
                                 printable(model.typeName(op)), name)
                   : fmt::format("input {} holds", name);
    return NonFinite{id, op,
                     fmt::format("{} {}, at element {}", subject, std::isnan(*bad) ? "NaN" : "an infinity",
                                 bad - values.begin())};
}

} // namespace

std::optional<NonFinite> findNonFinite(const Model& model, const EntryPoint& entry,
                                       const std::vector<Array>& inputs, RunOptions options) {
    std::optional<NonFinite> found;
    options.referenceKernels = true;
    options.keepTensors = false;
    options.observer = [&](TensorId id, const Array& values) {
        found = nonFiniteIn(model, id, values);
        if (found) {
            throw Cancelled();
        }
    };
    try {
        Interpreter(model, entry, std::move(options)).run(inputs);
    } catch (const Cancelled&) {
        if (!found) {
            throw;
        }
    }
    return found;
}

} // namespace circlet
