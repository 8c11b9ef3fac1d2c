#include "core/lower/torch/call.h"

#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/lower/session.h"
#include "core/lower/torch/scope.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace circlet::lower::torch {
namespace {

/// They choose where and how a tensor is kept, or its type, which the archive states anyway.
bool isStorageArgument(std::string_view name) {
    static const std::set<std::string_view> names = {
        "device",       "layout",        "pin_memory",    "memory_format", "non_blocking", "dtype",
        "cudnn_enable", "cudnn_enabled", "half_to_float", "sparse_grad",   "implicit"};
    return names.contains(name);
}

Array scalarOf(const Argument& number, TensorType type) {
    if (type == TensorType::BOOL) {
        return Array::filled(type, {}, number.number() != 0 ? 1 : 0);
    }
    if (isFloat(type)) {
        return Array::filled(type, {}, number.number());
    }
    return number.kind == Argument::Kind::Float ? Array::filled(type, {}, std::trunc(number.real))
                                                : Array::ofIntegers(type, {}, {number.integer});
}

} // namespace

TensorType loweredType(const TensorMeta& meta) {
    const std::optional<TensorType> type = typeOfCode(meta.dtype);
    if (!type) {
        fail("Circle cannot compute with PyTorch's dtype {} (complex, quantised or an 8-bit float)",
             meta.dtype);
    }
    return isFloat(*type) ? TensorType::FLOAT32 : *type;
}

const Argument* AtenCall::find(std::string_view name) {
    for (std::size_t index = 0; index < node_.inputs.size(); ++index) {
        if (const NamedArgument& input = node_.inputs[index]; input.name == name) {
            read_[index] = true;
            return input.value.kind == Argument::Kind::None ? nullptr : &input.value;
        }
    }
    return nullptr;
}

const Argument& AtenCall::require(std::string_view name) {
    const Argument* argument = find(name);
    if (argument == nullptr) {
        fail("it is supported only with the argument {}", name);
    }
    return *argument;
}

void AtenCall::ignore(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
        find(name);
    }
}

Value AtenCall::valueOf(const Argument& argument) {
    using enum Argument::Kind;
    if (first_ && &argument == &node_.inputs.front().value) {
        return first_;
    }
    if (argument.isNamed()) {
        return scope_.read(argument.text);
    }
    if (!argument.isNumber()) {
        fail("{} stands where a tensor or a number belongs", elided(formatArgument(argument), 60));
    }
    const TensorType integral = argument.kind == Bool ? TensorType::BOOL : TensorType::INT64;
    return constant(scalarOf(argument, argument.kind == Float ? TensorType::FLOAT32 : integral));
}

Value AtenCall::tensor(std::string_view name) {
    return valueOf(require(name));
}

Value AtenCall::tensorAs(std::string_view name, TensorType type) {
    const Argument& argument = require(name);
    return argument.isNumber() ? constant(scalarOf(argument, type)) : cast(valueOf(argument), type);
}

Values AtenCall::tensors(std::string_view name) {
    const Argument& list = require(name);
    if (list.kind != Argument::Kind::List) {
        refuse(name, "is not a list");
    }
    Values values;
    for (const Argument& item : list.items) {
        values.push_back(item.kind == Argument::Kind::None ? Value() : valueOf(item));
    }
    return values;
}

Value AtenCall::untransposed(std::string_view name) {
    const Argument& argument = require(name);
    return argument.isNamed() ? scope_.readUntransposed(argument.text) : Value();
}

Size AtenCall::sizeFrom(const Argument& argument, std::string_view name) {
    if (argument.kind == Argument::Kind::Symbol) {
        return Size(valueOf(argument));
    }
    if (!argument.isNumber() || argument.kind == Argument::Kind::Float) {
        refuse(name, "is not made of integers");
    }
    return argument.integer;
}

Size AtenCall::size(std::string_view name, std::optional<std::int64_t> fallback) {
    return fallback && !has(name) ? *fallback : sizeFrom(require(name), name);
}

Sizes AtenCall::sizes(std::string_view name) {
    const Argument& argument = require(name);
    if (argument.kind != Argument::Kind::List) {
        return {sizeFrom(argument, name)};
    }
    Sizes list;
    for (const Argument& item : argument.items) {
        list.push_back(sizeFrom(item, name));
    }
    return list;
}

std::int64_t AtenCall::integer(std::string_view name, std::optional<std::int64_t> fallback) {
    if (fallback && !has(name)) {
        return *fallback;
    }
    const std::vector<std::int64_t> numbers = integers(name);
    if (numbers.size() != 1) {
        require(name);
        refuse(name, "is not one integer");
    }
    return numbers.front();
}

std::vector<std::int64_t> AtenCall::integers(std::string_view name) {
    std::vector<std::int64_t> numbers;
    for (const Size& size : has(name) ? sizes(name) : Sizes()) {
        if (!size.isFixed()) {
            refuse(name, "is known only when the model runs");
        }
        // Whatever is computed from two of these then stays within 64 bits.
        if (!std::in_range<std::int32_t>(size.fixed())) {
            refuse(name, "does not fit in 32 bits");
        }
        numbers.push_back(size.fixed());
    }
    return numbers;
}

std::vector<std::int64_t> AtenCall::perDimension(std::string_view name, std::int64_t count,
                                                 std::optional<std::int64_t> fallback) {
    std::vector<std::int64_t> numbers = integers(name);
    if (numbers.size() <= 1 && (fallback || !numbers.empty())) {
        numbers = std::vector(tableSize(count), numbers.empty() ? *fallback : numbers.front());
    }
    if (std::ssize(numbers) != count) {
        refuse(name, fmt::format("does not fit {}", counted(count, "dimension")));
    }
    return numbers;
}

double AtenCall::real(std::string_view name, std::optional<double> fallback) {
    if (fallback && !has(name)) {
        return *fallback;
    }
    if (const Argument& argument = require(name); argument.isNumber()) {
        return argument.number();
    }
    const Value value = tensor(name);
    if (!value.isConstant() || value.staticCount() != 1) {
        refuse(name, "is not a constant number");
    }
    return value.values().real(0);
}

std::string AtenCall::text(std::string_view name, std::string_view fallback) {
    const Argument* argument = find(name);
    if (argument != nullptr && argument->kind != Argument::Kind::String) {
        refuse(name, "is not a string");
    }
    return argument != nullptr ? argument->text : std::string(fallback);
}

const TensorMeta& AtenCall::meta(std::string_view name) {
    if (require(name).kind != Argument::Kind::Tensor) {
        refuse(name, "is not a tensor");
    }
    return scope_.metaOf(require(name).text);
}

const TensorMeta& AtenCall::result(std::size_t index) const {
    if (index >= node_.outputs.size() || node_.outputs[index].kind != Argument::Kind::Tensor) {
        fail("its result {} is not a tensor", index);
    }
    return scope_.metaOf(node_.outputs[index].text);
}

TensorType AtenCall::resultType() const {
    const bool isSymbol = !node_.outputs.empty() && node_.outputs.front().kind == Argument::Kind::Symbol;
    return isSymbol ? scope_.symbolType(node_.outputs.front().text) : loweredType(result());
}

bool AtenCall::isResultUsed(std::size_t index) const {
    return index < node_.outputs.size() && scope_.isUsed(node_.outputs[index]);
}

Value AtenCall::constant(const Array& array) const {
    return Value(scope_.builder(), {}).constant(array);
}

void AtenCall::refuse(std::string_view name, std::string_view why) const {
    const auto input = std::ranges::find(node_.inputs, name, &NamedArgument::name);
    if (input == node_.inputs.end() || input->value.isNamed()) {
        fail("the argument {} {}", printable(name), why);
    }
    fail("the argument {}={} {}", printable(name), elided(formatArgument(input->value), 60), why);
}

void AtenCall::refuseUnreadArguments() const {
    for (std::size_t index = 0; index < node_.inputs.size(); ++index) {
        const NamedArgument& input = node_.inputs[index];
        if (!read_[index] && !input.name.empty() && input.value.kind != Argument::Kind::None &&
            !isStorageArgument(input.name)) {
            refuse(input.name);
        }
    }
}

} // namespace circlet::lower::torch
