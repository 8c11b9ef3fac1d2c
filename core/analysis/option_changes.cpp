// The part of `ChangeList` that describes an operator's own fields.
#include "core/analysis/change_list.h"
#include "core/base/text.h"
#include "core/edit/custom_options.h"

#include <map>

namespace circlet::analysis {
namespace {

using ChangeKind = FieldChange::Kind;
constexpr std::size_t longestOptionText = 120;

/// A map's members are listed by their paths; anything else is one value.
// NOLINTNEXTLINE(misc-no-recursion): the reader bounds the depth.
void flatten(const OptionNode& node, const std::string& path, std::map<std::string, std::string>& values) {
    if (node.kind != OptionNode::Kind::Map || (node.children.empty() && path != "custom_options")) {
        values[path] = formatOption(node);
        return;
    }
    for (std::size_t child = 0; child < node.children.size(); ++child) {
        flatten(node.children[child], path + optionPathStep(node, child), values);
    }
}

std::string flagsText(const std::vector<bool>& flags) {
    return formatList(std::vector<std::int64_t>(flags.begin(), flags.end()));
}

} // namespace

/// A missing table has the defaults. ONE's converter adds tables, so between formats that alone is no change.
void ChangeList::addOptions(const std::string& role, const Options& before, const Options& after) {
    if (before == after) {
        return;
    }
    const auto tableName = [](const Options& options) { return options ? options.table()->name : "none"; };
    if (before && after && before.table() != after.table()) {
        add(ChangeKind::Option, role, tableName(before), tableName(after));
        return;
    }
    const std::size_t known = changes_.size();
    const Options defaults(before ? *before.table() : *after.table());
    for (const schema::Field& field : defaults.table()->fields) {
        const FieldValue& was = (before ? before : defaults).value(field);
        if (const FieldValue& now = (after ? after : defaults).value(field); was != now) {
            addDiffering(ChangeKind::Option, field.name, printable(formatField(field, was)),
                         printable(formatField(field, now)));
        }
    }
    if (changes_.size() == known && a_.format() == b_.format()) {
        add(ChangeKind::Option, role, tableName(before), tableName(after));
    }
}

void ChangeList::addCustomOptions(const Operator& before, const Operator& after) {
    const Buffer& olds = before.extras().customOptions;
    const Buffer& news = after.extras().customOptions;
    add(ChangeKind::Option, "custom options range", strayRangeText(olds), strayRangeText(news));
    if (olds.data == news.data) {
        return;
    }
    const std::size_t known = changes_.size();
    const std::optional<OptionNode> oldRoot = readCustomOptions(before);
    const std::optional<OptionNode> newRoot = readCustomOptions(after);
    if (oldRoot && newRoot) {
        std::map<std::string, std::string> oldValues;
        std::map<std::string, std::string> newValues;
        flatten(*oldRoot, "custom_options", oldValues);
        flatten(*newRoot, "custom_options", newValues);
        for (const auto& [path, text] : newValues) {
            oldValues.emplace(path, "absent");
        }
        for (const auto& [path, text] : oldValues) {
            if (const std::string& now = newValues.emplace(path, "absent").first->second; now != text) {
                addDiffering(ChangeKind::Option, path, elided(text, longestOptionText),
                             elided(now, longestOptionText));
            }
        }
    }
    if (changes_.size() == known) {
        addBytes(ChangeKind::Option, "custom options", olds.data, news.data);
    }
}

void ChangeList::addCode(const OperatorCode& before, const OperatorCode& after) {
    add(ChangeKind::Operator, "version", std::to_string(before.version), std::to_string(after.version));
    add(ChangeKind::Operator, "custom_code", inQuotes(before.customCode), inQuotes(after.customCode));
    // The two formats fill these in differently for one operator.
    if (a_.format() == b_.format()) {
        add(ChangeKind::Operator, "deprecated_builtin_code", std::to_string(before.byteCode),
            std::to_string(after.byteCode));
        add(ChangeKind::Operator, "builtin_code", nameOf(before.wideCode), nameOf(after.wideCode));
    }
}

void ChangeList::addOptions(const Operator& before, const Operator& after) {
    addOptions("options", before.options, after.options);
    const OperatorExtras& olds = before.extras();
    const OperatorExtras& news = after.extras();
    if (&olds == &news) {
        return;
    }
    addOptions("second options", olds.secondOptions, news.secondOptions);
    addCustomOptions(before, after);
    const auto addNumber = [&](const char* field, auto was, auto now) {
        add(ChangeKind::Option, field, std::to_string(static_cast<int>(was)),
            std::to_string(static_cast<int>(now)));
    };
    addNumber("custom_options_format", olds.customOptionsFormat, news.customOptionsFormat);
    addNumber("builtin_options_type", olds.strayOptionsTag, news.strayOptionsTag);
    addNumber("builtin_options_2_type", olds.strayOptions2Tag, news.strayOptions2Tag);
    addNumber("debug_metadata_index", olds.debugMetadataIndex, news.debugMetadataIndex);
    add(ChangeKind::Option, "mutating_variable_inputs", flagsText(olds.mutatingVariableInputs),
        flagsText(news.mutatingVariableInputs));
}

} // namespace circlet::analysis
