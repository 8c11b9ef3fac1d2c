#include "core/recipes/recovery.h"

#include "core/base/atomic_file.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/formats/model_file.h"
#include "core/model/editor.h"
#include "core/recipes/script_files.h"

#include <algorithm>
#include <filesystem>

namespace circlet {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view journalName = "edits.circlet";
/// The journal is an edit script, so what else it holds stands in comments.
constexpr std::string_view entryMark = "#: ";
constexpr std::string_view journalVersion = "1";

std::string journalEntry(std::string_view key, std::string_view value) {
    return fmt::format("{}{} {}", entryMark, key, inQuotes(value));
}

const Model& modelAfter(const EditSession& session, std::size_t steps) {
    return steps == 0 ? session.opened : session.steps[steps - 1].model;
}

bool isOnDisk(const EditSession& session, const Model& model) {
    return !session.path.empty() && model.isSameValue(session.saved);
}

/// How many steps lie before the point from which scripts alone lead to the present model.
std::size_t stepsBeforeReplay(const EditSession& session) {
    std::size_t count = session.steps.size();
    while (count > 0 && !isOnDisk(session, modelAfter(session, count)) &&
           !session.steps[count - 1].script.empty()) {
        --count;
    }
    return count;
}

void readJournalEntry(RecoveryRecord& record, std::string_view entry) {
    const std::string_view key = entry.substr(0, entry.find(' '));
    entry = trimmed(entry.substr(key.size()));
    const std::string value = takeQuoted(entry);
    if (key == "recovery" && value != journalVersion) {
        fail("it was written by a newer Circlet");
    }
    if (key == "step") {
        record.steps.push_back({.label = value});
    } else if (key == "title") {
        record.title = value;
    } else if (key == "file") {
        record.path = value;
    } else if (key == "package-model") {
        record.packageModel = value;
    } else if (key == "snapshot") {
        record.snapshot = fs::path(record.folder) / value;
    }
}

} // namespace

RecoveryJournal::Attachment RecoveryJournal::snapshotOf(const Model& model, const Progress& progress) {
    for (const Attachment& known : attachments_) {
        if (known.script.empty() && known.model.isSameValue(model)) {
            return known;
        }
    }
    const bool isCircle = model.format() == Format::Circle;
    Attachment snapshot{
        model, fmt::format("snapshot-{}.{}", nextNumber_++, isCircle ? "circle" : "tflite"), {}};
    saveModel(model, fs::path(folder_) / snapshot.name,
              {isCircle ? FileKind::Circle : FileKind::Tflite, true, progress});
    return snapshot;
}

RecoveryJournal::Attachment RecoveryJournal::filesOf(const RecordedStep& step) {
    for (const Attachment& known : attachments_) {
        if (!known.script.empty() && known.model.isSameValue(step.model)) {
            return known;
        }
    }
    const std::string name = fmt::format("files-{}", nextNumber_++);
    return {step.model, name, bundleFiles(step.script, step.files, folder_, name)};
}

void RecoveryJournal::keepOnly(std::vector<Attachment> attachments) {
    for (const Attachment& old : attachments_) {
        if (std::ranges::count(attachments, old.name, &Attachment::name) == 0) {
            std::error_code ignored;
            fs::remove_all(fs::path(folder_) / old.name, ignored);
        }
    }
    attachments_ = std::move(attachments);
}

void RecoveryJournal::write(const EditSession& session, const Progress& progress) {
    const std::scoped_lock lock(mutex_);
    if (closed_) {
        return;
    }
    std::vector<std::string> lines{journalEntry("recovery", journalVersion),
                                   journalEntry("title", session.title), journalEntry("file", session.path),
                                   journalEntry("package-model", session.packageModel)};
    std::vector<Attachment> used;
    std::size_t first = stepsBeforeReplay(session);
    try {
        for (std::size_t i = first; i < session.steps.size(); ++i) {
            const RecordedStep& step = session.steps[i];
            const std::vector<std::string>& script =
                step.files.empty() ? step.script : used.emplace_back(filesOf(step)).script;
            lines.push_back(journalEntry("step", step.label));
            lines.insert(lines.end(), script.begin(), script.end());
        }
    } catch (const FileError&) {
        // A file that a step read is gone, so only the result can be kept.
        first = session.steps.size();
        lines.erase(
            std::ranges::find_if(lines, [](const std::string& line) { return line.starts_with("#: step"); }),
            lines.end());
    }
    if (const Model& start = modelAfter(session, first); !isOnDisk(session, start)) {
        lines.insert(lines.begin() + 1,
                     journalEntry("snapshot", used.emplace_back(snapshotOf(start, progress)).name));
    }
    writeFile(fs::path(folder_) / journalName, scriptText(lines));
    keepOnly(std::move(used));
}

void RecoveryJournal::close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
}

std::optional<RecoveryRecord> readRecovery(const std::string& folder) {
    const fs::path path = fs::path(folder) / journalName;
    if (std::error_code ignored; !fs::exists(path, ignored)) {
        return std::nullopt;
    }
    RecoveryRecord record{.folder = folder};
    const std::string text = readFile(path);
    try {
        for (const std::string_view line : split(text, '\n')) {
            if (line.starts_with(entryMark)) {
                readJournalEntry(record, line.substr(entryMark.size()));
            } else if (!record.steps.empty() && !line.empty()) {
                record.steps.back().script.emplace_back(line);
            }
        }
        if (record.path.empty() && record.snapshot.empty()) {
            fail("it names no model");
        }
    } catch (const Error& error) {
        fail<FileError>("cannot read the unsaved edits in {}: {}", printable(path.string()), error.what());
    }
    return record;
}

void forgetRecovery(const std::string& folder) {
    std::error_code ignored;
    fs::remove(fs::path(folder) / journalName, ignored);
}

Recovered recover(const RecoveryRecord& record, const std::optional<Model>& file, const Progress& progress) {
    if (record.snapshot.empty() && !file) {
        fail("{} cannot be opened. The edits are kept as a script: {}", printable(record.path),
             printable((fs::path(record.folder) / journalName).string()));
    }
    Editor start(record.snapshot.empty() ? *file : loadModel(record.snapshot, {.progress = progress}));
    if (file && !record.snapshot.empty()) {
        // A save must still write back into the package, and ask about fields that it would lose.
        start.setSource(file->source());
    }
    Recovered recovered{.start = start.model()};
    Model model = recovered.start;
    for (const RecordedStep& step : record.steps) {
        try {
            EditResult result =
                applyLines(model, step.script, {.folder = record.folder, .progress = progress});
            model = result.model;
            recovered.steps.push_back({step.label, model, std::move(result.script), std::move(result.files)});
        } catch (const ScriptError& error) {
            recovered.failure = fmt::format("\"{}\" no longer fits: {}", step.label, error.cause());
            break;
        }
    }
    return recovered;
}

} // namespace circlet
