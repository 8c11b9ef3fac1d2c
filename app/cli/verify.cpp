#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/files/open.h"
#include "core/verify/log_answer.h"
#include "core/verify/report.h"
#include "core/verify/weight_health.h"

namespace circlet::cli {
namespace {

class Verify : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.required("FILE", paths_, "The models");
        target_.declare(arguments);
        arguments.flag("--json", json_, "Print JSON");
        arguments.flag("--sarif", sarif_, "Print SARIF 2.1.0");
        arguments.flag("--warnings-as-errors", strict_, "Exit with 1 on a warning too");
        arguments.flag(
            "--weights", weights_,
            "Also read the weights, to find NaN, infinities, dead channels, outliers and their like");
        arguments.optional("--log", logPath_,
                           "Print only what this output of ONE or TFLite is about; - reads standard input");
    }

    Status run() override {
        if (json_ && sarif_) {
            fail<UsageError>("choose either --json or --sarif");
        }
        chosen_ = target_.get();
        if (!logPath_.empty()) {
            log_ = readToolLog(readLog(logPath_));
            chosen_ = target_.given() && !log_.isOfImporter() ? chosen_ : targetFor(log_, chosen_);
        }
        if (json_ || sarif_) {
            writer_ = json_ ? ReportWriter::json() : ReportWriter::sarif();
        } else {
            writer_ = ReportWriter::text(useColor());
        }
        for (const std::string& path : paths_) {
            for (const std::string& other : check(path, {})) {
                check(path, other);
            }
        }
        print(writer_->finish());
        return status_;
    }

private:
    /// Returns the other models of the package, if it is one.
    std::vector<std::string> check(const std::string& path, const std::string& packageModel) {
        FileReport report{.path = path};
        std::vector<std::string> others;
        try {
            const Model model = openModel(path, {.packageModel = packageModel}).model;
            if (const FileFacts* facts = fileFacts(model);
                facts != nullptr && facts->packageModels.size() > 1) {
                report.packageModel = facts->packageModels[facts->packageIndex];
                others.assign(facts->packageModels.begin() + 1, facts->packageModels.end());
            }
            examine(model, report);
        } catch (const Error& error) {
            report = FileReport::unreadable(path, error.what());
            report.packageModel = packageModel;
            status_ = Status::BadInput;
        }
        print(writer_->add(report));
        return others;
    }

    void examine(const Model& model, FileReport& report) {
        const Verification& verification = report.verification.emplace(verify(model, chosen_));
        report.diagnostics =
            logPath_.empty() ? verification.diagnostics() : matching(verification, report.path);
        const std::vector<Diagnostic> weights =
            weights_ ? checkWeightHealth(model) : std::vector<Diagnostic>();
        report.diagnostics.insert(report.diagnostics.end(), weights.begin(), weights.end());
        const ProblemCounts& counts = verification.counts();
        const bool warns =
            counts.warnings > 0 || std::ranges::count(weights, Severity::Warning, &Diagnostic::severity) > 0;
        if (counts.errors > 0 || (strict_ && warns)) {
            status_ = std::max(status_, Status::Failure);
        }
    }

    std::vector<Diagnostic> matching(const Verification& verification, const std::string& path) {
        LogAnswer answer = answerLog(verification, log_);
        printMessage(fmt::format("{}: {}{}", printable(path), lowerAscii(answer.summary[0]),
                                 answer.summary.substr(1)));
        status_ = std::max(status_, Status::Failure);
        return std::move(answer.diagnostics);
    }

    std::vector<std::string> paths_;
    TargetArgument target_;
    bool json_ = false;
    bool sarif_ = false;
    bool strict_ = false;
    bool weights_ = false;
    std::string logPath_;
    ToolLog log_;
    Target chosen_ = Target::Luci;
    std::unique_ptr<ReportWriter> writer_;
    Status status_ = Status::Success;
};

const Registration<Verify>
    verifyRegistration("verify", "Say what is wrong with models, and whether a target will take them");

} // namespace
} // namespace circlet::cli
