#include "core/base/text.h"
#include "core/verify/verify.h"
#include "views/inspector/rows.h"
#include "views/object_text.h"
#include "views/text.h"

namespace circlet::inspector {
namespace {

struct Problem {
    const Diagnostic* diagnostic = nullptr;
    /// Set if it only follows from another.
    const Diagnostic* cause = nullptr;
};

bool concerns(const Diagnostic& diagnostic, const Object& object) {
    return diagnostic.place.object() == object ||
           (object.kind == Object::Kind::Tensor && diagnostic.place.tensor == object.tensor);
}

std::vector<Problem> problemsAt(const Document& document, const Object& object) {
    std::vector<Problem> problems;
    if (!document.verification()) {
        return problems;
    }
    for (const Diagnostic& root : document.verification()->diagnostics()) {
        if (concerns(root, object)) {
            problems.push_back({&root});
            continue;
        }
        for (const Diagnostic& consequence : root.consequences) {
            if (concerns(consequence, object)) {
                problems.push_back({&consequence, &root});
            }
        }
    }
    return problems;
}

RowAction fixAction(Document& document, const Fix& fix) {
    const auto apply = [owner = QPointer(&document), verified = document.verification()->model(), fix] {
        if (!owner || !owner->model().isSameValue(verified)) {
            fail("the model is being verified again; try in a moment");
        }
        owner->applyInBackground(fix.commands, displayText(fix.title));
    };
    const QString caution =
        fix.safe ? tr("Safe: the model computes the same.") : tr("May change what the model computes.");
    return {displayText(fix.title), apply, "fix", caution + '\n' + displayLines(joined(fix.commands, "\n"))};
}

} // namespace

Rows problemRows(Session& session, const Object& object) {
    const std::vector<Problem> problems = problemsAt(session.document(), object);
    return session.listRows("problems", problems.size(), [&](Rows& rows, std::size_t i) {
        const Diagnostic& diagnostic = *problems[i].diagnostic;
        Row row{.kind = Row::Kind::Note,
                .key = QString("problem%1").arg(i),
                .value = displayText(diagnostic.message),
                .toolTip = displayLines(joined(diagnostic.notes, "\n")),
                .tone = toneOf(diagnostic.severity)};
        for (const Fix& fix : diagnostic.fixes) {
            row.actions.push_back(fixAction(session.document(), fix));
        }
        if (problems[i].cause != nullptr) {
            row.actions.push_back({tr("Go to the cause"), session.reveal(problems[i].cause->place.object()),
                                   "back", displayText(problems[i].cause->message)});
        }
        rows.push_back(std::move(row));
    });
}

std::vector<Place> errorPlaces(const Session& session, const Object& object) {
    std::vector<Place> places;
    for (const Problem& problem : problemsAt(session.document(), object)) {
        if (problem.diagnostic->severity == Severity::Error) {
            places.push_back(problem.diagnostic->place);
        }
    }
    return places;
}

} // namespace circlet::inspector
