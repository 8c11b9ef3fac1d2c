#include "core/formats/json/manifest.h"

#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/formats/json/json_parser.h"
#include "core/formats/package.h"
#include "core/formats/source.h"

#include <nlohmann/json.hpp>

namespace circlet::formats {
namespace {

/// A "model:subgraph:position" in a manifest.
struct ConnectionEnd {
    Json::json_pointer place;
    std::string text;
    bool isInput = false;
};

void collectEnds(const Json& manifest, const Json::json_pointer& place, bool isInput,
                 std::vector<ConnectionEnd>& ends) {
    if (!manifest.contains(place)) {
        return;
    }
    const Json& value = manifest[place];
    if (value.is_string()) {
        ends.push_back({place, textOf(value), isInput});
    }
    for (std::size_t index = 0; value.is_array() && index < value.size(); ++index) {
        collectEnds(manifest, place / index, isInput, ends);
    }
}

std::vector<ConnectionEnd> connectionEnds(const Json& manifest) {
    const Json::json_pointer root;
    std::vector<ConnectionEnd> ends;
    collectEnds(manifest, root / "pkg-inputs", true, ends);
    collectEnds(manifest, root / "pkg-outputs", false, ends);
    for (std::size_t index = 0; manifest.contains(root / "model-connect" / index); ++index) {
        collectEnds(manifest, root / "model-connect" / index / "from", false, ends);
        collectEnds(manifest, root / "model-connect" / index / "to", true, ends);
    }
    return ends;
}

std::vector<std::int64_t> numbersOf(const ConnectionEnd& end) {
    std::vector<std::int64_t> numbers;
    for (const std::string_view part : split(end.text, ':')) {
        numbers.push_back(parseInteger(part).value_or(-1));
    }
    return numbers;
}

/// Nothing if the end belongs to another model, or named nothing when the package was opened.
std::optional<std::string> followedEnd(const ConnectionEnd& end, const Model& model, SaveReport& report) {
    const ModelSource& source = *model.source();
    const Model& loaded = source.pristine.model;
    const std::vector<std::int64_t> numbers = numbersOf(end);
    if (numbers.size() != 3 || std::cmp_not_equal(numbers[0], source.facts.packageIndex) ||
        !loaded.hasSubgraph(numbers[1]) || !model.hasSubgraph(numbers[1])) {
        return std::nullopt;
    }
    const auto list = end.isInput ? &Subgraph::inputs : &Subgraph::outputs;
    const std::vector<TensorId>& before = loaded.subgraph(static_cast<int>(numbers[1])).*list;
    const std::vector<TensorId>& now = model.subgraph(static_cast<int>(numbers[1])).*list;
    const auto position = static_cast<std::size_t>(numbers[2]);
    if (position >= before.size()) {
        return std::nullopt;
    }
    const auto found = std::ranges::find(now, before[position]);
    // A new tensor in the same position has taken the old one's place.
    const bool stays = position < now.size() &&
                       (now[position] == before[position] ||
                        (found == now.end() && std::ranges::find(before, now[position]) == before.end()));
    if (!stays && found != now.end()) {
        return fmt::format("{}:{}:{}", numbers[0], numbers[1], found - now.begin());
    }
    if (!stays) {
        report.notes.push_back(
            fmt::format("The manifest still connects {}, an {} that the model no longer has.", end.text,
                        end.isInput ? "input" : "output"));
    }
    return end.text;
}

std::string respelled(const std::string& text, const Json& manifest) {
    return manifest == parseJson(text, "the manifest") ? text : manifest.dump(2) + "\n";
}

} // namespace

std::vector<std::string> manifestModels(const std::string& text, const std::string& name) {
    const Json manifest = parseJson(text, name);
    if (!manifest.contains("models") || !manifest["models"].is_array() || manifest["models"].empty()) {
        fail<FileError>("{} lists no models: it needs \"models\": [\"FILE\"]", name);
    }
    std::vector<std::string> models;
    for (const Json& model : manifest["models"]) {
        if (!model.is_string()) {
            fail<FileError>("{}: models[{}] is not a string", name, models.size());
        }
        models.push_back(textOf(model));
    }
    return models;
}

std::string Wiring::End::text() const {
    return fmt::format("{}:0:{}", model, position);
}

std::string newManifest(const std::vector<std::string>& models, Format format, const Wiring& wiring) {
    const auto texts = [](const std::vector<Wiring::End>& ends) {
        std::vector<std::string> list(ends.size());
        std::ranges::transform(ends, list.begin(), &Wiring::End::text);
        return list;
    };
    JsonWriter json;
    json.beginObject().field("major-version", "1").field("minor-version", "3").field("patch-version", "1");
    json.field("configs", std::vector<std::string>());
    json.field("models", models).field("model-types", std::vector(models.size(), lowercased(nameOf(format))));
    if (models.size() > 1) {
        json.field("pkg-inputs", texts(wiring.inputs)).field("pkg-outputs", texts(wiring.outputs));
        json.key("model-connect").beginArray();
        for (const auto& [from, to] : wiring.connections) {
            json.beginObject().field("from", from.text()).field("to", texts(to)).endObject();
        }
        json.endArray();
    }
    return json.endObject().take();
}

std::optional<Wiring> manifestWiring(const std::string& text, const std::string& name) {
    const Json manifest = parseJson(text, name);
    const auto endsAt = [&](const Json::json_pointer& place) {
        std::vector<ConnectionEnd> found;
        collectEnds(manifest, place, false, found);
        std::vector<Wiring::End> ends;
        for (const ConnectionEnd& end : found) {
            const std::vector<std::int64_t> numbers = numbersOf(end);
            if (numbers.size() != 3 || numbers[0] < 0 || numbers[1] != 0 || numbers[2] < 0) {
                fail<FileError>("{} has the end {}, where MODEL:0:POSITION is expected", name,
                                inQuotes(end.text));
            }
            ends.push_back({static_cast<std::size_t>(numbers[0]), static_cast<std::size_t>(numbers[2])});
        }
        return ends;
    };
    const Json::json_pointer root;
    Wiring wiring{endsAt(root / "pkg-inputs"), endsAt(root / "pkg-outputs")};
    for (std::size_t index = 0; manifest.contains(root / "model-connect" / index); ++index) {
        const std::vector<Wiring::End> from = endsAt(root / "model-connect" / index / "from");
        if (from.size() != 1) {
            fail<FileError>("{}: model-connect[{}] needs one end under \"from\"", name, index);
        }
        std::ranges::copy(endsAt(root / "model-connect" / index / "to"),
                          std::back_inserter(wiring.connections[from[0]]));
    }
    return wiring.outputs.empty() ? std::nullopt : std::optional(std::move(wiring));
}

std::string withModelType(const std::string& text, std::size_t model, Format format) {
    Json manifest = parseJson(text, "the manifest");
    if (const auto place = Json::json_pointer("/model-types") / model; manifest.contains(place)) {
        manifest[place] = lowercased(nameOf(format));
    }
    return respelled(text, manifest);
}

std::string withConnectionsFollowed(const std::string& text, const Model& model, SaveReport& report) {
    Json manifest = parseJson(text, "the manifest");
    for (const ConnectionEnd& end :
         connectionEnds(parseJson(model.source()->package->manifest(), "the manifest"))) {
        if (const auto followed = followedEnd(end, model, report); followed && manifest.contains(end.place)) {
            manifest[end.place] = *followed;
        }
    }
    return respelled(text, manifest);
}

} // namespace circlet::formats
