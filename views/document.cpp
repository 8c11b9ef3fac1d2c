#include "views/document.h"

#include "core/base/text.h"
#include "core/recipes/recipe.h"
#include "core/verify/verify.h"
#include "views/text.h"

#include <QFileInfo>
#include <QUndoStack>

#include <algorithm>

namespace circlet {
namespace {

/// The object of `to` that goes by the same name as `object` does in `from`.
std::optional<Object> namesake(const Model& from, const Object& object, const Model& to) {
    try {
        return resolveObjects(to, referenceTo(from, object)).front();
    } catch (const Error&) {
        return std::nullopt;
    }
}

auto recipeWork(const Recipe& start, const std::vector<std::string>& lines, const EditSettings& given) {
    return [start, lines, settings = given](const Progress& progress) mutable {
        Recipe recipe = start;
        settings.progress = progress;
        EditResult result = recipe.run(joined(lines, "\n"), settings);
        std::ranges::move(recipe.writeFiles(progress), std::back_inserter(result.notes));
        return std::pair(result, recipe);
    };
}

} // namespace

/// Holds the model on both sides of a step, so that no edit needs an inverse.
class Document::Command : public QUndoCommand {
public:
    Command(Document& document, HistoryStep step)
        : QUndoCommand(QString::fromStdString(step.label)), document_(document), before_(document.model()),
          step_(std::move(step)) {}

    const HistoryStep& step() const { return step_; }
    void undo() override { document_.moveTo(before_); }
    void redo() override { document_.moveTo(step_.model); }

private:
    Document& document_;
    Model before_;
    HistoryStep step_;
};

Document::Document(const Model& model, QString title, Access access, QObject* parent)
    : QObject(parent), model_(model), origin_{{.model = model}}, saved_(model), title_(std::move(title)),
      access_(access), undoStack_(new QUndoStack(this)) {
    connect(undoStack_, &QUndoStack::indexChanged, this, &Document::stateChanged);
    verify();
}

Document::~Document() {
    // The stack signals as it empties itself.
    undoStack_->disconnect(this);
}

void Document::setFile(const QString& path, const QString& title) {
    path_ = path;
    title_ = title;
    emit stateChanged();
}

void Document::markSaved(const Model& model) {
    saved_ = model;
    if (!isModified()) {
        undoStack_->setClean();
    }
    emit stateChanged();
}

void Document::reset(const Model& model) {
    // Finding a namesake looks at every name.
    constexpr std::size_t mostKept = 16;
    std::vector<Object> kept;
    for (const Object& object : std::span(selection_).last(std::min(selection_.size(), mostKept))) {
        if (const auto same = namesake(model_, object, model)) {
            kept.push_back(*same);
        }
    }
    editJob_.cancel();
    const int oldSubgraph = subgraph_;
    model_ = saved_ = model;
    origin_ = {{.model = model}};
    selection_ = std::move(kept);
    subgraph_ = model_.hasSubgraph(subgraph_) ? subgraph_ : 0;
    verification_.reset();
    verify();
    emit modelReset();
    emit modelChanged();
    if (subgraph_ != oldSubgraph) {
        emit subgraphChanged(subgraph_);
    }
    emit selectionChanged();
    undoStack_->clear();
    emit stateChanged();
}

EditSettings Document::editSettings() const {
    if (isReadOnly()) {
        fail("this model is read-only");
    }
    return {.followShapes = shapesFollow_, .source = ""};
}

EditResult Document::apply(const std::vector<std::string>& lines, const QString& label) {
    EditResult result = applyLines(model_, lines, editSettings());
    accept(result, label);
    tell({}, result.notes);
    return result;
}

void Document::applyInBackground(const std::vector<std::string>& lines, const QString& label,
                                 const Job::Failed& failed, const QString& scriptFile) {
    const auto done = [=, this](const std::pair<EditResult, Recipe>& outcome) {
        const auto& [result, recipe] = outcome;
        if (!recipe.original.isSameValue(model_)) {
            applyInBackground(lines, label, failed, scriptFile);
            return;
        }
        setTarget(recipe.target.value_or(target_));
        if (!scriptFile.isEmpty() && result.changes.empty()) {
            emit noted(tr("The script changes nothing"));
        }
        accept(result, label);
        tell(recipe.remarks, result.notes);
    };
    EditSettings settings = editSettings();
    settings.source = toPath(QFileInfo(scriptFile).fileName());
    settings.folder = toPath(QFileInfo(scriptFile).path());
    editJob_.start(label.isEmpty() ? tr("Editing") : label,
                   recipeWork({.original = model_, .defaultTarget = target_}, lines, settings), done, failed);
}

void Document::reviseLastStep(const std::vector<std::string>& lines, const Job::Failed& failed) {
    const Model base = stepsDone() > 1 ? step(stepsDone() - 2).model : openedModel();
    const auto done = [this, revised = model_,
                       label = undoStack_->undoText()](const std::pair<EditResult, Recipe>& outcome) {
        if (revised.isSameValue(model_)) {
            undoStack_->undo();
            accept(outcome.first, label);
            tell({}, outcome.first.notes);
        }
    };
    editJob_.start(tr("Editing"), recipeWork({base}, lines, editSettings()), done, failed);
}

void Document::accept(const EditResult& result, const QString& label) {
    if (result.changes.empty()) {
        return;
    }
    push({(label.isEmpty() ? displayText(result.label) : label).toStdString(), result.model, result.script,
          result.files, result.assumptions});
    if (!result.created.empty()) {
        reveal(result.created);
    }
}

void Document::tell(const std::vector<Remark>& remarks, std::vector<std::string> notes) {
    std::ranges::transform(remarks, std::inserter(notes, notes.begin()), &Remark::text);
    if (remarks.size() > 1) {
        emit reported(displayLines(joined(notes, "\n")), std::ranges::any_of(remarks, &Remark::isWarning));
    } else if (!notes.empty()) {
        for (std::string& note : std::span(notes).first(notes.size() - 1)) {
            note.resize(note.size() - (note.ends_with('.') ? 1 : 0));
        }
        emit noted(displayLines(joined(notes, "; ")));
    }
}

void Document::push(HistoryStep step) {
    if (isReadOnly()) {
        fail("this model is read-only");
    }
    if (changesBetween(model_, step.model).empty()) {
        return;
    }
    if (step.script.empty()) {
        fail("\"{}\" has no script line", step.label);
    }
    undoStack_->push(new Command(*this, std::move(step)));
}

Lineage Document::lineage() const {
    Lineage all = origin_;
    for (int i = 0; i < stepsDone(); ++i) {
        all.steps.push_back(step(i));
    }
    for (std::size_t count = all.steps.size() + 1; count-- > 0 && !path_.isEmpty();) {
        if ((count == 0 ? all.start : all.steps[count - 1]).model.isSameValue(saved_)) {
            all.startAfter(count, toPath(path_));
            break;
        }
    }
    return all;
}

std::vector<HistoryStep> Document::history() const {
    std::vector<HistoryStep> steps;
    steps.reserve(static_cast<std::size_t>(undoStack_->count()));
    for (int i = 0; i < undoStack_->count(); ++i) {
        steps.push_back(step(i));
    }
    return steps;
}

const HistoryStep& Document::step(int index) const {
    return static_cast<const Command*>(undoStack_->command(index))->step();
}

int Document::stepsDone() const {
    return undoStack_->index();
}

void Document::moveTo(const Model& model) {
    const ChangeSet changes = changesBetween(model_, model);
    model_ = model;
    const bool selectionShrank =
        std::erase_if(selection_, [this](const Object& object) { return !exists(model_, object); }) > 0;
    const int oldSubgraph = subgraph_;
    subgraph_ = std::clamp(subgraph_, 0, std::max(0, model_.subgraphCount() - 1));
    verify();
    emit changed(changes);
    emit modelChanged();
    if (subgraph_ != oldSubgraph) {
        emit subgraphChanged(subgraph_);
    }
    if (selectionShrank) {
        emit selectionChanged();
    }
}

void Document::setShapesFollow(bool follow) {
    shapesFollow_ = follow;
}

std::vector<OpId> Document::selectedOperators() const {
    std::vector<OpId> operators;
    for (const Object& object : selection_) {
        if (object.kind == Object::Kind::Operator) {
            operators.push_back(object.op);
        }
    }
    return operators;
}

void Document::select(std::vector<Object> objects) {
    std::erase_if(objects, [this](const Object& object) {
        return object.kind == Object::Kind::Model || !exists(model_, object);
    });
    const bool differs = objects != selection_;
    selection_ = std::move(objects);
    setSubgraph(subgraphOf(model_, current()));
    if (differs) {
        emit selectionChanged();
    }
}

void Document::reveal(std::vector<Object> objects) {
    select(std::move(objects));
    emit revealRequested(current());
}

void Document::revealOperators(std::span<const OpId> operators) {
    std::vector<Object> objects(operators.size());
    std::ranges::transform(operators, objects.begin(), [](OpId id) { return Object::of(id); });
    reveal(std::move(objects));
}

void Document::revealOperatorsIf(const std::function<bool(OpId)>& test) {
    std::vector<OpId> operators;
    for (int subgraph = 0; subgraph < model_.subgraphCount(); ++subgraph) {
        std::ranges::copy_if(model_.operators(subgraph), std::back_inserter(operators), test);
    }
    std::ranges::reverse(operators);
    revealOperators(operators);
}

void Document::setSubgraph(int index) {
    if (index != subgraph_ && model_.hasSubgraph(index)) {
        subgraph_ = index;
        emit subgraphChanged(index);
    }
}

void Document::setTarget(Target target) {
    if (target != target_) {
        target_ = target;
        verify();
        emit targetChanged();
    }
}

void Document::setLowering(std::shared_ptr<const LoweringReport> report) {
    lowering_ = std::move(report);
    emit loweringChanged();
}

void Document::verify() {
    verified_ = false;
    if (isReadOnly()) {
        return;
    }
    const auto work = [previous = verification_, model = model_, target = target_](const Progress& progress) {
        if (previous && previous->target() == target) {
            return circlet::verify(*previous, model, changesBetween(previous->model(), model), progress);
        }
        return circlet::verify(model, target, progress);
    };
    verifyJob_.start(tr("Verifying"), work, [this](Verification result) {
        verification_ = std::make_shared<const Verification>(std::move(result));
        verified_ = true;
        emit verified();
    });
}

} // namespace circlet
