#include "core/reports/target_table.h"

#include "core/base/text.h"
#include "core/reports/tables.h"
#include "core/targets/record.h"

#include <algorithm>
#include <map>

namespace circlet {
namespace {

using Worst = std::map<OpId, const Diagnostic*>;

/// A problem of a constant or an input counts against the operators that read it.
void blame(const Model& model, const Diagnostic& problem, Worst& worst) {
    const auto note = [&](OpId id) {
        const Diagnostic*& known = worst[id];
        known = known == nullptr || known->severity < problem.severity ? &problem : known;
    };
    // A warning for everybody says nothing about this target.
    if (problem.severity == Severity::Error ||
        (problem.severity == Severity::Warning && problem.target != Target::None)) {
        if (model.contains(problem.place.op)) {
            note(problem.place.op);
        } else if (model.contains(problem.place.tensor)) {
            std::ranges::for_each(model.consumers(problem.place.tensor), note, &Use::op);
        }
    }
    // The target's limits stand by themselves, whatever caused them; other consequences are echoes.
    for (const Diagnostic& consequence : problem.consequences) {
        if (consequence.code.starts_with("target-")) {
            blame(model, consequence, worst);
        }
    }
}

} // namespace

std::string TargetTable::Row::text(std::size_t column) const {
    const Cell& cell = cells[column];
    if (cell.lacks) {
        return "no";
    }
    if (!cell.refused.empty()) {
        return formatCount(std::ssize(cell.refused)) + " refused";
    }
    return cell.warned.empty() ? "yes" : counted(std::ssize(cell.warned), "warning");
}

std::string TargetTable::Column::text() const {
    if (counts.errors > 0) {
        return counted(static_cast<std::int64_t>(counts.errors), "error");
    }
    return counts.warnings > 0 ? counted(static_cast<std::int64_t>(counts.warnings), "warning") : "yes";
}

TargetTable::TargetTable(const Model& model) {
    std::map<std::string, std::vector<OpId>> byType;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            byType[model.typeName(id)].push_back(id);
        }
    }
    for (auto& [type, operators] : byType) {
        rows_.push_back({elided(printable(type), 60), std::move(operators), {}});
    }
}

TargetTable::TargetTable(const Model& model, std::span<const Target> targets, const Progress& progress)
    : TargetTable(model) {
    for (const Target target : targets) {
        addColumn(verify(model, target, progress));
    }
}

void TargetTable::addColumn(const Verification& verification) {
    const Model& model = verification.model();
    const TargetRecord& target = recordOf(verification.target());
    columns_.push_back({verification.target(), verification.counts(), verification.status()});
    Worst worst;
    for (const Diagnostic& problem : verification.diagnostics()) {
        blame(model, problem, worst);
    }
    for (Row& row : rows_) {
        Cell& cell = row.cells.emplace_back();
        const OperatorDefinition* definition = findDefinition(model, row.operators.front());
        cell.lacks = definition != nullptr && !target.has(definition->opcode);
        const Diagnostic* reason = nullptr;
        for (const OpId id : row.operators) {
            const auto found = worst.find(id);
            const Diagnostic* problem = found != worst.end() ? found->second : nullptr;
            if (cell.lacks || (problem != nullptr && problem->severity == Severity::Error)) {
                cell.refused.push_back(id);
            } else if (problem != nullptr) {
                cell.warned.push_back(id);
            }
            reason = problem != nullptr && (reason == nullptr || reason->severity < problem->severity)
                         ? problem
                         : reason;
        }
        if (cell.lacks) {
            cell.reason = fmt::format("{} does not have the operator {}", target.label, row.type);
        } else if (reason != nullptr) {
            cell.reason = reason->message;
        }
    }
}

std::vector<std::vector<std::string>> TargetTable::texts() const {
    std::vector<std::string> headings{"Operator", "Count"};
    std::vector<std::string> whole{"Whole model", ""};
    for (const Column& column : columns_) {
        headings.push_back(nameOf(column.target));
        whole.push_back(column.text());
    }
    std::vector<std::vector<std::string>> lines{headings, whole};
    for (const Row& row : rows_) {
        lines.push_back({row.type, std::to_string(row.operators.size())});
        for (std::size_t column = 0; column < columns_.size(); ++column) {
            lines.back().push_back(row.text(column));
        }
    }
    return lines;
}

std::string TargetTable::csv() const {
    std::string text;
    for (std::vector<std::string>& line : texts()) {
        std::ranges::transform(line, line.begin(), csvField);
        text += joined(line, ",") + '\n';
    }
    return text;
}

std::vector<Target> realTargets() {
    const std::span<const Target> all = allTargets();
    return {all.begin(), all.end() - 1};
}

} // namespace circlet
