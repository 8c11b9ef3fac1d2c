#include "tests/builder/call_case.h"

#include "core/base/text.h"
#include "core/ops/inference.h"
#include "core/run/interpreter.h"

#include <cmath>
#include <random>

namespace circlet::test {
namespace {

Index indexAt(const Shape& shape, std::int64_t position) {
    Index index(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
        index[axis] = position % shape[axis];
    }
    return index;
}

struct Built {
    Model model;
    std::vector<Array> inputs;
    TensorId result;
};

Built buildCase(const CallCase& test, std::size_t firstConstant,
                const std::optional<Array>& outputLike = {}) {
    Builder b;
    Built built;
    Ids ids;
    for (const Array& values : test.inputs) {
        ids.push_back(ids.size() >= firstConstant ? b.weights({}, values)
                                                  : b.input({}, values.type(), values.shape()));
        if (b.model().isInput(ids.back())) {
            built.inputs.push_back(values);
        }
    }
    const TensorId output =
        outputLike ? b.tensor("given", outputLike->type(), outputLike->shape()) : TensorId();
    built.result = test.call(b, ids, output);
    if (outputLike && built.result != output) {
        fail("the given output was not used");
    }
    b.output(built.result);
    built.model = b.finish();
    return built;
}

Array checkedResult(const CallCase& test, const Built& built) {
    if (const Shape dims = built.model.tensor(built.result).dims(); dims != test.shape) {
        fail("inferred {} instead of {}", formatShape(dims), formatShape(test.shape));
    }
    for (const Diagnostic& diagnostic : checkOperators(built.model)) {
        if (diagnostic.isWrongForEverybody()) {
            fail("built a wrong model: {}", diagnostic.message);
        }
    }
    Array result = runModel(built.model, built.inputs).at(0);
    for (std::int64_t at = 0; at < elementCount(test.shape); ++at) {
        const double expected = test.formula(Inputs(test.inputs), indexAt(test.shape, at));
        if (!std::islessequal(std::fabs(result.real(at) - expected),
                              test.tolerance * std::max(1.0, std::fabs(expected)))) {
            fail("element {} is {} instead of {}", formatList(indexAt(test.shape, at)), result.real(at),
                 expected);
        }
    }
    return result;
}

void checkRefused(const CallCase& test, const Array& wrongOutput, std::string_view code) {
    try {
        buildCase(test, SIZE_MAX, wrongOutput);
    } catch (const BuildError& error) {
        if (error.diagnostic().code != code) {
            fail("refused with {} instead of {}: {}", error.diagnostic().code, code, error.what());
        }
        return;
    }
    fail("took an output of {} {}", nameOf(wrongOutput.type()), formatShape(wrongOutput.shape()));
}

void checkCase(const CallCase& test) {
    const Array result = checkedResult(test, buildCase(test, SIZE_MAX));
    checkedResult(test, buildCase(test, test.firstWeight, result));
    Shape larger = test.shape.empty() ? Shape{1} : test.shape;
    ++larger.back();
    checkRefused(test, Array(result.type(), larger), "output-shape");
    checkRefused(test, Array(TensorType::COMPLEX64, test.shape), "output-type");
}

} // namespace

double Inputs::operator()(std::size_t input, const Index& index) const {
    const Shape& shape = arrays_[input].shape();
    Index own(index.end() - std::ssize(shape), index.end());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        own[axis] = shape[axis] == 1 ? 0 : own[axis];
    }
    return find(input, own).value();
}

std::optional<double> Inputs::find(std::size_t input, const Index& index) const {
    const Shape& shape = arrays_[input].shape();
    std::int64_t position = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (index.at(axis) < 0 || index[axis] >= shape[axis]) {
            return std::nullopt;
        }
        position = position * shape[axis] + index[axis];
    }
    return flat(input, position);
}

Array floats(Shape shape, double low, double high) {
    static std::mt19937 random(5);
    Array values(TensorType::FLOAT32, std::move(shape));
    for (std::int64_t at = 0; at < values.size(); ++at) {
        values.setReal(at, low + (high - low) * static_cast<double>(random()) / 0x1p32);
    }
    return values;
}

Array ints(Shape shape, const std::vector<std::int64_t>& values) {
    return Array::ofIntegers(TensorType::INT32, std::move(shape), values);
}

double sumOver(const Shape& shape, const std::function<double(const Index&)>& term) {
    double sum = 0;
    for (std::int64_t at = 0; at < elementCount(shape); ++at) {
        sum += term(indexAt(shape, at));
    }
    return sum;
}

std::string failuresOf(const std::vector<CallCase>& cases) {
    std::string failures;
    for (const CallCase& test : cases) {
        try {
            checkCase(test);
        } catch (const std::exception& error) {
            failures += fmt::format("\n{}: {}", test.name, error.what());
        }
    }
    return failures;
}

} // namespace circlet::test
