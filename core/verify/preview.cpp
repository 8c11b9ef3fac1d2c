// A short account of what a fix would change.
#include "core/base/text.h"
#include "core/findings/problems.h"
#include "core/model/constants.h"
#include "core/verify/repair.h"

namespace circlet {
namespace {

using verifier::labelOf;

std::string tensorList(const Model& model, const std::vector<TensorId>& tensors) {
    std::vector<std::int64_t> indices;
    indices.reserve(tensors.size());
    for (const TensorId id : tensors) {
        indices.push_back(model.indexOf(id));
    }
    return elided(formatList(indices), 60);
}

std::string summaryOf(const Model& model, TensorId id) {
    constexpr std::int64_t mostValues = 8;
    const Tensor& tensor = model.tensor(id);
    const auto values = smallConstant(model, id, mostValues);
    const std::string shape = values && tensor.shape.size() == 1 ? "" : ' ' + formatShape(tensor.dims());
    return nameOf(tensor.type) + shape + (values ? ' ' + printable(formatValues(*values)) : "");
}

class Account {
public:
    Account(const Model& before, const Model& after, std::size_t mostLines)
        : before_(before), after_(after), mostLines_(mostLines) {}

    std::vector<std::string> write() {
        const ChangeSet changes = changesBetween(before_, after_);
        each(changes.operators.added, [&](OpId id) { return "adds " + labelOf(after_, id); });
        each(changes.operators.removed, [&](OpId id) { return "removes " + labelOf(before_, id); });
        each(changes.operators.changed, [&](OpId id) { return describe(id); });
        each(changes.tensors.added, [&](TensorId id) {
            return fmt::format("adds {}: {}", labelOf(after_, id), summaryOf(after_, id));
        });
        each(changes.tensors.removed, [&](TensorId id) { return "removes " + labelOf(before_, id); });
        each(changes.tensors.changed, [&](TensorId id) { return describe(id); });
        each(changes.subgraphs, [&](int index) { return describeSubgraph(index); });
        if (changes.info) {
            lines_.emplace_back("changes the model's signatures or metadata");
        }
        if (lines_.empty() && !changes.empty()) {
            lines_.emplace_back(changes.structure ? "changes the order of the operators"
                                                  : "changes the model's buffers");
        }
        if (omitted_ > 0) {
            lines_.push_back("and " + counted(omitted_, "more change"));
        }
        return std::move(lines_);
    }

private:
    template <class Item, class Describe>
    void each(const std::vector<Item>& items, const Describe& describeItem) {
        for (const Item& item : items) {
            if (lines_.size() >= mostLines_) {
                ++omitted_;
            } else if (std::string line = describeItem(item); !line.empty()) {
                lines_.push_back(std::move(line));
            }
        }
    }

    void compare(std::string_view what, const std::string& was, const std::string& is) {
        if (was != is) {
            parts_.push_back(fmt::format("{}{} → {}", what, was, is));
        }
    }

    std::string finish(const std::string& label) {
        return parts_.empty() ? "" : fmt::format("{}: {}", label, joined(std::exchange(parts_, {}), "; "));
    }

    void compareOptions(const Options& was, const Options& is) {
        const auto tableName = [](const Options& options) {
            return options ? options.table()->name : "none";
        };
        compare("options ", tableName(was), tableName(is));
        if (is && was.table() == is.table()) {
            for (const schema::Field& field : is.table()->fields) {
                compare(field.name + ' ', formatField(field, was.value(field)),
                        formatField(field, is.value(field)));
            }
        }
    }

    std::string describe(OpId id) {
        const Operator& was = before_.op(id);
        const Operator& is = after_.op(id);
        compare("", verifier::typeLabelOf(before_, id), verifier::typeLabelOf(after_, id));
        if (was.inputs != is.inputs) {
            compare("inputs ", tensorList(before_, was.inputs), tensorList(after_, is.inputs));
        }
        if (was.outputs != is.outputs) {
            compare("outputs ", tensorList(before_, was.outputs), tensorList(after_, is.outputs));
        }
        compareOptions(was.options, is.options);
        return finish(labelOf(before_, id));
    }

    std::string describe(TensorId id) {
        const Tensor& was = before_.tensor(id);
        const Tensor& is = after_.tensor(id);
        compare("name ", inQuotes(was.name), inQuotes(is.name));
        compare("", summaryOf(before_, id), summaryOf(after_, id));
        if (parts_.empty()) {
            compare("shape_signature ", formatList(was.shapeSignature), formatList(is.shapeSignature));
            compare("data ", formatBytes(before_.data(id).size()), formatBytes(after_.data(id).size()));
            compare("buffer ", std::to_string(before_.indexOf(was.buffer)),
                    std::to_string(after_.indexOf(is.buffer)));
        }
        if (was.quantization != is.quantization) {
            parts_.emplace_back("other quantisation");
        }
        return finish(labelOf(before_, id));
    }

    std::string describeSubgraph(int index) {
        if (!before_.hasSubgraph(index) || !after_.hasSubgraph(index)) {
            return fmt::format("{} sg:{}", after_.hasSubgraph(index) ? "adds" : "removes", index);
        }
        compare("inputs ", tensorList(before_, before_.subgraph(index).inputs),
                tensorList(after_, after_.subgraph(index).inputs));
        compare("outputs ", tensorList(before_, before_.subgraph(index).outputs),
                tensorList(after_, after_.subgraph(index).outputs));
        return finish(fmt::format("sg:{}", index));
    }

    const Model& before_;
    const Model& after_;
    std::size_t mostLines_;
    std::vector<std::string> lines_;
    std::vector<std::string> parts_;
    std::int64_t omitted_ = 0;
};

} // namespace

std::vector<std::string> describeChanges(const Model& before, const Model& after, std::size_t mostLines) {
    return Account(before, after, mostLines).write();
}

} // namespace circlet
