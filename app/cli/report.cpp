#include "core/reports/report.h"

#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "core/base/atomic_file.h"
#include "core/base/text.h"

#include <filesystem>

namespace circlet::cli {
namespace {

ReportedModel openForReport(const std::string& path, const std::string& packageModel) {
    const OpenedModel opened = openModel(path, {.packageModel = packageModel, .forViewing = true});
    const std::filesystem::path whole = std::filesystem::absolute(path).lexically_normal();
    return {opened.model, (whole.has_filename() ? whole : whole.parent_path()).filename(), opened.lowering};
}

class Report : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        arguments.required("-o,--output", output_, "The HTML page to write");
        arguments.optional("--against", against_, "Also list the differences from this model");
        arguments.flag("--values", options_.comparesValues,
                       "With --against, also run both and compare their values");
        arguments.optional("--log", log_,
                           "The output of a tool that refused the model, or - for standard input");
        arguments.flag("--no-names", options_.hidesNames,
                       "Replace the names in the model, and leave out paths and source lines");
        target_.declare(arguments);
    }

    Status run() override {
        for (const std::string& model : {input_.path, against_}) {
            if (std::error_code ignored; std::filesystem::equivalent(model, output_, ignored)) {
                fail<UsageError>("the report would replace the model {}", printable(model));
            }
        }
        if (options_.comparesValues && against_.empty()) {
            fail<UsageError>("--values needs --against");
        }
        ReportOptions options = options_;
        options.target = target_.get();
        options.log = log_.empty() ? "" : readLog(log_);
        const ReportedModel subject = openForReport(input_.path, input_.packageModel);
        if (!against_.empty()) {
            options.against = openForReport(against_, {});
        }
        writeFile(output_, htmlReport(subject, options));
        return Status::Success;
    }

private:
    ModelInput input_;
    std::string output_;
    std::string against_;
    std::string log_;
    ReportOptions options_;
    TargetArgument target_;
};

const Registration<Report> reportRegistration("report", "Write a self-contained HTML page about a model");

} // namespace
} // namespace circlet::cli
