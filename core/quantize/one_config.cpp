#include "core/quantize/one_config.h"

#include "core/base/error.h"
#include "core/base/json_writer.h"
#include "core/base/lost_data.h"
#include "core/base/text.h"
#include "core/formats/json/json_parser.h"

#include <nlohmann/json.hpp>

namespace circlet::quantizer {
namespace {

using formats::Json;

constexpr const char* defaultTypeKey = "default_quantization_dtype";
constexpr const char* defaultGranularityKey = "default_granularity";

void requireKnownKeys(const Json& object, std::initializer_list<std::string_view> keys) {
    if (!object.is_object()) {
        fail("expected an object in braces");
    }
    for (const auto& item : object.items()) {
        if (std::ranges::count(keys, item.key()) == 0) {
            fail("the key {} is unknown; ONE reads {}", inQuotes(item.key()),
                 joined(std::vector<std::string>(keys.begin(), keys.end()), ", "));
        }
    }
}

std::string textAt(const Json& object, const char* key) {
    if (!object.contains(key) || !object[key].is_string()) {
        fail("expected \"{}\" with a text", key);
    }
    return formats::textOf(object[key]);
}

const Scheme& schemeAt(const Json& object, const char* key) {
    const std::string name = textAt(object, key);
    if (!equalsIgnoringCase(name, "uint8") && !equalsIgnoringCase(name, "int16")) {
        fail("\"{}\" is {}, but must be uint8 or int16", key, inQuotes(name));
    }
    return schemeNamed(name);
}

std::vector<std::string> namesIn(const Json& list) {
    if (!list.is_array() || !std::ranges::all_of(list, &Json::is_string)) {
        fail("expected a list of names");
    }
    std::vector<std::string> names;
    std::ranges::transform(list, std::back_inserter(names), formats::textOf);
    return names;
}

class LayerReader {
public:
    explicit LayerReader(const Model& model) {
        for (const OpId id : allOperators(model)) {
            for (const TensorId output : model.op(id).outputs) {
                producers_.emplace(model.tensor(output).name, id);
            }
        }
    }

    void read(const Json& layer, std::unordered_map<OpId, Choice>& into) {
        requireKnownKeys(layer, {"name", "names", "dtype", "granularity", "alternate"});
        const Choice choice{schemeAt(layer, "dtype").precision,
                            parseGranularity(textAt(layer, "granularity"))};
        for (const std::string& name : fittingNames(layer)) {
            if (!used_.insert(name).second) {
                fail("{} is named twice", inQuotes(name));
            }
            for (auto [found, end] = producers_.equal_range(name); found != end; ++found) {
                into[found->second] = choice;
            }
        }
    }

private:
    /// A layer may list other sets of names, for other exports of the network.
    std::vector<std::string> fittingNames(const Json& layer) const {
        std::vector<std::vector<std::string>> sets{
            layer.contains("names") ? namesIn(layer["names"]) : std::vector{textAt(layer, "name")}};
        std::ranges::transform(layer.value("alternate", Json::object()), std::back_inserter(sets), namesIn);
        const auto isUnknown = [&](const std::string& name) { return !producers_.contains(name); };
        const auto fits = [&](const std::vector<std::string>& names) {
            return std::ranges::none_of(names, isUnknown);
        };
        const std::int64_t fitting = std::ranges::count_if(sets, fits);
        if (fitting == 0) {
            fail("no operator of the model writes a tensor named {}",
                 inQuotes(*std::ranges::find_if(sets[0], isUnknown)));
        }
        if (fitting > 1) {
            fail("{} of its sets of names fit the model, but only one may", fitting);
        }
        return *std::ranges::find_if(sets, fits);
    }

    std::unordered_multimap<std::string, OpId> producers_;
    std::set<std::string> used_;
};

} // namespace

bool parseGranularity(std::string_view text) {
    if (!equalsIgnoringCase(text, "channel") && !equalsIgnoringCase(text, "layer")) {
        fail("the granularity is {}, but must be channel or layer", inQuotes(text));
    }
    return equalsIgnoringCase(text, "channel");
}

OneConfig parseOneConfig(const Model& model, std::string_view text, const std::string& source) {
    const Json root = formats::parseJson(text, source);
    OneConfig config;
    std::string place;
    const std::optional<std::string> failure = failureOf([&] {
        requireKnownKeys(root, {defaultTypeKey, defaultGranularityKey, "layers", "model_path"});
        if (root.contains(defaultTypeKey)) {
            config.scheme = &schemeAt(root, defaultTypeKey);
        }
        if (root.contains(defaultGranularityKey)) {
            config.byChannel = parseGranularity(textAt(root, defaultGranularityKey));
        }
        const Json layers = root.value("layers", Json::array());
        if (!layers.is_array()) {
            fail("expected \"layers\" with a list");
        }
        LayerReader reader(model);
        for (std::size_t index = 0; index < layers.size(); ++index) {
            place = fmt::format(", layers[{}]", index);
            reader.read(layers[index], config.layers);
        }
    });
    if (failure) {
        fail("{}{}: {}", printable(source), place, *failure);
    }
    return config;
}

std::string oneConfigText(const Model& floats, const Plan& plan) {
    if (!plan.scheme->needsRanges()) {
        fail("ONE's configuration file gives layers 8 or 16 bits, but the scheme {} changes only weights",
             plan.scheme->name);
    }
    const auto typeOf = [](Precision precision) { return precision == Precision::Bits8 ? "uint8" : "int16"; };
    const auto granularityOf = [](const Choice& choice) {
        return choice.byChannel || choice.precision != Precision::Bits8 ? "channel" : "layer";
    };
    const auto hasOneScale = [&](const auto& entry) {
        return !isLayer(floats, entry.first) || !entry.second.byChannel;
    };
    const Choice usual{plan.scheme->precision, !std::ranges::all_of(plan.choices, hasOneScale)};
    JsonWriter json;
    json.beginObject()
        .field(defaultTypeKey, typeOf(usual.precision))
        .field(defaultGranularityKey, granularityOf(usual));
    json.key("layers").beginArray();
    for (const OpId id : allOperators(floats)) {
        const auto choice = plan.choices.find(id);
        if (choice == plan.choices.end() || !isFloat32(floats, floats.op(id).output())) {
            continue;
        }
        const bool hasOwnType =
            (choice->second.precision == Precision::Bits8) != (usual.precision == Precision::Bits8);
        if (hasOwnType || (isLayer(floats, id) && choice->second.byChannel != usual.byChannel)) {
            json.beginObject()
                .field("name", floats.name(id))
                .field("dtype", typeOf(choice->second.precision));
            json.field("granularity", granularityOf(choice->second)).endObject();
        }
    }
    return json.endArray().endObject().take();
}

} // namespace circlet::quantizer
