#include "core/analysis/change_list.h"

#include "core/base/text.h"
#include "core/model/constants.h"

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

std::string fieldOrDefault(const Options& options, const schema::Field& field, const Options& defaults) {
    return printable(formatField(field, (options ? options : defaults).value(field)));
}

} // namespace

void ChangeList::add(ChangeKind kind, std::string field, std::string before, std::string after) {
    if (before != after) {
        changes_.push_back({kind, std::move(field), std::move(before), std::move(after)});
    }
}

void ChangeList::addBytes(ChangeKind kind, std::string field, const Bytes& before, const Bytes& after) {
    if (before != after) {
        const auto size = [](const Bytes& bytes) {
            return bytes.empty() ? "none" : formatBytes(bytes.size());
        };
        add(kind, std::move(field), size(before),
            size(after) + (size(before) == size(after) ? ", with other content" : ""));
    }
}

void ChangeList::addTensor(const std::string& role, TensorId inA, TensorId inB) {
    const Tensor& before = a_.tensor(inA);
    const Tensor& after = b_.tensor(inB);
    if (before == after) {
        addData(role, inA, inB);
        return;
    }
    add(ChangeKind::Name, role + " name", inQuotes(before.name), inQuotes(after.name));
    add(ChangeKind::Type, role + " type", nameOf(before.type), nameOf(after.type));
    add(ChangeKind::Shape, role + " shape", declaredShape(before), declaredShape(after));
    add(ChangeKind::Type, role + " is_variable", before.isVariable ? "true" : "false",
        after.isVariable ? "true" : "false");
    if (before.sparsity != after.sparsity) {
        add(ChangeKind::Weights, role + " sparsity", before.sparsity ? "sparse" : "dense",
            after.sparsity ? (before.sparsity ? "sparse, in another pattern" : "sparse") : "dense");
    }
    addQuantization(role, before, after);
    addData(role, inA, inB);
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
    const auto details = [](const QuantizationDetails& each) {
        return fmt::format("kind {}, axis {}, block size {}, {} custom bytes", static_cast<int>(each.kind),
                           each.axis, each.blockSize, each.custom.size());
    };
    addList(" quantization details", {details(olds.details), details(news.details)});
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

/// A missing table counts as one with the defaults.
void ChangeList::addOptions(const Options& before, const Options& after) {
    if (before == after) {
        return;
    }
    if (before && after && before.table() != after.table()) {
        add(ChangeKind::Option, "options", before.table()->name, after.table()->name);
        return;
    }
    const Options defaults(before ? *before.table() : *after.table());
    for (const schema::Field& field : defaults.table()->fields) {
        add(ChangeKind::Option, field.name, fieldOrDefault(before, field, defaults),
            fieldOrDefault(after, field, defaults));
    }
}

} // namespace circlet::analysis
