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
        target_.declare(arguments);
    }

    Status run() override {
        for (const std::string& model : {input_.path, against_}) {
            if (std::error_code ignored; std::filesystem::equivalent(model, output_, ignored)) {
                fail<UsageError>("the report would replace the model {}", printable(model));
            }
        }
        ReportOptions options{.target = target_.get()};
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
    TargetArgument target_;
};

const Registration<Report> reportRegistration("report", "Write a self-contained HTML page about a model");

} // namespace
} // namespace circlet::cli
