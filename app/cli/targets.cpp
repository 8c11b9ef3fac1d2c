#include "app/cli/target_argument.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/files/open.h"
#include "core/reports/target_table.h"
#include "core/targets/record.h"

namespace circlet::cli {
namespace {

class Targets : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.optional("FILE", path_, "The model. Without one, the targets are listed");
        arguments.optional("--model", packageModel_, "Which model of an nnpackage");
        arguments.repeated("--target", chosen_,
                           "A column, by name or by the file of a device profile. The default is all");
        arguments.flag("--why", why_, "Also print the first reason behind each cell");
        arguments.flag("--csv", csv_, "Print CSV");
    }

    Status run() override {
        std::vector<Target> targets;
        for (const Arguments::Occurrence& each : chosen_) {
            targets.push_back(TargetArgument{each.value}.get());
        }
        targets = targets.empty() ? realTargets() : targets;
        if (csv_ && why_) {
            fail<UsageError>("choose either --csv or --why");
        }
        if (!path_.empty()) {
            printModel(TargetTable(openModel(path_, {.packageModel = packageModel_}).model, targets));
        } else if (csv_ || why_) {
            fail<UsageError>("--csv and --why need a model");
        } else {
            printList(targets);
        }
        return Status::Success;
    }

private:
    static void printList(const std::vector<Target>& targets) {
        std::vector<std::vector<std::string>> rows;
        for (const Target target : targets) {
            const TargetRecord& record = recordOf(target);
            const auto count = std::ranges::count_if(record.operators,
                                                     [&](const auto& row) { return record.has(row.first); });
            rows.push_back({record.name, counted(count, "operator"), record.description});
        }
        printTable(rows);
    }

    void printModel(const TargetTable& table) const {
        if (csv_) {
            print(table.csv());
            return;
        }
        printTable(table.texts());
        for (std::size_t column = 0; why_ && column < table.columns().size(); ++column) {
            printLine('\n' + table.columns()[column].status);
            for (const TargetTable::Row& row : table.rows()) {
                if (!row.cells[column].reason.empty()) {
                    printLine(fmt::format("  {}: {}", row.type, row.cells[column].reason));
                }
            }
        }
    }

    std::string path_;
    std::string packageModel_;
    std::vector<Arguments::Occurrence> chosen_;
    bool why_ = false;
    bool csv_ = false;
};

const Registration<Targets>
    targetsRegistration("targets", "Show which targets take each operator of a model, or list the targets");

} // namespace
} // namespace circlet::cli
