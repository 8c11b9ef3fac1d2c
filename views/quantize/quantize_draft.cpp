#include "views/quantize/quantize_draft.h"

#include "core/base/lost_data.h"
#include "core/base/text.h"
#include "core/edit/reference.h"
#include "core/targets/profile.h"

namespace circlet {
namespace {

using namespace quantizer;

/// The line without what only `outcomeOf` reads.
std::string studyLine(QuantizeRequest request) {
    request.goal.reset();
    request.inputType = request.outputType = TensorType::FLOAT32;
    return request.line({}, {});
}

std::optional<Evaluation> evaluationOf(const Model& source, const Outcome& outcome,
                                       const QuantizeRequest& request, const Progress& progress) {
    DataChoice data = request.data;
    std::optional<Evaluation> evaluation;
    if (!data.path.empty() && outcome.decibels) {
        data.options.limit = outcome.sampleCount;
        // Labels that do not fit the model are no reason to withhold the rest.
        failureOf([&] {
            evaluation = evaluateModel(
                outcome.model, data.path, data.options,
                {.against = source, .signature = request.signature, .run = {.progress = progress}});
        });
    }
    return evaluation;
}

} // namespace

QuantizeDraft::QuantizeDraft(QObject* parent) : QObject(parent) {
    connect(&job_, &Job::cancelled, this, [this] {
        result_.reset();
        emit changed();
    });
}

void QuantizeDraft::setSource(const Model& model, Target target) {
    if (!model.isSameValue(source_) || target != target_) {
        source_ = model;
        target_ = target;
        wishes_.clear();
        drop();
    }
}

void QuantizeDraft::setRequest(QuantizeRequest request) {
    const QuantizeRequest before = std::exchange(request_, std::move(request));
    if (studyLine(before) != studyLine(request_)) {
        drop();
    } else if (before.line({}, {}) != request_.line({}, {})) {
        update();
    }
}

std::optional<Precision> QuantizeDraft::wishFor(OpId id) const {
    const auto found = wishes_.find(id);
    return found == wishes_.end() ? std::nullopt : std::optional(found->second);
}

void QuantizeDraft::setWish(std::span<const OpId> ids, std::optional<Precision> precision) {
    for (const OpId id : ids) {
        wishes_.erase(id);
        if (precision && source_.contains(id)) {
            wishes_[id] = *precision;
        }
    }
    update();
}

std::vector<OpId> QuantizeDraft::wishing(Precision precision) const {
    std::vector<OpId> ids;
    for (const auto& [id, wish] : wishes_) {
        if (wish == precision) {
            ids.push_back(id);
        }
    }
    return ids;
}

std::string QuantizeDraft::line() const {
    const auto references = [this](Precision precision) {
        return wishing(precision).empty() ? "" : objectNames(source_, wishing(precision));
    };
    return request_.line(references(Precision::Bits16), references(Precision::Float)) +
           " target=" + inQuotes(addressOf(target_));
}

void QuantizeDraft::cancel() {
    job_.cancel();
}

void QuantizeDraft::drop() {
    studied_.reset();
    result_.reset();
    failure_.clear();
    job_.cancel();
    emit changed();
}

void QuantizeDraft::fail(const QString& message) {
    result_.reset();
    failure_ = message;
    emit changed();
}

void QuantizeDraft::measure() {
    drop();
    const auto work = [model = source_, target = target_, request = request_](const Progress& progress) {
        auto [options, wishes] = request.open(model, target);
        options.explains = true;
        options.progress = progress;
        return std::make_shared<const Studied>(options, study(model, options), wishes.exact);
    };
    const auto done = [this](std::shared_ptr<const Studied> studied) {
        studied_ = std::move(studied);
        update();
    };
    job_.start(tr("Quantising"), work, done, [this](const QString& message) { fail(message); });
    emit changed();
}

void QuantizeDraft::update() {
    if (!studied_) {
        return;
    }
    failure_.clear();
    const Wishes wishes{wishing(Precision::Bits16), wishing(Precision::Float), studied_->exact, request_.goal,
                        request_.inputType,         request_.outputType};
    const auto work = [studied = studied_, wishes, source = source_,
                       request = request_](const Progress& progress) {
        Result result{studied, outcomeOf(studied->study, wishes, progress)};
        result.evaluation = evaluationOf(source, result.outcome, request, progress);
        return std::make_shared<const Result>(std::move(result));
    };
    const auto done = [this](std::shared_ptr<const Result> result) {
        result_ = std::move(result);
        emit changed();
    };
    job_.start(tr("Quantising"), work, done, [this](const QString& message) { fail(message); });
    emit changed();
}

} // namespace circlet
