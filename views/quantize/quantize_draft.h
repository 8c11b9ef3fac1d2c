#pragma once

#include "core/data/evaluation.h"
#include "core/recipes/quantize_request.h"
#include "views/job.h"

namespace circlet {

/// A quantisation that is being tried out on a float model, in the background.
class QuantizeDraft : public QObject {
    Q_OBJECT

public:
    struct Studied {
        quantizer::StudyOptions options;
        quantizer::Study study;
        /// The layers of ONE's configuration file.
        std::unordered_map<OpId, quantizer::Choice> exact;
    };
    struct Result {
        std::shared_ptr<const Studied> studied;
        quantizer::Outcome outcome;
        /// Against the float model; nothing without `QuantizeRequest::data`.
        std::optional<Evaluation> evaluation;
    };

    explicit QuantizeDraft(QObject* parent = nullptr);

    /// Another model or target drops the result and the precisions.
    void setSource(const Model& model, Target target);
    const Model& source() const { return source_; }

    const QuantizeRequest& request() const { return request_; }
    /// The figures follow at once unless the samples have to be run again; then they wait for `measure`.
    void setRequest(QuantizeRequest request);
    /// Nothing for an operator that follows the scheme.
    std::optional<quantizer::Precision> wishFor(OpId id) const;
    void setWish(std::span<const OpId> ids, std::optional<quantizer::Precision> precision);

    void measure();
    void cancel();
    bool isBusy() const { return job_.running(); }
    /// While it is busy, that of the settings before.
    const std::shared_ptr<const Result>& result() const { return result_; }
    /// Why the present settings have no result; empty if they were not tried.
    const QString& failure() const { return failure_; }
    /// The script line that makes the result.
    std::string line() const;

signals:
    void changed();

private:
    void drop();
    void update();
    void fail(const QString& message);
    std::vector<OpId> wishing(quantizer::Precision precision) const;

    Model source_;
    Target target_ = Target::None;
    QuantizeRequest request_;
    std::map<OpId, quantizer::Precision> wishes_;
    std::shared_ptr<const Studied> studied_;
    std::shared_ptr<const Result> result_;
    QString failure_;
    Job job_;
};

} // namespace circlet
