#include "core/recipes/recovery.h"

#include "core/base/atomic_file.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/model/editor.h"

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

void readJournalEntry(RecoveryRecord& record, std::string_view entry) {
    const std::string_view key = entry.substr(0, entry.find(' '));
    entry = trimmed(entry.substr(key.size()));
    const std::string value = takeQuoted(entry);
    if (key == "recovery" && value != journalVersion) {
        fail("it was written by a newer Circlet");
    }
    if (key == "step") {
        record.lineage.steps.push_back({.label = value});
    } else if (key == "earlier" || key == "earlier-file") {
        (key == "earlier" ? record.lineage.start.script : record.lineage.start.files).push_back(value);
    } else if (key == "origin") {
        record.lineage.path = value;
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

RecoveryJournal::Attachment RecoveryJournal::filesOf(const HistoryStep& step) {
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

void RecoveryJournal::write(EditSession session, const Progress& progress) {
    const std::scoped_lock lock(mutex_);
    if (closed_) {
        return;
    }
    Lineage& lineage = session.lineage;
    std::vector<Attachment> used;
    try {
        for (HistoryStep& step : lineage.steps) {
            step.script = step.files.empty() ? step.script : used.emplace_back(filesOf(step)).script;
        }
    } catch (const FileError&) {
        // A file that a step read is gone, so only the result can be kept.
        lineage.startAfter(lineage.steps.size(), {});
    }
    const std::string& file = lineage.path.empty() ? session.path : lineage.path;
    const FileFacts* facts = fileFacts(lineage.start.model);
    std::vector<std::string> lines{
        journalEntry("recovery", journalVersion), journalEntry("title", session.title),
        journalEntry(file == session.path ? "file" : "origin", file),
        journalEntry("package-model",
                     facts != nullptr && facts->path == file ? packageModelOf(lineage.start.model) : "")};
    if (lineage.path.empty()) {
        lines.push_back(
            journalEntry("snapshot", used.emplace_back(snapshotOf(lineage.start.model, progress)).name));
    }
    for (const std::string& line : lineage.start.script) {
        lines.push_back(journalEntry("earlier", line));
    }
    for (const std::string& path : lineage.start.files) {
        lines.push_back(journalEntry("earlier-file", path));
    }
    for (const HistoryStep& step : lineage.steps) {
        lines.push_back(journalEntry("step", step.label));
        lines.insert(lines.end(), step.script.begin(), step.script.end());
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
    RecoveryRecord record;
    record.folder = folder;
    const std::string text = readFile(path);
    try {
        for (const std::string_view line : split(text, '\n')) {
            if (line.starts_with(entryMark)) {
                readJournalEntry(record, line.substr(entryMark.size()));
            } else if (!record.lineage.steps.empty() && !line.empty()) {
                record.lineage.steps.back().script.emplace_back(line);
            }
        }
        if (record.path.empty() && record.lineage.path.empty() && record.snapshot.empty()) {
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

Recovered recover(const RecoveryRecord& record, const Progress& progress) {
    Recovered recovered{.lineage = {record.lineage.start, record.lineage.path}};
    Model& start = recovered.lineage.start.model;
    try {
        const OpenedModel opened =
            openModel(record.path.empty() ? record.lineage.path : record.path,
                      {.packageModel = record.packageModel, .progress = progress, .forViewing = true});
        start = opened.model;
        recovered.file = record.path.empty() ? std::nullopt : std::optional(opened);
    } catch (const Error& error) {
        if (record.snapshot.empty()) {
            fail("{}\nThe edits are kept as a script: {}", error.what(),
                 printable((fs::path(record.folder) / journalName).string()));
        }
    }
    if (!record.snapshot.empty()) {
        Editor snapshot(loadModel(record.snapshot, {.progress = progress}));
        if (recovered.file) {
            // A save must still write back into the package, and ask about fields that it would lose.
            snapshot.setSource(start.source());
        }
        start = snapshot.model();
    }
    try {
        recovered.lineage.replay(record.lineage.steps, {.folder = record.folder, .progress = progress});
    } catch (const Error& error) {
        recovered.failure = error.what();
    }
    return recovered;
}

} // namespace circlet
