#include "core/targets/limit.h"

#include "core/base/text.h"
#include "core/model/constants.h"

#include <deque>
#include <mutex>

namespace circlet::targets {
namespace {

using namespace verifier;
using enum TensorType;

std::string slotName(const Candidate& candidate, Slot slot) {
    const auto index = std::size_t(slot.index);
    return slot.isOutput ? candidate.definition.outputName(index) : candidate.definition.inputName(index);
}

std::string optionText(const Options& options, std::string_view field) {
    return formatField(*options.table()->find(field), options.value(field));
}

Diagnostic& refuseAt(Candidate& candidate, Code code, const Place& place, std::string_view subject,
                     std::string found, std::string need) {
    Diagnostic& diagnostic = candidate.problems.error(code, place, "{} of {} is {}; {} needs {}", subject,
                                                      candidate.definition.name, found, candidate.who, need);
    setValues(diagnostic, std::move(found), std::move(need));
    return diagnostic;
}

Limit atEach(Slot slots, std::function<void(Candidate&, Slot)> check) {
    return [slots, check = std::move(check)](Candidate& candidate) {
        const int end = slots.index < 0 ? int(candidate.op.inputs.size()) : slots.index + 1;
        for (int index = std::max(slots.index, 0); index < end; ++index) {
            check(candidate, {index, slots.isOutput});
        }
    };
}

Limit onTensor(Slot slots, std::function<void(Candidate&, Slot, const Tensor&)> check) {
    return atEach(slots, [check = std::move(check)](Candidate& candidate, Slot slot) {
        if (const Tensor* tensor = candidate.tensor(slot)) {
            check(candidate, slot, *tensor);
        }
    });
}

void demand(Candidate& candidate, Slot slot, const Quantization& wanted, const std::string& need) {
    const Tensor* tensor = candidate.tensor(slot);
    if (tensor != nullptr && tensor->isQuantized() &&
        (tensor->quantization->scale != wanted.scale ||
         tensor->quantization->zeroPoint != wanted.zeroPoint)) {
        candidate.refuse(Code::TARGET_QUANTIZATION, slot, "quantised in its own way", need)
            .remedy.quantization = wanted;
    }
}

/// "NONE, RELU or RELU6", "0", "1 to 4"
std::string rangeText(const schema::Field& field, std::int64_t least, std::int64_t most) {
    std::string text = formatField(field, least);
    if (field.enumeration == nullptr && least < most) {
        return fmt::format("{} to {}", least, most);
    }
    for (std::int64_t value = least + 1; value <= most; ++value) {
        text += (value < most ? ", " : " or ") + formatField(field, value);
    }
    return text;
}

} // namespace

TensorId Candidate::at(Slot slot) const {
    return slot.isOutput ? op.output(std::size_t(slot.index)) : op.input(std::size_t(slot.index));
}

Diagnostic& Candidate::refuse(Code code, Slot slot, std::string found, std::string need) {
    const Place place = (slot.isOutput ? placeOfOutput : placeOfInput)(model, id, std::size_t(slot.index));
    return refuseAt(*this, code, place, slotName(*this, slot), std::move(found), std::move(need));
}

Diagnostic& Candidate::refuseOption(std::string_view field, std::string need) {
    return refuseAt(*this, Code::TARGET_OPTION, placeOfOption(model, id, field), field,
                    optionText(options, field), std::move(need));
}

const Limit::Check* Limit::keep(Check check) {
    static std::mutex mutex;
    static std::deque<Check> kept;
    const std::scoped_lock lock(mutex);
    return &kept.emplace_back(std::move(check));
}

Limit forTypes(Slot slot, TypeSet types, Limits limits) {
    return onTensor(
        slot, [types, inner = std::vector(limits)](Candidate& candidate, Slot, const Tensor& tensor) {
            for (std::size_t index = 0; types.contains(tensor.type) && index < inner.size(); ++index) {
                inner[index].check(candidate);
            }
        });
}

Limit preferably(Limit limit) {
    return [=](Candidate& candidate) {
        if (candidate.isProposed) {
            limit.check(candidate);
        }
    };
}

Limit typeIn(Slot slots, TypeSet types) {
    return onTensor(slots, [=](Candidate& candidate, Slot slot, const Tensor& tensor) {
        if (types == INT32 && tensor.type == INT64 && !slot.isOutput) {
            candidate.refuse(Code::TARGET_INDEX_TYPE, slot, "INT64", "INT32").remedy.type = INT32;
        } else if (!types.contains(tensor.type)) {
            candidate.refuse(Code::TARGET_TYPE, slot, nameOf(tensor.type), types.text());
        }
    });
}

Limit typesAre(std::initializer_list<Slot> slots,
               std::initializer_list<std::initializer_list<TypeSet>> rows) {
    using Row = std::vector<TypeSet>;
    return [slots = std::vector(slots),
            rows = std::vector<Row>(rows.begin(), rows.end())](Candidate& candidate) {
        std::vector<bool> isOut(rows.size());
        std::vector<std::string> before;
        for (std::size_t column = 0; column < slots.size(); ++column) {
            const Tensor* tensor = candidate.tensor(slots[column]);
            TypeSet fitting;
            for (std::size_t row = 0; tensor != nullptr && row < rows.size(); ++row) {
                fitting = isOut[row] ? fitting : fitting | rows[row][column];
                isOut[row] = isOut[row] || !rows[row][column].contains(tensor->type);
            }
            if (tensor != nullptr && fitting.contains(tensor->type)) {
                before.push_back(nameOf(tensor->type) + ' ' + slotName(candidate, slots[column]));
            } else if (tensor != nullptr) {
                const std::string need =
                    fitting.text() + (before.empty() ? "" : " with " + joined(before, " and "));
                candidate.refuse(Code::TARGET_TYPE, slots[column], nameOf(tensor->type), need).remedy.type =
                    !before.empty() && fitting.contains(FLOAT32) ? std::optional(FLOAT32) : std::nullopt;
                return;
            }
        }
    };
}

Limit rankIn(Slot slots, int least, int most) {
    return onTensor(slots, [=](Candidate& candidate, Slot slot, const Tensor& tensor) {
        if (std::ssize(tensor.shape) < least || std::ssize(tensor.shape) > most) {
            candidate.refuse(Code::TARGET_SHAPE, slot, formatShape(tensor.dims()),
                             least == most ? fmt::format("rank {}", least)
                                           : fmt::format("rank {} to {}", least, most));
        }
    });
}

Limit sizeIs(Slot slots, std::size_t axis, std::int64_t size, std::string_view need) {
    return shapeFits(
        slots,
        [=](const Candidate&, const Shape& shape) { return axis >= shape.size() || shape[axis] == size; },
        need);
}

Limit shapeFits(Slot slots, const std::function<bool(const Candidate&, const Shape&)>& fits,
                std::string_view need) {
    return onTensor(slots,
                    [=, text = std::string(need)](Candidate& candidate, Slot slot, const Tensor& tensor) {
                        if (!fits(candidate, tensor.shape)) {
                            candidate.refuse(Code::TARGET_SHAPE, slot, formatShape(tensor.dims()), text);
                        }
                    });
}

Limit valuesFit(Slot slots, bool (*fits)(const Candidate&, std::int64_t), std::string_view need) {
    return atEach(slots, [=, text = std::string(need)](Candidate& candidate, Slot slot) {
        const auto values = constantIntegers(candidate.model, candidate.at(slot));
        if (values && !std::ranges::all_of(*values, std::bind_front(fits, std::cref(candidate)))) {
            candidate.refuse(Code::TARGET_SHAPE, slot, formatList(*values), text);
        }
    });
}

Limit present(Slot slots) {
    return atEach(slots, [](Candidate& candidate, Slot slot) {
        if (candidate.at(slot).isNone()) {
            candidate.refuse(Code::TARGET_INPUTS, slot, "omitted", "a tensor there");
        }
    });
}

Limit constant(Slot slots) {
    return onTensor(slots, [](Candidate& candidate, Slot slot, const Tensor&) {
        if (!candidate.model.isConstant(candidate.at(slot))) {
            candidate.refuse(Code::TARGET_CONSTANT, slot, "not a constant", "a constant");
        }
    });
}

Limit computed(Slot slots) {
    return atEach(slots, [](Candidate& candidate, Slot slot) {
        if (candidate.model.isConstant(candidate.at(slot))) {
            candidate.refuse(Code::TARGET_INPUTS, slot, "a constant", "a computed tensor");
        }
    });
}

Limit optionIn(std::string_view field, const FieldValue& least, const FieldValue& most) {
    return [name = std::string(field), from = *least.get<std::int64_t>(),
            to = *most.get<std::int64_t>()](Candidate& candidate) {
        if (const std::int64_t value = candidate.options.integer(name); value < from || value > to) {
            candidate.refuseOption(name, rangeText(*candidate.options.table()->find(name), from, to));
        }
    };
}

Limit optionIs(std::string_view field, const FieldValue& value) {
    return optionIn(field, value, value);
}

Limit ignores(std::string_view field) {
    return [name = std::string(field)](Candidate& candidate) {
        if (candidate.options.value(name) == candidate.definition.schemaDefaults.value(name)) {
            return;
        }
        const std::string found = optionText(candidate.options, name);
        const std::string assumed = optionText(candidate.definition.schemaDefaults, name);
        setValues(candidate.problems.warning(Code::OPTION_DROPPED,
                                             placeOfOption(candidate.model, candidate.id, name),
                                             "{} of {} is {}, but {} does not read it and goes on with {}",
                                             name, candidate.definition.name, found, candidate.who, assumed),
                  found, assumed);
    };
}

Limit symmetric(Slot slots) {
    return onTensor(slots, [](Candidate& candidate, Slot slot, const Tensor& tensor) {
        if (tensor.quantization && std::ranges::any_of(tensor.quantization->zeroPoint,
                                                       [](std::int64_t zero) { return zero != 0; })) {
            candidate.refuse(Code::TARGET_QUANTIZATION, slot, nameOf(tensor.type) + " with a zero point",
                             "zero points of 0");
        }
    });
}

Limit quantizedAs(Slot slots, Slot other) {
    return atEach(slots, [=](Candidate& candidate, Slot slot) {
        if (const Tensor* wanted = candidate.tensor(other); wanted != nullptr && wanted->isQuantized()) {
            demand(candidate, slot, *wanted->quantization,
                   "the scale and zero point of the " + slotName(candidate, other));
        }
    });
}

Limit quantizedWith(Slot slots, float scale, std::int64_t zeroPoint) {
    const Quantization wanted{.scale = {scale}, .zeroPoint = {zeroPoint}};
    const std::string need = fmt::format("the scale {} and the zero point {}", scale, zeroPoint);
    return atEach(slots, [=](Candidate& candidate, Slot slot) { demand(candidate, slot, wanted, need); });
}

Limit caveat(std::string_view text) {
    return [but = std::string(text)](Candidate& candidate) {
        candidate.problems.warning(Code::TARGET_OPERATOR, placeOf(candidate.model, candidate.id),
                                   "{} loads {}, but {}", candidate.who, candidate.definition.name, but);
    };
}

Limit readsFirstRow(int slot) {
    return onTensor(slot, [index = std::size_t(slot)](Candidate& candidate, Slot, const Tensor& table) {
        if (!table.shape.empty() && elementCount(table.shape) > table.shape.back()) {
            candidate.problems.warning(Code::TARGET_SHAPE, placeOfInput(candidate.model, candidate.id, index),
                                       "{} is {}, but {} uses its first row for every position",
                                       labelOfInput(candidate.model, candidate.id, index),
                                       formatShape(table.shape), candidate.who);
        }
    });
}

} // namespace circlet::targets
