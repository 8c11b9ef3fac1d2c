// `--data` and its settings, for the commands that take a data set.
#pragma once

#include "app/cli/command.h"
#include "core/data/data_options.h"

namespace circlet::cli {

class DataArguments {
public:
    /// `purpose` begins the help of `--data`: "The samples to calibrate on".
    void declare(Arguments& arguments, const std::string& purpose, bool isRequired = false);
    bool isGiven() const { return !path_.empty(); }
    /// Its path is empty without `--data`. Throws a `UsageError` for a wrong setting, or one without
    /// `--data`.
    DataChoice choice() const;

private:
    std::string path_;
    /// One for each of `dataSettings`.
    std::vector<std::string> texts_ = std::vector<std::string>(dataSettings().size());
};

} // namespace circlet::cli
