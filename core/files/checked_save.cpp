#include "core/files/checked_save.h"

#include "core/base/text.h"
#include "core/files/format_change.h"
#include "core/verify/added_problems.h"
#include "core/verify/groups.h"

namespace circlet {
namespace {

Format formatWritten(const Model& model, FileKind kind) {
    return kind == FileKind::Circle ? Format::Circle
                                    : (kind == FileKind::Tflite ? Format::Tflite : model.format());
}

} // namespace

Target readerOf(Format format) {
    return format == Format::Tflite ? Target::Tflite : Target::Luci;
}

Target readerOf(const Model& model, FileKind kind) {
    return readerOf(formatWritten(model, kind));
}

std::string CheckedSave::verdict() const {
    return verification.status() + (lostStatus.empty() ? "" : " (before: " + lostStatus + ")");
}

std::string CheckedSave::trouble(const std::string& path) const {
    constexpr std::size_t mostListed = 10;
    const std::vector<std::vector<std::size_t>> groups = groupAlike(verification.model(), added);
    std::string text;
    for (const std::vector<std::size_t>& group :
         std::span(groups).first(std::min(groups.size(), mostListed))) {
        text +=
            fmt::format("{}\n", trimmed(formatDiagnostic(verification.model(), added[group.front()], path)));
        text += group.size() > 1 ? fmt::format("  and {} more like it\n", group.size() - 1) : "";
    }
    if (groups.size() > mostListed) {
        text += fmt::format("and {} more kinds of problem\n", groups.size() - mostListed);
    }
    return text +
           fmt::format("{}: {}\nnote: this command added {}; verify --target {} lists old and new ones",
                       printable(path), verdict(),
                       added.empty() ? "no problem" : counted(std::ssize(added), "problem"),
                       nameOf(verification.target()));
}

std::vector<std::string> CheckedSave::write(const std::string& path, bool dropUnknown,
                                            const Progress& progress) const {
    std::vector<std::string> all = notes;
    std::ranges::move(saveModel(converted, path, {kind, dropUnknown, progress}).notes,
                      std::back_inserter(all));
    return all;
}

CheckedSave checkSave(const Model& original, const Model& model, FileKind kind, std::optional<Target> target,
                      const Progress& progress) {
    if (kind == FileKind::Torch || kind == FileKind::Onnx) {
        fail<FileError>("PyTorch archives and ONNX models are read but not written; name a .circle file");
    }
    CheckedSave result{kind};
    result.converted = inFormat(model, formatWritten(model, kind), result.notes);
    const Model written = asSaved(result.converted);
    result.verification = verify(written, target.value_or(readerOf(written.format())), progress);
    const ProblemCounts& counts = result.verification.counts();
    if (counts.errors + counts.warnings > 0) {
        const bool wasFile = fileFacts(original) != nullptr;
        const Verification before =
            wasFile ? verify(original, target.value_or(readerOf(original.format())), progress)
                    : Verification();
        result.added = addedProblems(before, result.verification);
        if (wasFile && before.counts().errors == 0 && counts.errors > 0) {
            result.lostStatus = before.status();
        }
    }
    return result;
}

} // namespace circlet
