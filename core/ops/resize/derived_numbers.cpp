// Single numbers that were worked out from a size: the 1/N of a mean, or the width that turns an index into
// a row and a column.

#include "core/base/error.h"
#include "core/model/constants.h"
#include "core/ops/resize/site.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace circlet::resize {
namespace {

/// The value of a constant whose elements are all the same, also behind a DEQUANTIZE.
std::optional<double> uniformValue(const Model& model, TensorId id) {
    if (const OpId producer = model.producer(id);
        producer.valid() && model.opcode(producer) == Opcode::DEQUANTIZE) {
        id = model.op(producer).input(0);
    }
    std::optional<Array> values = smallConstant(model, id);
    if (values && isInteger(values->type()) && model.tensor(id).isQuantized()) {
        values = dequantize(*values, *model.tensor(id).quantization);
    }
    if (!values || values->size() == 0 || !(isFloat(values->type()) || isInteger(values->type()))) {
        return std::nullopt;
    }
    const std::vector<double> all = values->toDoubles();
    return std::ranges::count(all, all[0]) == std::ssize(all) ? std::optional(all[0]) : std::nullopt;
}

bool isClose(double a, double b) {
    return std::abs(a - b) <= 1e-3 * std::abs(b); // FLOAT16 is no closer.
}

/// N to a power, times N - 1 to another.
struct Formula {
    double power = 0;
    double powerOfOneLess = 0;

    double at(std::int64_t count) const {
        return std::pow(static_cast<double>(count), power) *
               std::pow(static_cast<double>(count - 1), powerOfOneLess);
    }
};

constexpr std::array<Formula, 7> formulas{{{-1}, {1}, {-0.5}, {0.5}, {0, -1}, {0, 1}, {1, -1}}};
/// The first of them, which alone are tried where nothing but the number points to a size.
constexpr std::size_t plainFormulas = 4;
/// The first of those, which take no root.
constexpr std::size_t wholeFormulas = 2;

struct Derivation {
    Factor size;
    Formula formula;
};

std::optional<Derivation> derivationOf(double value, const Factor& size,
                                       std::size_t tried = formulas.size()) {
    for (const Formula& formula : std::span(formulas).first(tried)) {
        if (size.outdates() && size.was > 1 && isClose(std::abs(value), formula.at(size.was))) {
            return Derivation{size, formula};
        }
    }
    return std::nullopt;
}

/// Tries each dimension but the batch, and each run of neighbours.
std::optional<Derivation> derivationAmong(double value, const std::vector<Factor>& sizes) {
    // The constants of activation functions and of pixel values, which images match by chance.
    constexpr std::array everyday{0.5, 2.0, 1 / 6.0,   6.0,       0.707,    1.414,
                                  0.2, 0.1, 1 / 128.0, 1 / 255.0, 1 / 256.0};
    if (sizes.size() == 4 &&
        std::ranges::any_of(everyday, [&](double each) { return isClose(value, each); })) {
        return std::nullopt;
    }
    for (std::size_t count = 1; count <= sizes.size(); ++count) {
        for (std::size_t first = 0; first + count <= sizes.size(); ++first) {
            const auto run = std::span(sizes).subspan(first, count);
            // The 1/√d of attention often matches the number of heads times the length.
            const bool mayBeRoot = std::ranges::all_of(run, &Factor::outdates);
            const auto found = derivationOf(value, productOf(run), mayBeRoot ? plainFormulas : wholeFormulas);
            if (found && std::ranges::none_of(run, &Factor::isBatch)) {
                return found;
            }
        }
    }
    return std::nullopt;
}

/// A sum of products may be divided by their number, or by that times a dimension of the result.
std::optional<Derivation> derivationForTerms(double value, const Factor& count,
                                             const std::vector<Factor>& sizes) {
    std::optional<Derivation> found = derivationOf(value, count);
    for (auto size = sizes.begin(); !found && count.outdates() && size != sizes.end(); ++size) {
        found = derivationOf(value, count * *size, wholeFormulas);
    }
    return found;
}

/// An index is divided by a size, or taken from the last one.
std::optional<Derivation> derivationForIndex(const Site& site, double value) {
    const double count = std::abs(value) < 1 ? 1 / std::abs(value) : std::abs(value);
    for (const std::int64_t more : {0, 1}) {
        for (const Factor& size : site.knowledge.changedFrom(std::llround(std::min(count, 1e18)) + more)) {
            if (const auto found = derivationOf(value, size); found && !size.isBatch()) {
                return found;
            }
        }
    }
    return std::nullopt;
}

void offer(Site& site, std::size_t slot, double value, const Derivation& derivation, bool isLikely) {
    const Factor& size = derivation.size;
    const Reading same{"constant=same", fmt::format("keeps its constant {:.6g}", value)};
    if (size.is == dynamicDim && isLikely) {
        fail("its constant {:.6g} comes from a size of {}, which cannot be dynamic then", value, size.was);
    }
    const double gain = size.is > 0 ? derivation.formula.at(size.is) / derivation.formula.at(size.was) : 0;
    if (!std::isnormal(gain)) {
        site.choose({same}, false);
        return;
    }
    const Reading follows{"constant=follows",
                          fmt::format("has its constant {:.6g} from a size of {}, and so {:.6g} at {}", value,
                                      size.was, value * gain, size.is)};
    if (site.prefers(follows, same, isLikely)) {
        site.rewrite.gains.emplace_back(static_cast<int>(slot), gain);
    }
}

} // namespace

void adaptReduction(Site& site) {
    const Opcode opcode = site.definition.opcode;
    const Terms earlier = site.knowledge.termsOf(site.input);
    if (!site.changed(site.input) && !earlier.count.outdates()) {
        return;
    }
    Terms terms{.kind = opcode == Opcode::SUM    ? Terms::Kind::Sum
                        : opcode == Opcode::MEAN ? Terms::Kind::Weighted
                                                 : Terms::Kind::Index};
    if (earlier.kind == Terms::Kind::Sum && opcode == Opcode::SUM) {
        terms = earlier;
    }
    const std::vector<Factor> sizes = site.sizes(site.input);
    for (const std::int64_t axis : constantIntegers(site.model, site.op.input(1)).value_or(Integers())) {
        if (const std::optional<int> index = normalizedAxis(axis, sizes.size())) {
            terms.count = terms.count * sizes[static_cast<std::size_t>(*index)];
        }
    }
    site.rewrite.terms = terms.count.outdates() ? terms : earlier;
}

void followDerivedNumbers(Site& site) {
    const Opcode opcode = site.definition.opcode;
    const bool scales = opcode == Opcode::MUL || opcode == Opcode::DIV;
    for (const TensorId id : site.op.inputs) {
        if (!site.rewrite.terms.count.outdates()) {
            site.rewrite.terms = site.knowledge.termsOf(id);
        }
    }
    for (std::size_t slot = 0; site.op.inputs.size() == 2 && slot < 2; ++slot) {
        const TensorId other = site.op.inputs[1 - slot];
        const Terms terms = site.knowledge.termsOf(other);
        const bool isIndex = terms.kind == Terms::Kind::Index;
        if (!isIndex && !(scales && site.changed(other)) && !terms.count.outdates()) {
            continue;
        }
        const std::optional<double> value = uniformValue(site.model, site.op.inputs[slot]);
        if (!value || !std::isnormal(*value) || std::abs(*value) == 1) {
            continue;
        }
        if (!isIndex && !scales) {
            if (std::abs(*value) == static_cast<double>(terms.count.was)) {
                offer(site, slot, *value, {terms.count, {1}}, false);
            }
            continue;
        }
        if (const auto found = isIndex ? derivationForIndex(site, *value)
                                       : derivationForTerms(*value, terms.count, site.sizes(other))) {
            offer(site, slot, *value, *found, true);
        } else if (terms.kind == Terms::Kind::Sum) {
            offer(site, slot, *value, {terms.count, {opcode == Opcode::DIV && slot == 1 ? 1.0 : -1.0}},
                  false);
        } else if (const auto byChance = derivationAmong(*value, site.sizes(other))) {
            offer(site, slot, *value, *byChance, false);
        }
        site.rewrite.terms = isIndex ? terms : Terms();
    }
}

} // namespace circlet::resize
