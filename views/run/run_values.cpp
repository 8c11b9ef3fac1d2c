#include "views/run/run_values.h"

#include "views/document.h"

namespace circlet {

RunValues::RunValues(Document& document) : QObject(&document), document_(document) {
    connect(&document, &Document::modelChanged, this, [this] {
        if (result_) {
            emit changed();
        }
    });
}

RunValues& RunValues::of(Document& document) {
    auto* values = document.findChild<RunValues*>(QString(), Qt::FindDirectChildrenOnly);
    return values != nullptr ? *values : *new RunValues(document);
}

const Array* RunValues::find(TensorId id) const {
    if (!result_ || !model_.isSameValue(document_.model())) {
        return nullptr;
    }
    const auto found = result_->tensors.find(id);
    return found == result_->tensors.end() ? nullptr : &found->second;
}

void RunValues::store(const Model& model, std::shared_ptr<const RunResult> result) {
    model_ = model;
    result_ = std::move(result);
    emit changed();
}

} // namespace circlet
