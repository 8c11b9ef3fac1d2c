#include "views/run/run_request.h"

#include "core/analysis/trials.h"
#include "core/base/text.h"
#include "core/data/labels.h"
#include "core/data/preprocessing.h"
#include "core/data/tensor_files.h"
#include "core/run/inputs.h"
#include "views/text.h"

#include <QImage>
#include <QImageReader>

namespace circlet {
namespace {

/// By name as well as by content, since raw data may begin like a picture.
bool isImageFile(const std::string& path) {
    const QString name = fromPath(path);
    return QImageReader::supportedImageFormats().contains(name.section('.', -1).toLower().toUtf8()) &&
           !QImageReader::imageFormat(name).isEmpty();
}

/// Qt reads it, since it knows more formats than a data set may have.
Array readImageInput(const std::string& path, const Model& model, TensorId id, const RunRequest& request,
                     std::vector<std::string>& notes) {
    const Preprocessing steps(model, id, {.crops = request.cropsImages, .pixels = request.pixelRange});
    QImageReader reader(fromPath(path));
    reader.setAutoTransform(true);
    const QImage image = reader.read().convertToFormat(QImage::Format_RGB888);
    if (image.isNull()) {
        fail<FileError>("{} cannot be read: {}", printable(path), reader.errorString().toStdString());
    }
    Array pixels(TensorType::UINT8, {image.height(), image.width(), 3});
    std::uint8_t* next = pixels.mutableValues<std::uint8_t>().data();
    for (int row = 0; row < image.height(); ++row) {
        next = std::copy_n(image.constScanLine(row), 3 * image.width(), next);
    }
    if (!steps.note().empty()) {
        notes.push_back(steps.note());
    }
    return valuesAsStoredIn(model.tensor(id), Tensor(), steps.valuesOf(steps.fitted(pixels)));
}

/// Recorded outputs mean nothing on random inputs, so their file gives the inputs too if it has them.
RunRequest withRecordedInputs(RunRequest request) {
    if (!request.usesData && request.allInputs.empty() && !request.recordedOutputs.empty() &&
        holdsInputs(request.recordedOutputs)) {
        request.allInputs = request.recordedOutputs;
    }
    return request;
}

HeldSample readSample(const Model& model, const EntryPoint& entry, const RunRequest& request) {
    const Samples samples = openSamples(model, entry, request.data.path, request.data.options);
    return {samples.title(request.sample), samples.inputs(request.sample), samples.picture(request.sample)};
}

/// Fills in the entry and the inputs.
void readInputsInto(RunReport& report, const Progress& progress) {
    const Model& model = report.model;
    const RunRequest& request = report.request = withRecordedInputs(report.request);
    requireRunnable(model, progress);
    const EntryPoint& entry = report.entry = request.entryOf(model);
    if (request.usesData) {
        report.sample = request.held ? *request.held : readSample(model, entry, request);
        report.inputs = report.sample->inputs;
        return;
    }
    report.inputs = request.allInputs.empty() ? randomInputs(model, entry, request.seed)
                                              : readInputs(model, entry, {request.allInputs}, &report.notes);
    for (const auto& [index, path] : request.inputFiles) {
        if (index < report.inputs.size()) {
            report.inputs[index] =
                isImageFile(path) ? readImageInput(path, model, entry.inputs[index], request, report.notes)
                                  : readInput(model, entry, index, path, &report.notes);
        }
    }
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
    const RunRequest& request = report.request;
    readInputsInto(report, progress);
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
        const auto labels = data::outputLabels(model, report.entry, index,
                                               request.usesData ? request.data.options : DataOptions());
        report.classes.push_back(
            labels ? labels->describe(realValuesOf(model.tensor(id), result->outputs[index])) : "");
    }
    report.result = std::move(result);
}

} // namespace

void RunRequest::clearInputs(bool toData) {
    usesData = toData;
    allInputs.clear();
    inputFiles.clear();
    held.reset();
}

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
    RunReport report{.model = model, .request = request};
    readInputsInto(report, progress);
    return findNonFinite(model, report.entry, report.inputs, {.progress = progress});
}

} // namespace circlet
