#include "views/run/run_request.h"

#include "core/analysis/trials.h"
#include "core/base/text.h"
#include "core/data/tensor_files.h"
#include "core/run/inputs.h"
#include "views/text.h"

#include <QImage>
#include <QImageReader>

namespace circlet {
namespace {

constexpr std::int64_t longestImageSide = 16'384;

/// By name as well as by content, since raw data may begin like a picture.
bool isImageFile(const std::string& path) {
    const QString name = fromPath(path);
    return QImageReader::supportedImageFormats().contains(name.section('.', -1).toLower().toUtf8()) &&
           !QImageReader::imageFormat(name).isEmpty();
}

Array readImageInput(const std::string& path, const Model& model, TensorId id, const RunRequest& request) {
    const Tensor& input = model.tensor(id);
    const ImageLayout layout = imageLayoutOf(input);
    QImageReader reader(fromPath(path));
    reader.setAutoTransform(true);
    QImage image = reader.read();
    if (image.isNull()) {
        fail<FileError>("{} cannot be read: {}", printable(path), reader.errorString().toStdString());
    }
    const auto side = [](std::int64_t wanted, int own) {
        return wanted == dynamicDim ? own
                                    : static_cast<int>(std::clamp<std::int64_t>(wanted, 1, longestImageSide));
    };
    const QSize size(side(layout.width, image.width()), side(layout.height, image.height()));
    if (request.cropsImages) {
        const QSize kept = size.scaled(image.size(), Qt::KeepAspectRatio).expandedTo({1, 1});
        image = image.copy((image.width() - kept.width()) / 2, (image.height() - kept.height()) / 2,
                           kept.width(), kept.height());
    }
    image = image.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
                .convertToFormat(QImage::Format_RGB888);
    Array pixels(TensorType::UINT8, {image.height(), image.width(), 3});
    std::uint8_t* next = pixels.mutableValues<std::uint8_t>().data();
    for (int row = 0; row < image.height(); ++row) {
        next = std::copy_n(image.constScanLine(row), 3 * image.width(), next);
    }
    const auto stated = request.pixelRange ? std::nullopt : meta::normalizationOf(model, id);
    return stated ? imageAsInput(pixels, input, *stated)
                  : imageAsInput(pixels, input, request.pixelRange.value_or(PixelRange::MinusOneToOne));
}

/// Recorded outputs mean nothing on random inputs, so their file gives the inputs too if it has them.
RunRequest withRecordedInputs(RunRequest request) {
    if (request.allInputs.empty() && !request.recordedOutputs.empty() &&
        holdsInputs(request.recordedOutputs)) {
        request.allInputs = request.recordedOutputs;
    }
    return request;
}

std::vector<Array> inputsFor(const Model& model, const EntryPoint& entry, const RunRequest& request) {
    std::vector<Array> inputs = request.allInputs.empty() ? randomInputs(model, entry, request.seed)
                                                          : readInputs(model, entry, {request.allInputs});
    for (const auto& [index, path] : request.inputFiles) {
        if (index < inputs.size()) {
            inputs[index] = isImageFile(path) ? readImageInput(path, model, entry.inputs[index], request)
                                              : readInput(model, entry, index, path);
        }
    }
    return inputs;
}

std::vector<OperatorReport> reportOperators(const Model& model, const RunResult& result,
                                            const Progress& progress) {
    std::unordered_map<OpId, OperatorTime> times;
    for (const OperatorTime& time : result.times) {
        times[time.op] = time;
    }
    std::vector<OperatorReport> reports;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            progress.checkCancelled();
            const TensorId output = model.op(id).output();
            if (const auto values = result.tensors.find(output); values != result.tensors.end()) {
                reports.push_back({id, times[id], summarizeValues(model.tensor(output), values->second)});
            } else if (times.contains(id)) {
                reports.push_back({id, times[id]});
            }
        }
    }
    return reports;
}

void fillReport(RunReport& report, const Progress& progress) {
    const Model& model = report.model;
    RunRequest& request = report.request;
    request = withRecordedInputs(request);
    requireRunnable(model, progress);
    report.entry = request.entryOf(model);
    report.inputs = inputsFor(model, report.entry, request);
    const RunOptions options{.referenceKernels = request.referenceKernels,
                             .progress = progress,
                             .stopAfter = request.stopAfter,
                             .keepTensors = true,
                             .profile = true};
    auto result = std::make_shared<RunResult>(checkedRun(model, report.entry, report.inputs, options));
    report.operators = reportOperators(model, *result, progress);
    if (!request.recordedOutputs.empty() && !request.stopAfter.valid()) {
        report.checks = checkAgainstFile(request.recordedOutputs, model, report.entry, report.inputs,
                                         result->outputs, options);
    }
    for (std::size_t index = 0; !request.stopAfter.valid() && index < result->outputs.size(); ++index) {
        const TensorId id = report.entry.outputs[index];
        const std::optional<meta::Labels> labels = meta::labelsOf(model, id);
        report.classes.push_back(
            labels ? labels->describe(realValuesOf(model.tensor(id), result->outputs[index])) : "");
    }
    report.result = std::move(result);
}

} // namespace

EntryPoint RunRequest::entryOf(const Model& model) const {
    return chosenEntry(model, signature, subgraph);
}

const std::string& RunRequest::fileOf(std::size_t input) const {
    const auto own = inputFiles.find(input);
    return own != inputFiles.end() ? own->second : allInputs;
}

RunReport performRun(const Model& model, const RunRequest& request, const Progress& progress) {
    RunReport report{.model = model, .request = request};
    try {
        fillReport(report, progress);
    } catch (const RunError& error) {
        report.failure = error.what();
        report.failedAt = error.op();
    } catch (const Error& error) {
        report.failure = error.what();
    }
    return report;
}

std::optional<NonFinite> searchNonFinite(const Model& model, const RunRequest& request,
                                         const Progress& progress) {
    requireRunnable(model, progress);
    const EntryPoint entry = request.entryOf(model);
    return findNonFinite(model, entry, inputsFor(model, entry, withRecordedInputs(request)),
                         {.progress = progress});
}

} // namespace circlet
