#include "app/cli/data_arguments.h"

#include "core/data/preprocessing.h"

namespace circlet::cli {

void DataArguments::declare(Arguments& arguments, const std::string& purpose, bool isRequired) {
    const std::string help =
        purpose + ": a .npz, .npy, .h5 or list, or a folder of pictures, arrays or raw files";
    isRequired ? arguments.required("--data", path_, help) : arguments.optional("--data", path_, help);
    for (std::size_t index = 0; const DataSetting& setting : dataSettings()) {
        arguments.optional(fmt::format("--{}", setting.name), texts_[index++], std::string(setting.help));
    }
}

DataChoice DataArguments::choice() const {
    DataChoice choice{path_};
    for (std::size_t index = 0; const DataSetting& setting : dataSettings()) {
        const std::string& text = texts_[index++];
        if (text.empty()) {
            continue;
        }
        if (!isGiven()) {
            fail<UsageError>("--{} needs --data", setting.name);
        }
        parsedArgument([&] { setting.read(choice.options, text); }, fmt::format("--{}: ", setting.name));
    }
    parsedArgument([&] { return statedScaling(choice.options); });
    return choice;
}

} // namespace circlet::cli
