#include "core/edit/legalize/algebra.h"

#include "core/ops/geometry.h"

#include <algorithm>
#include <cmath>

namespace circlet {
namespace {

/// No pattern is deeper, and it bounds the work at each operator of a long chain.
constexpr int deepestExpression = 6;

/// The small whole power that a SQUARE or POW takes; 0 for anything else.
int powerAt(const GraphReader& graph, OpId id) {
    if (graph.opcode(id) == Opcode::SQUARE) {
        return 2;
    }
    const double power =
        graph.opcode(id) == Opcode::POW ? graph.uniformValue(graph.input(id, 1)).value_or(0) : 0;
    return power == 2 || power == 3 ? static_cast<int>(power) : 0;
}

/// It has no fused activation, and no more operands than a formula shows.
bool isPlain(const GraphReader& graph, OpId id) {
    const Operator& op = graph.model().op(id);
    return op.inputs.size() <= 2 && op.outputs.size() == 1 && !graph.hasActivation(id);
}

bool isProduct(const GraphReader& graph, OpId id) {
    return (graph.is(id, {Opcode::MUL, Opcode::DIV}) || powerAt(graph, id) != 0) &&
           graph.isFloat32(graph.output(id)) && isPlain(graph, id);
}

// NOLINTBEGIN(misc-no-recursion): `depth` bounds it.
void addFactorsOf(const GraphReader& graph, OpId id, int depth, Product& product);

void addFactor(const GraphReader& graph, TensorId id, int depth, Product& product) {
    if (const auto value = graph.uniformValue(id)) {
        product.scale *= *value;
    } else if (const OpId source = graph.privateProducer(id); depth > 0 && isProduct(graph, source)) {
        addFactorsOf(graph, source, depth - 1, product);
    } else {
        product.factors.push_back(id);
    }
}

void addFactorsOf(const GraphReader& graph, OpId id, int depth, Product& product) {
    if (const int power = powerAt(graph, id); power != 0) {
        product.factors.insert(product.factors.end(), static_cast<std::size_t>(power), graph.input(id));
        return;
    }
    addFactor(graph, graph.input(id), depth, product);
    const TensorId second = graph.input(id, 1);
    if (graph.opcode(id) == Opcode::MUL) {
        addFactor(graph, second, depth, product);
    } else if (const auto value = graph.uniformValue(second)) {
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

std::optional<Cubic> cubicAt(const GraphReader& graph, OpId id, TensorId x, int depth);

std::optional<Cubic> cubicOf(const GraphReader& graph, TensorId id, TensorId x, int depth) {
    if (id == x) {
        return Cubic{0, 1};
    }
    if (const auto value = graph.uniformValue(id)) {
        return Cubic{*value};
    }
    const OpId source = graph.privateProducer(id);
    return source.valid() && depth > 0 && isPlain(graph, source) ? cubicAt(graph, source, x, depth - 1)
                                                                 : std::nullopt;
}

std::optional<Cubic> cubicAt(const GraphReader& graph, OpId id, TensorId x, int depth) {
    const int power = powerAt(graph, id);
    if (power == 0 && !graph.is(id, {Opcode::ADD, Opcode::SUB, Opcode::MUL, Opcode::DIV})) {
        return std::nullopt;
    }
    auto a = cubicOf(graph, graph.input(id), x, depth);
    const auto b = power != 0 || !a ? a : cubicOf(graph, graph.input(id, 1), x, depth);
    if (!a || !b) {
        return std::nullopt;
    }
    if (graph.is(id, {Opcode::ADD, Opcode::SUB})) {
        const double sign = graph.opcode(id) == Opcode::ADD ? 1 : -1;
        std::ranges::transform(*a, *b, a->begin(),
                               [sign](double left, double right) { return left + sign * right; });
        return a;
    }
    if (graph.opcode(id) == Opcode::DIV) {
        return *b == Cubic{(*b)[0]} ? multiplied(*a, {1 / (*b)[0]}) : std::nullopt;
    }
    const auto product = multiplied(*a, *b);
    return product && power == 3 ? multiplied(*product, *a) : product;
}
// NOLINTEND(misc-no-recursion)

bool isNearCubic(const std::optional<Cubic>& found, const Cubic& expected) {
    return found && std::ranges::equal(*found, expected, isNear);
}

bool isRoot(const GraphReader& graph, OpId id, bool inverse) {
    if (graph.opcode(id) == Opcode::POW) {
        return graph.uniformValue(graph.input(id, 1)) == (inverse ? -0.5 : 0.5);
    }
    return graph.opcode(id) == (inverse ? Opcode::RSQRT : Opcode::SQRT);
}

/// Takes the RSQRT out of the factors, or the SQRT out of the divisors.
OpId takeRoot(const GraphReader& graph, Product& product) {
    const bool divides = !product.divisors.empty();
    std::vector<TensorId>& list = divides ? product.divisors : product.factors;
    const auto found =
        std::ranges::find_if(list, [&](TensorId id) { return isRoot(graph, graph.producer(id), !divides); });
    if (found == list.end()) {
        return {};
    }
    const OpId root = graph.privateProducer(*found);
    list.erase(found);
    return root;
}

} // namespace

bool GraphReader::is(OpId id, std::initializer_list<Opcode> opcodes) const {
    return std::ranges::find(opcodes, opcode(id)) != opcodes.end();
}

OpId GraphReader::producer(TensorId id) const {
    const OpId found = model().producer(id);
    return inScope(found) ? found : OpId();
}

OpId GraphReader::privateProducer(TensorId id) const {
    const auto readers = model().consumers(id);
    const auto isOther = [&](const Use& use) { return use.op != readers.front().op; };
    return readers.empty() || model().isOutput(id) || std::ranges::any_of(readers, isOther) ? OpId()
                                                                                            : producer(id);
}

std::optional<double> GraphReader::uniformValue(TensorId id) const {
    constexpr std::int64_t mostElements = 1 << 16;
    if (!model().isConstant(id)) {
        return std::nullopt;
    }
    const Tensor& tensor = model().tensor(id);
    const auto values = isFloat(tensor.type) || (isInteger(tensor.type) && !tensor.isQuantized())
                            ? smallConstant(model(), id, mostElements)
                            : std::nullopt;
    if (!values || values->size() == 0) {
        return std::nullopt;
    }
    const double first = values->real(0);
    for (std::int64_t index = 1; index < values->size(); ++index) {
        if (values->real(index) != first) {
            return std::nullopt;
        }
    }
    return first;
}

std::optional<Product> productAt(const GraphReader& graph, OpId id) {
    if (!isProduct(graph, id)) {
        return std::nullopt;
    }
    Product product;
    addFactorsOf(graph, id, 2, product);
    return product;
}

bool isCubic(const GraphReader& graph, TensorId id, TensorId x, const Cubic& expected) {
    return isNearCubic(cubicOf(graph, id, x, deepestExpression), expected);
}

bool computesCubic(const GraphReader& graph, OpId id, TensorId x, const Cubic& expected) {
    return isNearCubic(cubicAt(graph, id, x, deepestExpression), expected);
}

bool isNear(double value, double expected) {
    return std::abs(value - expected) <= 5e-5 * std::abs(expected);
}

std::optional<WithConstant> withConstant(const GraphReader& graph, OpId id, Opcode opcode) {
    if (graph.opcode(id) != opcode || !isPlain(graph, id)) {
        return std::nullopt;
    }
    for (const std::size_t slot : {1, 0}) {
        if (const auto value = graph.uniformValue(graph.input(id, slot))) {
            return WithConstant{graph.input(id, 1 - slot), *value};
        }
    }
    return std::nullopt;
}

bool isMeanOver(const GraphReader& graph, OpId id, const std::vector<std::int64_t>& axes) {
    if (graph.opcode(id) != Opcode::MEAN || !graph.options(id).flag("keep_dims")) {
        return false;
    }
    const auto found = graph.integers(graph.input(id, 1));
    const std::size_t rank = graph.dims(graph.input(id)).size();
    const auto fits = [rank](std::int64_t axis) { return normalizedAxis(axis, rank).has_value(); };
    return found && std::ranges::all_of(axes, fits) && axisMask(*found, rank) == axisMask(axes, rank);
}

std::optional<Normalizing> normalizingAt(const GraphReader& graph, OpId id) {
    const bool isBare = isRoot(graph, id, true) && graph.isFloat32(graph.output(id));
    std::optional<Product> product = isBare ? Product() : productAt(graph, id);
    if (!product || product->scale != 1) {
        return std::nullopt;
    }
    const OpId root = isBare ? id : takeRoot(graph, *product);
    const auto sum = root.valid() ? withConstant(graph, graph.privateProducer(graph.input(root)), Opcode::ADD)
                                  : std::nullopt;
    // A runtime may read an epsilon of 0 as its own default.
    if (!sum || sum->value <= 0 || !product->divisors.empty()) {
        return std::nullopt;
    }
    Normalizing result{.variance = graph.privateProducer(sum->other), .epsilon = sum->value};
    for (const TensorId factor : product->factors) {
        TensorId& place = graph.model().isConstant(factor) ? result.gain : result.x;
        if (std::exchange(place, factor).valid()) {
            return std::nullopt;
        }
    }
    return graph.opcode(result.variance) == Opcode::MEAN ? std::optional(result) : std::nullopt;
}

std::optional<std::vector<float>> channelValues(const GraphReader& graph, TensorId id, const Shape& dims) {
    if (dims.empty() || dims.back() <= 0 || !graph.model().isConstant(id) || !graph.isFloat32(id)) {
        return std::nullopt;
    }
    const std::int64_t channels = dims.back();
    const auto values = smallConstant(graph.model(), id, channels);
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

} // namespace circlet
