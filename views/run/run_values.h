#pragma once

#include "core/run/interpreter.h"

#include <QObject>

namespace circlet {

class Document;

/// The last run of a document. The Run panel stores it, and any view may show its tensors.
class RunValues : public QObject {
    Q_OBJECT

public:
    /// Made at the first call; it lives as long as the document.
    static RunValues& of(Document& document);

    /// What the last run put into an input or a computed tensor. Null if it did not reach that tensor,
    /// and while the document's model is not the one that ran.
    const Array* find(TensorId id) const;
    void store(const Model& model, std::shared_ptr<const RunResult> result);

signals:
    /// `find` may answer differently.
    void changed();

private:
    explicit RunValues(Document& document);

    Document& document_;
    Model model_;
    std::shared_ptr<const RunResult> result_;
};

} // namespace circlet
