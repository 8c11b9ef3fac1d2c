#include "views/data/document_data.h"

#include "core/analysis/real_values.h"
#include "core/analysis/trials.h"
#include "core/data/data_set.h"
#include "core/files/open.h"
#include "views/document.h"
#include "views/text.h"

#include <QFileInfo>

namespace circlet {
namespace {

DataPreview previewOf(const Samples& samples, const Progress& progress) {
    constexpr std::size_t shown = 8;
    constexpr int side = 192;
    // To reach further into a compressed file, all before would have to be unpacked.
    constexpr std::size_t reach = 2000;
    DataPreview preview{.size = samples.size(), .summary = displayText(samples.summary())};
    const std::size_t count = std::min(samples.size(), shown);
    for (std::size_t step = 0; step < count; ++step) {
        progress.checkCancelled();
        const std::size_t index = step * std::min(samples.size(), reach) / count;
        try {
            const std::optional<Array> picture = samples.picture(index);
            preview.samples.push_back(
                {displayText(samples.title(index)), picture ? thumbnailOf(*picture, side) : QImage()});
        } catch (const Error& error) {
            preview.notes << displayText(error.what());
        }
    }
    if (const std::vector<Array> first = samples.realInputs(0);
        first.size() == 1 && first.front().type() != TensorType::STRING) {
        const ValueSummary values = summarizeValues(Tensor(), first.front());
        preview.range = DocumentData::tr("The first sample gives the model values from %1 to %2.")
                            .arg(values.minimum, 0, 'g', 4)
                            .arg(values.maximum, 0, 'g', 4);
    }
    for (const std::string& note : samples.notes()) {
        preview.notes << displayText(note);
    }
    return preview;
}

} // namespace

void chooseOtherModel(const AskPath& askPath, const QString& title, Job& job,
                      std::function<void(const Model& model, const QString& name)> use) {
    const QString path =
        askPath(title, QObject::tr("Models (*.circle *.tflite *.zip *.json *.pt2 *.onnx);;All files (*)"));
    if (!path.isEmpty()) {
        job.start(
            QObject::tr("Opening"),
            [file = toPath(path)](const Progress& progress) {
                return openModel(file, {.progress = progress}).model;
            },
            [use = std::move(use), path](const Model& model) {
                use(model, displayText(toPath(QFileInfo(path).fileName())));
            });
    }
}

QImage thumbnailOf(const Array& picture, int side) {
    const auto width = static_cast<int>(picture.shape().at(1));
    const auto height = static_cast<int>(picture.shape().at(0));
    const QImage image =
        QImage(picture.block().data(), width, height, qsizetype{3} * width, QImage::Format_RGB888)
            .convertToFormat(QImage::Format_RGB32);
    return image.scaled(image.size().scaled(side, side, Qt::KeepAspectRatio).expandedTo({1, 1}),
                        Qt::IgnoreAspectRatio,
                        std::max(width, height) < side ? Qt::FastTransformation : Qt::SmoothTransformation);
}

DocumentData& DocumentData::of(Document& document) {
    auto* found = document.findChild<DocumentData*>(QString(), Qt::FindDirectChildrenOnly);
    return found != nullptr ? *found : *new DocumentData(document);
}

DocumentData::DocumentData(Document& document) : QObject(&document), document_(document) {
    connect(&document, &Document::modelChanged, this, &DocumentData::dropPreview);
    connect(&job_, &Job::cancelled, this, [this] {
        preview_ = {.summary = tr("The preview was cancelled")};
        emit previewChanged();
    });
}

void DocumentData::setChoice(const DataChoice& choice) {
    // The same choice again is how a person asks to look at the files afresh.
    const bool isNew = choice_ != choice;
    choice_ = choice;
    dropPreview();
    if (isNew) {
        emit changed();
    }
}

void DocumentData::setSignature(const std::string& key) {
    if (std::exchange(signature_, key) != key) {
        dropPreview();
        emit changed();
    }
}

void DocumentData::dropPreview() {
    {
        const QSignalBlocker quiet(job_);
        job_.cancel();
    }
    preview_.reset();
    emit previewChanged();
}

const DataPreview* DocumentData::preview() {
    if (!preview_ && !choice_.path.empty() && !job_.running()) {
        const auto accept = [this](DataPreview preview) {
            preview_ = std::move(preview);
            emit previewChanged();
        };
        job_.start(
            tr("Reading the data set"),
            [model = document_.model(), choice = choice_, key = signature_](const Progress& progress) {
                return previewOf(openSamples(model, chosenEntry(model, key), choice.path, choice.options),
                                 progress);
            },
            accept, [accept](const QString& message) { accept({.summary = message}); });
    }
    return preview_ ? &*preview_ : nullptr;
}

} // namespace circlet
