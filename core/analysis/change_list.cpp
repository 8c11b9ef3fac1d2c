#include "core/analysis/change_list.h"

#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/model/object.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace circlet::analysis {
namespace {

using ChangeKind = FieldChange::Kind;
using TextPair = std::pair<std::string, std::string>;

constexpr std::int64_t mostValuesShown = 8;

/// Counts the elements that differ, a part at a time, and remembers the first.
class ElementChanges {
public:
    void add(const Array& before, const Array& after) {
        const std::vector<double> olds = before.toDoubles();
        const std::vector<double> news = after.toDoubles();
        for (std::size_t i = 0; i < olds.size(); ++i, ++seen_) {
            if (olds[i] == news[i] || (std::isnan(olds[i]) && std::isnan(news[i]))) {
                continue;
            }
            largest_ = std::max(largest_, std::abs(olds[i] - news[i]));
            if (count_++ == 0) {
                const auto index = static_cast<std::int64_t>(i);
                first_ = {fmt::format("[{}] = {}", seen_, before.text(index)),
                          fmt::format("[{}] = {}", seen_, after.text(index))};
            }
        }
    }

    bool empty() const { return count_ == 0; }
    TextPair texts() const {
        if (count_ <= 1) {
            return first_;
        }
        return {first_.first, fmt::format("{} ({} of {} values differ, by up to {:.3g})", first_.second,
                                          formatCount(count_), formatCount(seen_), largest_)};
    }

private:
    std::int64_t seen_ = 0;
    std::int64_t count_ = 0;
    double largest_ = 0;
    TextPair first_;
};

std::string briefValues(const Array& values) {
    if (values.size() <= 1) {
        return values.size() == 0 ? "none" : printable(values.text(0));
    }
    return values.size() <= mostValuesShown ? printable(formatValues(values))
                                            : counted(values.size(), "value");
}

template <class T>
TextPair listChange(const std::vector<T>& olds, const std::vector<T>& news) {
    const Array before = Array::of({std::ssize(olds)}, olds);
    const Array after = Array::of({std::ssize(news)}, news);
    if (before.size() != after.size() || before.size() <= mostValuesShown) {
        return {briefValues(before), briefValues(after)};
    }
    ElementChanges changes;
    changes.add(before, after);
    return changes.texts();
}

std::string briefData(const Model& model, TensorId id) {
    if (const auto values = smallConstant(model, id, mostValuesShown)) {
        return briefValues(*values);
    }
    return model.data(id).empty() ? "none" : formatBytes(model.data(id).size());
}

bool hasPlainNumbers(const Model& model, TensorId id) {
    const Tensor& tensor = model.tensor(id);
    return !model.data(id).empty() && !tensor.sparsity && tensor.type != TensorType::STRING &&
           !whyUnreadable(model, id);
}

std::string declaredShape(const Tensor& tensor) {
    return tensor.hasShape ? formatShape(tensor.dims()) : "none";
}

std::string variantsText(const Tensor& tensor) {
    std::vector<std::string> parts;
    for (const Record& variant : tensor.variantTensors) {
        for (const schema::Field& field : variant.table()->fields) {
            parts.push_back(field.name + " " + formatField(field, variant.value(field)));
        }
    }
    return parts.empty() ? "none" : joined(parts, ", ");
}

std::string detailsText(const Model& model, const QuantizationDetails& details) {
    const Shape dimensions(details.quantizedDimensions.begin(), details.quantizedDimensions.end());
    return fmt::format(
        "kind {}, axis {}, block size {}, {} custom bytes, scales {}, zero points {}, dimensions {}",
        static_cast<int>(details.kind), details.axis, details.blockSize, details.custom.size(),
        referenceText(model, details.scales), referenceText(model, details.zeroPoints),
        formatList(dimensions));
}

/// What is wrong with the way to its data, which `Model::data` passes over.
std::string bufferFaultOf(const Model& model, const Tensor& tensor) {
    return model.contains(tensor.buffer)      ? strayRangeText(model.buffer(tensor.buffer))
           : model.indexOf(tensor.buffer) > 0 ? fmt::format("missing buffer {}", model.indexOf(tensor.buffer))
                                              : "none";
}

/// The operator that computes it, or the subgraph that takes it, answers for any other tensor.
bool belongsToReaders(const Model& model, TensorId id) {
    return model.contains(id) && !model.producer(id).valid() && !model.isInput(id);
}

} // namespace

std::string referenceText(const Model& model, TensorId id) {
    if (!model.contains(id)) {
        return id.isNone() ? "none" : fmt::format("missing tensor {}", model.indexOf(id));
    }
    return inQuotes(model.tensor(id).name);
}

std::string strayRangeText(const Buffer& buffer) {
    return buffer.strayOffset == 0 && buffer.straySize == 0
               ? "none"
               : fmt::format("offset {}, size {}", buffer.strayOffset, buffer.straySize);
}

void ChangeList::add(ChangeKind kind, std::string field, std::string before, std::string after) {
    if (before != after) {
        changes_.push_back({kind, std::move(field), std::move(before), std::move(after)});
    }
}

void ChangeList::addDiffering(ChangeKind kind, std::string field, std::string before, std::string after) {
    after += before == after ? ", with other content" : "";
    add(kind, std::move(field), std::move(before), std::move(after));
}

void ChangeList::addBytes(ChangeKind kind, std::string field, const Bytes& before, const Bytes& after) {
    if (before != after) {
        const auto size = [](const Bytes& bytes) {
            return bytes.empty() ? "none" : formatBytes(bytes.size());
        };
        addDiffering(kind, std::move(field), size(before), size(after));
    }
}

void ChangeList::lastIsAbout(TensorId inA, TensorId inB) {
    changes_.back().inA = inA;
    changes_.back().inB = inB;
}

void ChangeList::addReference(const std::string& role, TensorId inA, TensorId inB) {
    const std::size_t known = changes_.size();
    if (belongsToReaders(a_, inA) && belongsToReaders(b_, inB)) {
        addTensor(role, inA, inB);
    } else if (!a_.contains(inA) || !b_.contains(inB)) {
        add(ChangeKind::Connection, role, referenceText(a_, inA), referenceText(b_, inB));
    } else if (match_.counterpart(inA) != inB) {
        addDiffering(ChangeKind::Connection, role,
                     objectName(a_, Object::of(inA)) + " " + referenceText(a_, inA),
                     objectName(b_, Object::of(inB)) + " " + referenceText(b_, inB));
    }
    if (changes_.size() > known) {
        lastIsAbout(inA, inB);
    }
}

void ChangeList::addOwned(const std::vector<TensorId>& ofA, const std::vector<TensorId>& ofB,
                          const std::function<std::string(std::size_t)>& roleOf) {
    for (std::size_t slot = 0; slot < std::max(ofA.size(), ofB.size()); ++slot) {
        const TensorId inA = elementOrNone(ofA, slot);
        const TensorId inB = elementOrNone(ofB, slot);
        a_.contains(inA) && b_.contains(inB) ? addTensor(roleOf(slot), inA, inB)
                                             : addReference(roleOf(slot), inA, inB);
    }
}

void ChangeList::addTensor(const std::string& role, TensorId inA, TensorId inB) {
    const std::size_t known = changes_.size();
    const Tensor& before = a_.tensor(inA);
    const Tensor& after = b_.tensor(inB);
    if (before != after) {
        add(ChangeKind::Name, role + " name", inQuotes(before.name), inQuotes(after.name));
        addForm(role, before, after);
        addQuantization(role, before, after);
    }
    add(ChangeKind::Weights, role + " buffer", bufferFaultOf(a_, before), bufferFaultOf(b_, after));
    addData(role, inA, inB);
    for (FieldChange& change : std::span(changes_).subspan(known)) {
        change.inA = inA;
        change.inB = inB;
    }
}

void ChangeList::addForm(const std::string& role, const Tensor& before, const Tensor& after) {
    const auto addText = [&](ChangeKind kind, const char* field, auto textOf) {
        add(kind, role + field, textOf(before), textOf(after));
    };
    addText(ChangeKind::Type, " type", [](const Tensor& each) { return nameOf(each.type); });
    addText(ChangeKind::Shape, " shape", declaredShape);
    if (declaredShape(before) == declaredShape(after)) {
        addText(ChangeKind::Shape, " stored shape",
                [](const Tensor& each) { return formatList(each.shape); });
        addText(ChangeKind::Shape, " shape_signature",
                [](const Tensor& each) { return formatList(each.shapeSignature); });
    }
    addText(ChangeKind::Shape, " has_rank",
            [](const Tensor& each) { return each.hasRank ? "true" : "false"; });
    addText(ChangeKind::Type, " is_variable",
            [](const Tensor& each) { return each.isVariable ? "true" : "false"; });
    addText(ChangeKind::Type, " variant_tensors", variantsText);
    addText(ChangeKind::Weights, " compression_type", [](const Tensor& each) {
        return schema::enumeration("CompressionType").nameOf(static_cast<std::int64_t>(each.compression));
    });
    addText(ChangeKind::Weights, " external_buffer",
            [](const Tensor& each) { return std::to_string(each.externalBuffer); });
    if (before.sparsity != after.sparsity) {
        add(ChangeKind::Weights, role + " sparsity", before.sparsity ? "sparse" : "dense",
            after.sparsity ? (before.sparsity ? "sparse, in another pattern" : "sparse") : "dense");
    }
}

void ChangeList::addQuantization(const std::string& role, const Tensor& before, const Tensor& after) {
    if (before.quantization == after.quantization) {
        return;
    }
    const Quantization olds = before.quantization ? *before.quantization : Quantization();
    const Quantization news = after.quantization ? *after.quantization : Quantization();
    const auto addList = [&](const char* field, TextPair texts) {
        add(ChangeKind::Quantization, role + field, std::move(texts.first), std::move(texts.second));
    };
    addList(" scale", listChange(olds.scale, news.scale));
    addList(" zero_point", listChange(olds.zeroPoint, news.zeroPoint));
    addList(" min", listChange(olds.min, news.min));
    addList(" max", listChange(olds.max, news.max));
    addList(" quantized_dimension",
            {std::to_string(olds.quantizedDimension), std::to_string(news.quantizedDimension)});
    addList(" quantization details", {detailsText(a_, olds.details), detailsText(b_, news.details)});
    addBytes(ChangeKind::Quantization, role + " custom quantization", Bytes::copyOf(olds.details.custom),
             Bytes::copyOf(news.details.custom));
}

void ChangeList::addData(const std::string& role, TensorId inA, TensorId inB) {
    if (a_.data(inA) == b_.data(inB)) {
        return;
    }
    const std::string field = role + " values";
    const Tensor& before = a_.tensor(inA);
    const std::int64_t count = elementCount(before.shape).value_or(0);
    ElementChanges changes;
    if (count > mostValuesShown && before.type == b_.tensor(inB).type &&
        before.shape == b_.tensor(inB).shape && hasPlainNumbers(a_, inA) && hasPlainNumbers(b_, inB)) {
        constexpr std::int64_t part = 1 << 18;
        for (std::int64_t first = 0; first < count; first += part) {
            const std::int64_t length = std::min(part, count - first);
            changes.add(readConstantRange(a_, inA, first, length), readConstantRange(b_, inB, first, length));
        }
    }
    const TextPair texts =
        changes.empty() ? TextPair(briefData(a_, inA), briefData(b_, inB)) : changes.texts();
    add(ChangeKind::Weights, field, texts.first,
        texts.second + (texts.first == texts.second ? ", in other bytes" : ""));
}

} // namespace circlet::analysis
