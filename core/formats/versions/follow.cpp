// Versions are settled when a model is saved, by comparing it with the file that it came from, so no edit or
// pass has to think of them.
#include "core/formats/versions/follow.h"

#include "core/base/text.h"
#include "core/formats/metadata/entries.h"
#include "core/formats/source.h"
#include "core/formats/versions/table.h"

#include <algorithm>

namespace circlet::formats::versions {
namespace {

/// Null unless it came from a TFLite file, whose versions can be trusted.
const Model* loadedTflite(const Model& model) {
    const Model* loaded = model.source() ? &model.source()->pristine.model : nullptr;
    return loaded != nullptr && loaded->format() == Format::Tflite ? loaded : nullptr;
}

/// A pin is a matter of spelling: the field is written as it stands. It is marked on the operator and on its
/// code, so that it passes neither to a new operator of that code nor to a new type of that operator.
bool isPinned(const Model& model, const Operator& op) {
    return op.emptySlots.has(slots::op::code) && model.code(op.code).emptySlots.has(slots::code::version);
}

/// Operators that share a code share its version, which is the greatest that they need.
struct CodeUsers {
    bool someKeepTheirs = false;
    std::vector<std::pair<OpId, int>> followers;
};

CodeId codeLike(Editor& editor, const OperatorCode& code) {
    const IdList<CodeId> codes = editor.model().codes();
    const auto equal =
        std::ranges::find_if(codes, [&](CodeId id) { return editor.model().code(id) == code; });
    return equal != codes.end() ? *equal : editor.addCode(code);
}

void settleCode(Editor& editor, CodeId id, const CodeUsers& users) {
    OperatorCode code = editor.model().code(id);
    const int stored = code.version;
    const Opcode opcode = code.resolve(Format::Tflite);
    if (users.someKeepTheirs) {
        for (const auto& [op, version] : users.followers) {
            if (version > stored || !runtimeOf(opcode, stored)) {
                code.version = version;
                const CodeId own = codeLike(editor, code);
                editor.changeOperator(op, [&](Operator& part) { part.code = own; });
            }
        }
        return;
    }
    if (!users.followers.empty()) {
        code.version = std::ranges::max(users.followers, {}, &std::pair<OpId, int>::second).second;
    } else if (const auto features = featuresOf(opcode);
               !features.empty() && !runtimeOf(opcode, stored) && loadedTflite(editor.model()) == nullptr) {
        code.version = features.back().version; // The runtime checks unused codes too.
    }
    if (code.version != stored) {
        editor.setCode(id, std::move(code));
    }
}

struct Demand {
    Runtime runtime{};
    /// False if some operator has a version that is newer than the table.
    bool isWhole = true;
};

Demand demandOf(const Model& model) {
    Demand demand;
    for (const CodeId id : model.codes()) {
        const Opcode opcode = model.code(id).resolve(Format::Tflite);
        if (model.useCount(id) > 0 && opcode != Opcode::CUSTOM) {
            const std::optional<Runtime> runtime = runtimeOf(opcode, model.code(id).version);
            demand.runtime = std::max(demand.runtime, runtime.value_or(Runtime{}));
            demand.isWhole = demand.isWhole && runtime;
        }
    }
    return demand;
}

void followRuntime(Editor& editor, bool versionsChanged) {
    constexpr std::size_t paddedSize = 16;
    const Model& model = editor.model();
    const std::optional<Bytes> content = metadataContent(model, minimumRuntimeName);
    const Model* loaded = loadedTflite(model);
    const Demand now = demandOf(model);
    const Runtime before = loaded != nullptr ? demandOf(*loaded).runtime : Runtime{};
    const bool isByHand =
        content !=
        (model.source() ? metadataContent(model.source()->pristine.model, minimumRuntimeName) : std::nullopt);
    const bool gainsEntry = !model.source() || (loaded == nullptr && versionsChanged);
    if (isByHand || now.runtime == Runtime{} || (!content && !gainsEntry) ||
        (now.runtime == before && !versionsChanged)) {
        return;
    }
    std::string text(content ? asText(content->load().bytes()) : "");
    const Runtime stored = parseRuntime(text.substr(0, text.find('\0'))).value_or(Runtime{});
    // It falls only if the operators explain all of it.
    if (now.runtime > stored || (now.runtime < stored && now.isWhole && stored <= before)) {
        text = formatRuntime(now.runtime);
        text.resize(std::max(text.size(), paddedSize));
        editor.emptyBuffer(); // So that the entry's is never buffer 0.
        storeMetadata(editor, minimumRuntimeName, Bytes::copyOf(asBytes(text)));
    }
}

/// Such as "DEPTHWISE_CONV_2D 2 (for a dilation)".
std::vector<std::string> changedVersions(const Model& before, const Model& after) {
    std::map<std::pair<std::string, int>, std::string> reasons;
    for (const OpId id : changesBetween(before, after).operators.changed) {
        const int version = after.code(after.op(id).code).version;
        std::string& reason = reasons[{after.typeName(id), version}];
        if (const Feature* feature = neededFeature(after, id);
            feature != nullptr && feature->version == version && !feature->condition.text.empty()) {
            reason = fmt::format(" (for {})", feature->condition.text);
        }
    }
    std::vector<std::string> lines;
    lines.reserve(reasons.size());
    for (const auto& [code, reason] : reasons) {
        lines.push_back(fmt::format("{} {}{}", code.first, code.second, reason));
    }
    return lines;
}

} // namespace

void pinVersion(Editor& editor, OpId id) {
    const CodeId codeId = editor.model().op(id).code;
    OperatorCode code = editor.model().code(codeId);
    code.emptySlots.set(slots::code::version, true);
    editor.setCode(codeId, std::move(code));
    editor.changeOperator(id, [](Operator& op) { op.emptySlots.set(slots::op::code, true); });
}

std::optional<int> followedVersion(const Model& model, OpId id) {
    const Feature* needed = neededFeature(model, id);
    const Operator& op = model.op(id);
    if (needed == nullptr || isPinned(model, op)) {
        return std::nullopt;
    }
    const Opcode opcode = model.opcode(op);
    const int stored = model.code(op.code).version;
    const Model* loaded = loadedTflite(model);
    if (loaded != nullptr && loaded->contains(id) && loaded->opcode(id) == opcode) {
        const Operator& old = loaded->op(id);
        if (old.code == op.code && loaded->code(old.code).version != stored) {
            return std::nullopt; // Set through an `Editor`.
        }
        if (neededFeature(*loaded, id)->version != needed->version) {
            return needed->version;
        }
        if (old.code == op.code && old.options == op.options) {
            return std::nullopt;
        }
    }
    // A higher version may have a reason that the table lacks, unless it comes from a Circle file's whim.
    const bool isTrusted = runtimeOf(opcode, stored) || !model.source() || loaded != nullptr;
    return isTrusted ? std::max(stored, needed->version) : needed->version;
}

Model withVersionsFollowed(const Model& model, SaveReport& report) {
    if (model.format() != Format::Tflite) {
        return model;
    }
    Editor editor(model);
    std::map<CodeId, CodeUsers> users;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            CodeUsers& ofCode = users[model.op(id).code];
            if (const std::optional<int> version = followedVersion(model, id)) {
                ofCode.followers.emplace_back(id, *version);
            } else {
                ofCode.someKeepTheirs = true;
            }
        }
    }
    // Codes that change in place come first, since the others' operators may move to them.
    for (const bool isKept : {false, true}) {
        for (const CodeId id : model.codes()) {
            if (users[id].someKeepTheirs == isKept) {
                settleCode(editor, id, users[id]);
            }
        }
    }
    const std::vector<std::string> changed = changedVersions(model, editor.model());
    followRuntime(editor, !changed.empty());
    if (!changed.empty()) {
        report.notes.push_back(
            fmt::format("Operator versions were set: {}. The model needs TFLite {} or later.",
                        joined(changed, ", "), formatRuntime(demandOf(editor.model()).runtime)));
    }
    return editor.model();
}

} // namespace circlet::formats::versions
