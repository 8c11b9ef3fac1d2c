#include "core/recipes/data_arguments.h"

#include "core/base/text.h"
#include "core/syntax/values.h"

#include <algorithm>

namespace circlet {

DataChoice takeDataChoice(EditCall& call) {
    DataChoice choice{call.namedPath("data").value_or("")};
    for (const DataSetting& setting : dataSettings()) {
        std::optional<std::string> text;
        if (setting.isFile) {
            text = call.namedPath(setting.name);
        } else if (const auto given = call.named(setting.name)) {
            text = script::parseText(*given);
        }
        if (!text) {
            continue;
        }
        if (choice.path.empty()) {
            fail("{}= needs data=\"PATH\"", setting.name);
        }
        try {
            setting.read(choice.options, *text);
        } catch (const Error& error) {
            fail("{}: {}", setting.name, error.what());
        }
    }
    return choice;
}

std::string dataArgumentsText(const DataChoice& choice) {
    if (choice.path.empty()) {
        return "";
    }
    std::string arguments = "data=" + inQuotes(choice.path);
    for (const DataSetting& setting : dataSettings()) {
        const std::string text = setting.text(choice.options);
        const bool isBare =
            !setting.isFile &&
            text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == std::string::npos;
        arguments += text.empty() ? "" : fmt::format(" {}={}", setting.name, isBare ? text : inQuotes(text));
    }
    return arguments;
}

} // namespace circlet
