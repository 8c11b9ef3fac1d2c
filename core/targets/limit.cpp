#include "core/targets/limit.h"

#include "core/base/text.h"
#include "core/model/constants.h"

#include <cmath>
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
        const int end = slots.index < 0
                            ? int((slots.isOutput ? candidate.op.outputs : candidate.op.inputs).size())
                            : slots.index + 1;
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

/// Converters write no shape where they cannot tell it, and that reads as a scalar's.
Limit onKnownShape(Slot slots, std::function<void(Candidate&, Slot, const Tensor&)> check) {
    return onTensor(slots, [check = std::move(check)](Candidate& candidate, Slot slot, const Tensor& tensor) {
        if (!tensor.shape.empty() || tensor.hasRank ||
            candidate.model.producers(candidate.at(slot)).empty()) {
            check(candidate, slot, tensor);
        }
    });
}

std::string gridText(const Grid& grid) {
    return fmt::format("the scale {} and the zero point {}", grid.scale, grid.zeroPoint);
}

std::size_t scaleCount(const Tensor& tensor) {
    return tensor.isQuantized() ? tensor.quantization->scale.size() : 0;
}

Diagnostic& refuseScales(Candidate& candidate, Slot slot, std::string need) {
    const Tensor& tensor = *candidate.tensor(slot);
    const std::size_t count = scaleCount(tensor);
    const std::string scales = count == 1   ? gridText(candidate.grid(slot))
                               : count == 0 ? "no scale"
                                            : fmt::format("{} scales", count);
    return candidate.refuse(Code::TARGET_QUANTIZATION, slot, nameOf(tensor.type) + " with " + scales,
                            std::move(need));
}

/// One scale and zero point that hold all that the tensor can.
std::optional<Quantization> coveringAll(const Tensor& tensor, bool isSymmetric) {
    if (!isInteger(tensor.type) || elementSize(tensor.type) > 2 || !tensor.isQuantized() ||
        tensor.quantization->scale.size() != tensor.quantization->zeroPoint.size()) {
        return std::nullopt;
    }
    const IntegerRange stored = rangeOf(tensor.type);
    double lowest = 0;
    double highest = 0;
    for (std::size_t channel = 0; channel < scaleCount(tensor); ++channel) {
        const Grid grid{tensor.quantization->scale[channel], tensor.quantization->zeroPoint[channel]};
        lowest = std::min<double>(lowest, grid.realOf(static_cast<double>(stored.minimum)));
        highest = std::max<double>(highest, grid.realOf(static_cast<double>(stored.maximum)));
    }
    return std::isfinite(highest - lowest)
               ? std::optional(Grid::covering(lowest, highest, tensor.type, isSymmetric).quantization())
               : std::nullopt;
}

/// The type among `types` that plain numbers of `type` are best cast to.
std::optional<TensorType> standInFor(TensorType type, TypeSet types) {
    const bool isWhole = isInteger(type) || type == BOOL;
    const bool needsWide = type == UINT32 || type == UINT64;
    for (const TensorType other : {needsWide ? INT64 : INT32, INT64, FLOAT32}) {
        if (types.contains(other) && (isFloat(other) ? isFloat(type) : isWhole)) {
            return other;
        }
    }
    return std::nullopt;
}

/// Calls `change` on each diagnostic that the limits give.
Limit amending(Limits limits, std::function<void(Diagnostic&)> change) {
    return [inner = all(limits), change = std::move(change)](Candidate& candidate) {
        std::vector<Diagnostic>& list = candidate.problems.list();
        const std::size_t first = list.size();
        inner.check(candidate);
        std::ranges::for_each(std::span(list).subspan(first), std::cref(change));
    };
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

Grid Candidate::grid(Slot slot) const {
    const Tensor* found = tensor(slot);
    return found != nullptr && scaleCount(*found) == 1 ? Grid::of(*found->quantization) : Grid{0, 0};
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

Limit all(std::vector<Limit> limits) {
    return [inner = std::move(limits)](Candidate& candidate) {
        for (const Limit& limit : inner) {
            limit.check(candidate);
        }
    };
}

Limit where(bool (*holds)(const Candidate&), Limits limits) {
    return [holds, inner = all(limits)](Candidate& candidate) {
        if (holds(candidate)) {
            inner.check(candidate);
        }
    };
}

Limit forTypes(Slot slot, TypeSet types, Limits limits) {
    return onTensor(slot, [types, inner = all(limits)](Candidate& candidate, Slot, const Tensor& tensor) {
        if (types.contains(tensor.type)) {
            inner.check(candidate);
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

Limit advised(std::string_view advice, Limits limits) {
    return amending(limits, [note = std::string(advice)](Diagnostic& diagnostic) {
        if (diagnostic.notes.empty()) {
            diagnostic.notes.push_back(note);
        }
    });
}

void tolerate(Diagnostic& refusal, std::string_view outcome) {
    refusal.severity = Severity::Warning;
    refusal.message += fmt::format(", and otherwise {}", outcome);
}

Limit tolerated(std::string_view outcome, Limits limits) {
    return amending(limits, [text = std::string(outcome)](Diagnostic& refusal) { tolerate(refusal, text); });
}

Limit typeIn(Slot slots, TypeSet types) {
    return onTensor(slots, [=](Candidate& candidate, Slot slot, const Tensor& tensor) {
        if (types.contains(tensor.type)) {
            return;
        }
        const Operand* operand =
            slot.isOutput ? nullptr : candidate.definition.input(std::size_t(slot.index));
        const bool isIndex = operand != nullptr && operand->role != Role::Bias &&
                             (types == INT32 || (operand->isIndex() && types.contains(INT32)));
        Diagnostic& problem =
            candidate.refuse(isIndex && tensor.type == INT64 ? Code::TARGET_INDEX_TYPE : Code::TARGET_TYPE,
                             slot, nameOf(tensor.type), types.text());
        problem.remedy.type = standInFor(tensor.type, types);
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
    return onKnownShape(slots, [=](Candidate& candidate, Slot slot, const Tensor& tensor) {
        if (std::ssize(tensor.shape) < least || std::ssize(tensor.shape) > most) {
            candidate.refuse(Code::TARGET_SHAPE, slot, formatShape(tensor.dims()),
                             least == most ? fmt::format("rank {}", least)
                                           : fmt::format("rank {} to {}", least, most));
        }
    });
}

Limit broadcastsUpTo(int rank) {
    return [rank](Candidate& candidate) {
        const Tensor* first = candidate.tensor(0);
        int largest = 0;
        bool differ = false;
        for (int slot = 1; first != nullptr && slot < std::ssize(candidate.op.inputs); ++slot) {
            if (const Tensor* other = candidate.tensor(slot)) {
                differ = differ || other->shape != first->shape;
                largest = other->shape.size() > candidate.tensor(largest)->shape.size() ? slot : largest;
            }
        }
        if (differ && std::ssize(candidate.tensor(largest)->shape) > rank) {
            candidate
                .refuse(Code::TARGET_SHAPE, largest, formatShape(candidate.tensor(largest)->dims()),
                        fmt::format("rank {} at most where the inputs' shapes differ", rank))
                .notes = {"give the inputs one shape with BROADCAST_TO, or merge dimensions with RESHAPE"};
        }
    };
}

Limit sizeIs(Slot slots, std::size_t axis, std::int64_t size, std::string_view need) {
    return shapeFits(
        slots,
        [=](const Candidate&, const Shape& shape) { return axis >= shape.size() || shape[axis] == size; },
        need);
}

Limit shapeFits(Slot slots, const std::function<bool(const Candidate&, const Shape&)>& fits,
                std::string_view need) {
    return onKnownShape(slots,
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

Limit scaled(Slot slots) {
    return onTensor(slots, [](Candidate& candidate, Slot slot, const Tensor& tensor) {
        if (!tensor.isQuantized()) {
            Diagnostic& problem = refuseScales(candidate, slot, "a scale and a zero point");
            problem.notes = {"for plain integers, give it the scale 1 and the zero point 0, or use INT32"};
            problem.remedy.type =
                candidate.definition.has(Trait::ElementWise) ? std::optional(INT32) : std::nullopt;
        }
    });
}

Limit oneScale(Slot slots) {
    return all({scaled(slots), onTensor(slots, [](Candidate& candidate, Slot slot, const Tensor& tensor) {
                    if (scaleCount(tensor) == 1 && candidate.grid(slot).scale <= 0) {
                        refuseScales(candidate, slot, "a scale above 0");
                    } else if (scaleCount(tensor) > 1) {
                        refuseScales(candidate, slot, "one scale").remedy.quantization =
                            coveringAll(tensor, tensor.type == INT16);
                    }
                })});
}

Limit symmetric(Slot slots) {
    return onTensor(slots, [](Candidate& candidate, Slot slot, const Tensor& tensor) {
        if (tensor.quantization && std::ranges::any_of(tensor.quantization->zeroPoint,
                                                       [](std::int64_t zero) { return zero != 0; })) {
            Diagnostic& problem =
                candidate.refuse(Code::TARGET_QUANTIZATION, slot, nameOf(tensor.type) + " with a zero point",
                                 "zero points of 0");
            // A constant gets a closer scale from its values.
            if (!candidate.model.isConstant(candidate.at(slot)) && tensor.type != UINT8) {
                problem.remedy.quantization = coveringAll(tensor, true);
            }
        }
    });
}

Limit quantizedAs(Slot slots, Slot other) {
    return onTensor(slots, [=](Candidate& candidate, Slot slot, const Tensor&) {
        const Grid wanted = candidate.grid(other);
        if (candidate.tensor(other) == nullptr || candidate.grid(slot) == wanted) {
            return;
        }
        if (wanted.scale != 0) {
            refuseScales(candidate, slot,
                         fmt::format("{}, as the {} has", gridText(wanted), slotName(candidate, other)))
                .remedy.quantization = wanted.quantization();
        } else {
            const Grid own = candidate.grid(slot);
            refuseScales(candidate, other,
                         fmt::format("{}, as the {} has", gridText(own), slotName(candidate, slot)))
                .remedy.quantization = own.quantization();
        }
    });
}

Limit quantizedWith(Slot slots, float scale, std::int64_t zeroPoint, double tolerance) {
    return onTensor(slots, [=](Candidate& candidate, Slot slot, const Tensor& tensor) {
        const Grid wanted{scale, zeroPoint};
        const Grid found = candidate.grid(slot);
        if (isInteger(tensor.type) &&
            (found.zeroPoint != zeroPoint || std::abs(double{found.scale} - scale) > tolerance * scale)) {
            refuseScales(candidate, slot, gridText(wanted)).remedy.quantization = wanted.quantization();
        }
    });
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
