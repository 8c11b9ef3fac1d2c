#include "core/passes/fusion/algebra.h"

#include "core/model/constants.h"
#include "core/ops/geometry.h"

#include <algorithm>
#include <cmath>

namespace circlet::passes {
namespace {

/// No pattern is deeper, and it bounds the work at each operator of a long chain.
constexpr int deepestExpression = 6;

/// The small whole power that a SQUARE or POW takes; 0 for anything else.
int powerAt(const Rewriter& rewriter, OpId id) {
    if (rewriter.opcode(id) == Opcode::SQUARE) {
        return 2;
    }
    const double power =
        rewriter.opcode(id) == Opcode::POW ? rewriter.uniformValue(rewriter.input(id, 1)).value_or(0) : 0;
    return power == 2 || power == 3 ? static_cast<int>(power) : 0;
}

bool isProduct(const Rewriter& rewriter, OpId id) {
    return (rewriter.is(id, {Opcode::MUL, Opcode::DIV}) || powerAt(rewriter, id) != 0) &&
           rewriter.isFloat32(rewriter.output(id)) && !rewriter.hasActivation(id);
}

// NOLINTBEGIN(misc-no-recursion): `depth` bounds it.
void addFactorsOf(const Rewriter& rewriter, OpId id, int depth, Product& product);

void addFactor(const Rewriter& rewriter, TensorId id, int depth, Product& product) {
    if (const auto value = rewriter.uniformValue(id)) {
        product.scale *= *value;
    } else if (const OpId source = rewriter.privateProducer(id); depth > 0 && isProduct(rewriter, source)) {
        addFactorsOf(rewriter, source, depth - 1, product);
    } else {
        product.factors.push_back(id);
    }
}

void addFactorsOf(const Rewriter& rewriter, OpId id, int depth, Product& product) {
    if (const int power = powerAt(rewriter, id); power != 0) {
        product.factors.insert(product.factors.end(), static_cast<std::size_t>(power), rewriter.input(id));
        return;
    }
    addFactor(rewriter, rewriter.input(id), depth, product);
    const TensorId second = rewriter.input(id, 1);
    if (rewriter.opcode(id) == Opcode::MUL) {
        addFactor(rewriter, second, depth, product);
    } else if (const auto value = rewriter.uniformValue(second)) {
        product.scale /= *value;
    } else {
        product.divisors.push_back(second);
    }
}

std::optional<Cubic> multiplied(const Cubic& a, const Cubic& b) {
    Cubic result{};
    for (std::size_t i = 0; i < a.size(); ++i) {
        for (std::size_t j = 0; j < b.size(); ++j) {
            if (i + j < result.size()) {
                result[i + j] += a[i] * b[j];
            } else if (a[i] * b[j] != 0) {
                return std::nullopt;
            }
        }
    }
    return result;
}

std::optional<Cubic> cubicAt(const Rewriter& rewriter, OpId id, TensorId x, int depth);

std::optional<Cubic> cubicOf(const Rewriter& rewriter, TensorId id, TensorId x, int depth) {
    if (id == x) {
        return Cubic{0, 1};
    }
    if (const auto value = rewriter.uniformValue(id)) {
        return Cubic{*value};
    }
    const OpId source = rewriter.privateProducer(id);
    return source.valid() && depth > 0 && !rewriter.hasActivation(source)
               ? cubicAt(rewriter, source, x, depth - 1)
               : std::nullopt;
}

std::optional<Cubic> cubicAt(const Rewriter& rewriter, OpId id, TensorId x, int depth) {
    const int power = powerAt(rewriter, id);
    if (power == 0 && !rewriter.is(id, {Opcode::ADD, Opcode::SUB, Opcode::MUL, Opcode::DIV})) {
        return std::nullopt;
    }
    auto a = cubicOf(rewriter, rewriter.input(id), x, depth);
    const auto b = power != 0 || !a ? a : cubicOf(rewriter, rewriter.input(id, 1), x, depth);
    if (!a || !b) {
        return std::nullopt;
    }
    if (rewriter.is(id, {Opcode::ADD, Opcode::SUB})) {
        const double sign = rewriter.opcode(id) == Opcode::ADD ? 1 : -1;
        std::ranges::transform(*a, *b, a->begin(),
                               [sign](double left, double right) { return left + sign * right; });
        return a;
    }
    if (rewriter.opcode(id) == Opcode::DIV) {
        return *b == Cubic{(*b)[0]} ? multiplied(*a, {1 / (*b)[0]}) : std::nullopt;
    }
    const auto product = multiplied(*a, *b);
    return product && power == 3 ? multiplied(*product, *a) : product;
}
// NOLINTEND(misc-no-recursion)

bool isNearCubic(const std::optional<Cubic>& found, const Cubic& expected) {
    return found && std::ranges::equal(*found, expected, isNear);
}

bool isRoot(const Rewriter& rewriter, OpId id, bool inverse) {
    if (rewriter.opcode(id) == Opcode::POW) {
        return rewriter.uniformValue(rewriter.input(id, 1)) == (inverse ? -0.5 : 0.5);
    }
    return rewriter.opcode(id) == (inverse ? Opcode::RSQRT : Opcode::SQRT);
}

/// Takes the RSQRT out of the factors, or the SQRT out of the divisors.
OpId takeRoot(const Rewriter& rewriter, Product& product) {
    const bool divides = !product.divisors.empty();
    std::vector<TensorId>& list = divides ? product.divisors : product.factors;
    const auto found = std::ranges::find_if(
        list, [&](TensorId id) { return isRoot(rewriter, rewriter.producer(id), !divides); });
    if (found == list.end()) {
        return {};
    }
    const OpId root = rewriter.privateProducer(*found);
    list.erase(found);
    return root;
}

} // namespace

std::optional<Product> productAt(const Rewriter& rewriter, OpId id) {
    if (!isProduct(rewriter, id)) {
        return std::nullopt;
    }
    Product product;
    addFactorsOf(rewriter, id, 2, product);
    return product;
}

bool isCubic(const Rewriter& rewriter, TensorId id, TensorId x, const Cubic& expected) {
    return isNearCubic(cubicOf(rewriter, id, x, deepestExpression), expected);
}

bool computesCubic(const Rewriter& rewriter, OpId id, TensorId x, const Cubic& expected) {
    return isNearCubic(cubicAt(rewriter, id, x, deepestExpression), expected);
}

bool isNear(double value, double expected) {
    return std::abs(value - expected) <= 5e-5 * std::abs(expected);
}

std::optional<WithConstant> withConstant(const Rewriter& rewriter, OpId id, Opcode opcode) {
    if (rewriter.opcode(id) != opcode || rewriter.hasActivation(id)) {
        return std::nullopt;
    }
    for (const std::size_t slot : {1, 0}) {
        if (const auto value = rewriter.uniformValue(rewriter.input(id, slot))) {
            return WithConstant{rewriter.input(id, 1 - slot), *value};
        }
    }
    return std::nullopt;
}

bool isMeanOver(const Rewriter& rewriter, OpId id, const std::vector<std::int64_t>& axes) {
    if (rewriter.opcode(id) != Opcode::MEAN || !rewriter.options(id).flag("keep_dims")) {
        return false;
    }
    const auto found = rewriter.integers(rewriter.input(id, 1));
    const std::size_t rank = rewriter.dims(rewriter.input(id)).size();
    const auto fits = [rank](std::int64_t axis) { return normalizedAxis(axis, rank).has_value(); };
    return found && std::ranges::all_of(axes, fits) && axisMask(*found, rank) == axisMask(axes, rank);
}

std::optional<Normalizing> normalizingAt(const Rewriter& rewriter, OpId id) {
    const bool isBare = isRoot(rewriter, id, true) && rewriter.isFloat32(rewriter.output(id));
    std::optional<Product> product = isBare ? Product() : productAt(rewriter, id);
    if (!product || product->scale != 1) {
        return std::nullopt;
    }
    const OpId root = isBare ? id : takeRoot(rewriter, *product);
    const auto sum = root.valid()
                         ? withConstant(rewriter, rewriter.privateProducer(rewriter.input(root)), Opcode::ADD)
                         : std::nullopt;
    // A runtime may read an epsilon of 0 as its own default.
    if (!sum || sum->value <= 0 || !product->divisors.empty()) {
        return std::nullopt;
    }
    Normalizing result{.variance = rewriter.privateProducer(sum->other), .epsilon = sum->value};
    for (const TensorId factor : product->factors) {
        TensorId& place = rewriter.model().isConstant(factor) ? result.gain : result.x;
        if (std::exchange(place, factor).valid()) {
            return std::nullopt;
        }
    }
    return rewriter.opcode(result.variance) == Opcode::MEAN ? std::optional(result) : std::nullopt;
}

std::optional<std::vector<float>> channelValues(const Rewriter& rewriter, TensorId id, const Shape& dims) {
    if (dims.empty() || dims.back() <= 0 || !rewriter.model().isConstant(id) || !rewriter.isFloat32(id)) {
        return std::nullopt;
    }
    const std::int64_t channels = dims.back();
    const auto values = smallConstant(rewriter.model(), id, channels);
    if (!values || values->shape().size() > dims.size() ||
        (values->size() != 1 && values->shape().back() != channels)) {
        return std::nullopt;
    }
    std::vector<float> result = values->toFloats();
    if (result.empty() || !std::ranges::all_of(result, [](float value) { return std::isfinite(value); })) {
        return std::nullopt;
    }
    result.resize(static_cast<std::size_t>(channels), float(result.front()));
    return result;
}

} // namespace circlet::passes
