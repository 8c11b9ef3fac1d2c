#include "core/edit/command.h"

#include "core/base/encoding.h"
#include "core/base/text.h"
#include "core/edit/call.h"
#include "core/edit/follow_shapes.h"
#include "core/edit/ports/record.h"
#include "core/edit/quantized/restore.h"
#include "core/edit/script/line.h"
#include "core/formats/tflite_metadata.h"
#include "core/syntax/values.h"

namespace circlet {
namespace {

constexpr std::string_view versionComment = "# circlet edit script ";
constexpr std::int64_t languageVersion = 1;

const EditCommand& commandNamed(std::string_view name, std::span<const EditCommand> commands) {
    std::vector<std::string> names;
    for (const EditCommand& command : commands) {
        if (equalsIgnoringCase(command.name, name)) {
            return command;
        }
        names.emplace_back(command.name);
    }
    fail("{} is not a command{}", script::shown(name), script::suggestion(name, names));
}

void checkVersion(std::string_view line) {
    if (line.starts_with(versionComment) &&
        parseInteger(line.substr(versionComment.size())) > languageVersion) {
        fail("this script is for a newer Circlet; this one reads version {}", languageVersion);
    }
}

void runLine(script::Line& line, Editor& editor, const EditSettings& settings, EditResult& result,
             std::span<const EditCommand> commands) {
    checkVersion(line.text);
    line.split();
    if (line.arguments.empty()) {
        return;
    }
    const EditCommand& command = commandNamed(line.take("a command").text, commands);
    EditCall call(line, editor, settings, result);
    const bool keepsShapes = call.flag("keep-shapes");
    call.scales().follow = !call.flag("keep-scales");
    if (command.isRecorded) {
        call.setLabel(std::string(command.name));
    }
    command.run(call);
    if (!call.atEnd()) {
        fail("unexpected {}; the form is: {} {}", script::shown(call.word("")), command.name, command.usage);
    }
    if (!call.isComplete()) {
        quantized::restoreQuantization(call);
        if (settings.followShapes && !keepsShapes) {
            followShapes(editor, call.before(), settings.progress);
        }
        meta::followInterface(editor, call.before());
        ports::followRecords(editor, call.before());
    }
    if (command.isRecorded) {
        result.script.push_back(line.replayable() + (settings.followShapes || keepsShapes || call.isComplete()
                                                         ? ""
                                                         : " keep-shapes"));
    }
}

} // namespace

EditResult applyScript(const Model& model, std::string_view script, const EditSettings& settings,
                       std::span<const EditCommand> commands) {
    const std::string text = asUtf8(script);
    const std::vector<std::string_view> lines = script::linesOf(text);
    Editor editor(model);
    EditResult result;
    script::NameIndex ownNames;
    script::NameIndex& names = settings.names != nullptr ? *settings.names : ownNames;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        settings.progress.report("Editing", static_cast<double>(i) / static_cast<double>(lines.size()));
        names.follow(editor.model());
        script::Line line{.text = lines[i], .names = names};
        try {
            runLine(line, editor, settings, result, commands);
        } catch (const Error& error) {
            throw ScriptError(settings.source, static_cast<int>(i) + 1, line.column(), error.what());
        }
    }
    if (result.script.size() > 1) {
        result.label += fmt::format(" (last of {} edits)", result.script.size());
    }
    result.changes = changesBetween(model, editor.model());
    result.model = result.changes.empty() ? model : editor.model();
    std::erase_if(result.created, [&](const Object& object) { return !exists(result.model, object); });
    return result;
}

ScriptError::ScriptError(std::string_view source, int line, int column, std::string cause)
    : Error(source.empty() ? cause : fmt::format("{}:{}:{}: {}", printable(source), line, column, cause)),
      line_(line), column_(column), cause_(std::move(cause)) {}

std::string Assumption::text() const {
    std::string all = fmt::format("assumes that {} {}", place, readings.at(0).meaning);
    for (const Reading& other : std::span(readings).subspan(1)) {
        all += fmt::format("; or it {} ({})", other.meaning, other.words);
    }
    return all;
}

EditResult applyScript(const Model& model, std::string_view script, const EditSettings& settings) {
    return applyScript(model, script, settings, editCommands());
}

EditResult applyLines(const Model& model, const std::vector<std::string>& lines,
                      const EditSettings& settings) {
    return applyScript(model, joined(lines, "\n"), settings);
}

std::string scriptText(const std::vector<std::string>& lines) {
    std::string text = fmt::format("{}{}\n", versionComment, languageVersion);
    for (const std::string& line : lines) {
        text.append(line).append("\n");
    }
    return text;
}

} // namespace circlet
