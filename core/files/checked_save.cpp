#include "core/files/checked_save.h"

#include "core/files/format_change.h"
#include "core/verify/added_problems.h"

namespace circlet {
namespace {

Format formatWritten(const Model& model, FileKind kind) {
    return kind == FileKind::Circle ? Format::Circle
                                    : (kind == FileKind::Tflite ? Format::Tflite : model.format());
}

Target readerOf(Format format) {
    return format == Format::Tflite ? Target::Tflite : Target::Luci;
}

} // namespace

Target readerOf(const Model& model, FileKind kind) {
    return readerOf(formatWritten(model, kind));
}

std::string CheckedSave::verdict() const {
    return verification.status() + (lostStatus.empty() ? "" : " (before: " + lostStatus + ")");
}

CheckedSave checkedSave(const Model& original, const Model& model, const std::string& path,
                        const SaveOptions& options, std::optional<Target> target) {
    const FileKind kind = options.kind ? *options.kind : kindToSave(model, path);
    CheckedSave result;
    const Model converted = inFormat(model, formatWritten(model, kind), result.notes);
    const Model written = asSaved(converted);

    result.verification = verify(written, target.value_or(readerOf(written.format())), options.progress);
    const ProblemCounts& counts = result.verification.counts();
    if (counts.errors + counts.warnings > 0) {
        const bool wasFile = fileFacts(original) != nullptr;
        const Verification before =
            wasFile ? verify(original, target.value_or(readerOf(original.format())), options.progress)
                    : Verification();
        result.added = addedProblems(before, result.verification);
        if (wasFile && before.counts().errors == 0 && counts.errors > 0) {
            result.lostStatus = before.status();
        }
    }
    // Last, so that a cancelled check leaves nothing written.
    const SaveReport report = saveModel(converted, path, {kind, options.dropUnknown, options.progress});
    result.notes.insert(result.notes.end(), report.notes.begin(), report.notes.end());
    return result;
}

} // namespace circlet
