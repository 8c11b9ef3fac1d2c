#include "core/verify/report.h"

#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/ops/codes.h"
#include "core/verify/groups.h"

#include <cctype>
#include <set>

namespace circlet {
namespace {

Model modelOf(const FileReport& report) {
    return report.verification ? report.verification->model() : Model();
}

class TextReport : public ReportWriter {
public:
    explicit TextReport(bool color) : color_(color) {}

    std::string add(const FileReport& report) override {
        const Model model = modelOf(report);
        const std::string file =
            report.packageModel.empty() ? report.path : report.path + '/' + report.packageModel;
        std::string text;
        for (const std::vector<std::size_t>& group : groupAlike(model, report.diagnostics)) {
            text += formatGroup(model, report.diagnostics, group, file);
        }
        const std::string status = report.verification ? report.verification->status() : "not checked";
        return text + fmt::format("{}: {}\n", printable(file), status);
    }

    std::string finish() override { return {}; }

private:
    std::string formatGroup(const Model& model, const std::vector<Diagnostic>& diagnostics,
                            const std::vector<std::size_t>& group, const std::string& file) const {
        constexpr std::size_t mostInFull = 5;
        constexpr std::size_t mostNamed = 12;
        std::string text;
        for (std::size_t member = 0; member < std::min(group.size(), mostInFull); ++member) {
            text +=
                (member > 0 ? "\n" : "") + formatDiagnostic(model, diagnostics[group[member]], file, color_);
        }
        if (group.size() > mostInFull) {
            std::vector<std::string> names;
            for (std::size_t member = mostInFull; member < std::min(group.size(), mostInFull + mostNamed);
                 ++member) {
                names.push_back(objectName(model, diagnostics[group[member]].place.object()));
            }
            text += fmt::format("  and {} more like it: {}{}\n",
                                formatCount(std::int64_t(group.size() - mostInFull)), joined(names, ", "),
                                group.size() > mostInFull + mostNamed ? ", … (--json lists all)" : "");
        }
        return text + '\n';
    }

    bool color_;
};

std::optional<std::int64_t> unlessNegative(std::int64_t index) {
    return index >= 0 ? std::optional(index) : std::nullopt;
}

std::optional<std::string> unlessEmpty(const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
}

void writePlace(JsonWriter& json, const Model& model, const Place& place) {
    json.field("subgraph", unlessNegative(place.subgraph));
    json.field("operator", unlessNegative(model.contains(place.op) ? model.indexOf(place.op) : -1));
    json.field("tensor", unlessNegative(model.contains(place.tensor) ? model.indexOf(place.tensor) : -1));
    json.field("input", unlessNegative(place.input)).field("output", unlessNegative(place.output));
    json.field("field", unlessEmpty(place.field));
}

void writeTarget(JsonWriter& json, Target target) {
    json.field("target", unlessEmpty(target == Target::None ? "" : nameOf(target)));
}

class JsonReport : public ReportWriter {
public:
    JsonReport() { json_.beginObject().key("files").beginArray(); }

    std::string add(const FileReport& report) override {
        json_.beginObject().field("path", report.path);
        if (!report.packageModel.empty()) {
            json_.field("model", report.packageModel);
        }
        json_.key("importer");
        if (report.verification) {
            const ImporterVerdict& verdict = report.verification->importer();
            json_.beginObject();
            writeStop("", verdict.withAssertions);
            writeStop("release_", verdict.release);
            json_.endObject();
        } else {
            json_.null();
        }
        writeDiagnostics("diagnostics", modelOf(report), report.diagnostics);
        return json_.endObject().take();
    }

    std::string finish() override { return json_.endArray().endObject().take(); }

private:
    void writeStop(const std::string& prefix, const std::optional<ImporterStop>& stop) {
        json_.field(prefix + "verdict", stop ? "reject" : "accept");
        json_.field(prefix + "stage", unlessEmpty(stop ? nameOf(stop->stage) : ""));
        json_.field(prefix + "crashes", stop && stop->crashes);
        json_.field(prefix + "message", unlessEmpty(stop ? stop->message : ""));
    }

    void writeDiagnostics(std::string_view name, const Model& model,
                          const std::vector<Diagnostic>& diagnostics) {
        json_.key(name).beginArray();
        for (const Diagnostic& diagnostic : diagnostics) {
            json_.beginObject().field("code", diagnostic.code).field("severity", nameOf(diagnostic.severity));
            writeTarget(json_, diagnostic.target);
            writePlace(json_, model, diagnostic.place);
            json_.field("message", diagnostic.message).field("found", unlessEmpty(diagnostic.found));
            json_.field("expected", unlessEmpty(diagnostic.expected)).field("notes", diagnostic.notes);
            json_.key("fixes").beginArray();
            for (const Fix& fix : diagnostic.fixes) {
                json_.beginObject().field("kind", fix.kind).field("title", fix.title).field("safe", fix.safe);
                json_.field("commands", fix.commands).endObject();
            }
            json_.endArray();
            writeDiagnostics("consequences", model, diagnostic.consequences);
            json_.endObject();
        }
        json_.endArray();
    }

    JsonWriter json_;
};

std::string uriOf(std::string_view path) {
    std::string uri = path.starts_with('/') ? "file://" : "";
    for (const char character : path) {
        const auto byte = static_cast<unsigned char>(character);
        const bool isPlain = (byte < 0x80 && std::isalnum(byte) != 0) ||
                             std::string_view("/-._~").find(character) != std::string_view::npos;
        uri += isPlain ? std::string(1, character) : fmt::format("%{:02X}", byte);
    }
    return uri;
}

/// SARIF 2.1.0. A model has no lines, so each result names its object as a logical location.
class SarifReport : public ReportWriter {
public:
    SarifReport() {
        json_.beginObject()
            .field("$schema", "https://json.schemastore.org/sarif-2.1.0.json")
            .field("version", "2.1.0");
        json_.key("runs").beginArray().beginObject().key("results").beginArray();
    }

    std::string add(const FileReport& report) override {
        const Model model = modelOf(report);
        for (const Diagnostic& diagnostic : report.diagnostics) {
            codes_.insert(diagnostic.code);
            json_.beginObject().field("ruleId", diagnostic.code).field("level", nameOf(diagnostic.severity));
            writeText("message",
                      fmt::format("{} ({})", diagnostic.message, describePlace(model, diagnostic.place)));
            json_.key("locations").beginArray().beginObject();
            writeLocation(report, model, diagnostic.place);
            json_.endObject().endArray();
            writeConsequences(report, model, diagnostic.consequences);
            json_.key("properties").beginObject();
            writeTarget(json_, diagnostic.target);
            writePlace(json_, model, diagnostic.place);
            json_.field("notes", diagnostic.notes).endObject().endObject();
        }
        return json_.take();
    }

    std::string finish() override {
        json_.endArray().key("tool").beginObject().key("driver").beginObject();
        json_.field("name", "Circlet").field("version", version()).key("rules").beginArray();
        for (const std::string& code : codes_) {
            json_.beginObject().field("id", code);
            if (const CodeDefinition* explanation = findCode(code)) {
                writeText("shortDescription", explanation->title);
                writeText("fullDescription", explanation->meaning);
                writeText("help",
                          fmt::format("Example: {}\nRepair: {}", explanation->example, explanation->repair));
            }
            json_.endObject();
        }
        return json_.endArray().endObject().endObject().endObject().endArray().endObject().take();
    }

private:
    void writeText(std::string_view name, const std::string& text) {
        json_.key(name).beginObject().field("text", text).endObject();
    }

    void writeLocation(const FileReport& report, const Model& model, const Place& place) {
        const std::string object = objectName(model, place.object());
        json_.key("physicalLocation").beginObject().key("artifactLocation").beginObject();
        json_.field("uri", uriOf(report.path)).endObject().endObject();
        json_.key("logicalLocations").beginArray().beginObject().field("name", object);
        json_.field("fullyQualifiedName",
                    report.packageModel.empty() ? object : report.packageModel + '/' + object);
        json_.endObject().endArray();
    }

    void writeConsequences(const FileReport& report, const Model& model,
                           const std::vector<Diagnostic>& consequences) {
        json_.key("relatedLocations").beginArray();
        for (std::size_t index = 0; index < consequences.size(); ++index) {
            json_.beginObject().field("id", index);
            writeText("message", consequences[index].message);
            writeLocation(report, model, consequences[index].place);
            json_.endObject();
        }
        json_.endArray();
    }

    JsonWriter json_;
    std::set<std::string> codes_;
};

} // namespace

FileReport FileReport::unreadable(std::string path, std::string_view reason) {
    return {.path = std::move(path),
            .diagnostics = {{.code = nameOf(Code::UNREADABLE_FILE), .message = printable(reason)}}};
}

std::unique_ptr<ReportWriter> ReportWriter::text(bool color) {
    return std::make_unique<TextReport>(color);
}

std::unique_ptr<ReportWriter> ReportWriter::json() {
    return std::make_unique<JsonReport>();
}

std::unique_ptr<ReportWriter> ReportWriter::sarif() {
    return std::make_unique<SarifReport>();
}

} // namespace circlet
