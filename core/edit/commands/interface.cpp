// Reads the words of an `interface` line. core/edit/ports does the work.
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/edit/ports/change.h"
#include "core/edit/script/address.h"
#include "core/syntax/values.h"

namespace circlet {
namespace {

struct ChosenPort {
    Side side;
    TensorId id;
};

/// A subgraph or one of its lists stands for those there that hold real values.
std::vector<ChosenPort> readPorts(EditCall& call) {
    const Model& model = call.before();
    std::vector<ChosenPort> chosen;
    for (const script::Subject& subject : call.address().subjects) {
        if (subject.object.kind != Object::Kind::Subgraph) {
            const TensorId id = script::tensorOf(model, subject);
            if (!model.isInput(id) && !model.isOutput(id)) {
                fail("{} is neither an input nor an output", script::summarize(model, id));
            }
            chosen.push_back({model.isInput(id) ? Side::Inputs : Side::Outputs, id});
            continue;
        }
        const script::Path path = subject.path;
        const bool namesList = !path.empty() && (path[0].is("inputs") || path[0].is("outputs"));
        script::expectEnd(path.subspan(namesList ? 1 : 0));
        for (const Side side : {Side::Inputs, Side::Outputs}) {
            for (const TensorId id : boundaryOf(model, subject.object.subgraph, side)) {
                if (quantized::encodingOf(model, id) &&
                    (!namesList || path[0].is("inputs") == (side == Side::Inputs))) {
                    chosen.push_back({side, id});
                }
            }
        }
    }
    if (chosen.empty()) {
        fail("nothing there holds real values");
    }
    return chosen;
}

/// Whether the word, if it is there, has the first of two values.
std::optional<bool> readChoice(EditCall& call, std::string_view word, std::string_view first,
                               std::string_view second) {
    const std::optional<std::string_view> value = call.named(word);
    if (value && !equalsIgnoringCase(*value, first) && !equalsIgnoringCase(*value, second)) {
        fail("{} is {} or {}, not {}", word, first, second, script::shown(*value));
    }
    return value ? std::optional(equalsIgnoringCase(*value, first)) : std::nullopt;
}

std::optional<std::vector<float>> readNumbers(EditCall& call, std::string_view word) {
    const std::optional<std::string_view> value = call.named(word);
    if (!value) {
        return std::nullopt;
    }
    std::vector<float> numbers = script::parseFloats(*value);
    if (numbers.empty() || !std::ranges::all_of(numbers, [](float each) { return std::isfinite(each); })) {
        fail("{} takes finite numbers, not {}", word, script::shown(*value));
    }
    return numbers;
}

std::optional<std::string> readName(EditCall& call, std::string_view word) {
    const std::optional<std::string_view> value = call.named(word);
    if (value && script::parseText(*value).empty()) {
        fail("{} must not be empty", word);
    }
    return value ? std::optional(script::parseText(*value)) : std::nullopt;
}

ports::PortChange readChange(EditCall& call) {
    ports::PortChange change;
    if (const std::optional<std::string_view> name = call.named("type")) {
        const TensorType type = script::parseType(*name);
        if (type != TensorType::FLOAT32 && !quantized::isActivationType(type)) {
            fail("type is FLOAT32, INT8, UINT8 or INT16, not {}", nameOf(type));
        }
        change.type = type;
    }
    if (const auto ends = readNumbers(call, "range")) {
        if (ends->size() != 2 || ends->front() >= ends->back()) {
            fail("range takes the lowest value and then the highest, as in [0, 1]");
        }
        change.range = {ends->front(), ends->back()};
    }
    change.mean = readNumbers(call, "mean");
    change.deviation = readNumbers(call, "deviation");
    if (change.deviation && std::ranges::min(*change.deviation) <= 0) {
        fail("a deviation must be above 0");
    }
    change.reversed = readChoice(call, "channels", "reversed", "original");
    change.channelsLast = readChoice(call, "layout", "NHWC", "NCHW");
    change.wasChannelsLast = readChoice(call, "from", "NHWC", "NCHW");
    change.name = readName(call, "name");
    change.signatureName = readName(call, "signature_name");
    return change;
}

void changeInterface(EditCall& call) {
    const std::vector<ChosenPort> chosen = readPorts(call);
    if (call.atEnd()) {
        call.word("what is to change, such as type=UINT8");
    }
    const ports::PortChange change = readChange(call);
    std::string described;
    for (const auto& [side, id] : chosen) {
        described = fmt::format("{} {}", side == Side::Inputs ? "input" : "output",
                                script::shown(call.before().tensor(id).name));
        try {
            // A misspelt word is the likelier cause of whatever would fail here.
            if (call.atEnd()) {
                ports::changePort(call, side, id, change);
            }
        } catch (const FileError&) {
            throw;
        } catch (const BuildError& error) {
            fail("{} cannot be changed so: {}", described, error.what());
        } catch (const Error& error) {
            fail("{} {}", described, error.what());
        }
    }
    call.keepShapes();
    call.setLabel("Change " +
                  (chosen.size() == 1 ? described : fmt::format("{} inputs and outputs", chosen.size())));
}

} // namespace

std::vector<EditCommand> interfaceCommands() {
    return {{"interface",
             "TENSORS [type=TYPE] [range=[LOW, HIGH]] [mean=VALUES] [deviation=VALUES] "
             "[channels=reversed|original] "
             "[layout=NHWC|NCHW] [from=NHWC|NCHW] [name=\"NAME\"] [signature_name=\"NAME\"]",
             "Changes how inputs are given and outputs are read", changeInterface}};
}

} // namespace circlet
