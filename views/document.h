#pragma once

#include "core/ops/diagnostic.h"
#include "core/recipes/history.h"
#include "views/job.h"

#include <QObject>

class QUndoStack;

namespace circlet {

class Verification;
struct LoweringReport;
struct Remark;

/// One open model, and all that its views share: history, selection, target and problems.
/// Views ask it for changes and follow its signals; they never talk to each other.
class Document : public QObject {
    Q_OBJECT

public:
    enum class Access : std::uint8_t { Editable, ReadOnly };

    /// An editable document verifies itself after each change; a read-only one never does.
    explicit Document(const Model& model, QString title = {}, Access access = Access::Editable,
                      QObject* parent = nullptr);
    ~Document() override;

    const Model& model() const { return model_; }
    /// Where the history starts.
    const Model& openedModel() const { return origin_.model(); }
    /// What led to that, for an extracted part or after a recovery.
    const Lineage& origin() const { return origin_; }
    void setOrigin(Lineage origin) { origin_ = std::move(origin); }
    /// The origin and the steps that are done, starting from the saved file if that lies on the way.
    Lineage lineage() const;
    /// As last saved, or else as opened.
    const Model& savedModel() const { return saved_; }
    bool isReadOnly() const { return access_ == Access::ReadOnly; }
    bool isModified() const { return !model_.isSameValue(saved_); }
    /// The file's name, as plain text.
    const QString& title() const { return title_; }
    /// Absolute: the file that it was opened from or last saved to. Empty if there is none.
    const QString& path() const { return path_; }
    void setFile(const QString& path, const QString& title);
    /// `model` is what the file now holds.
    void markSaved(const Model& model);
    /// Starts afresh with an unrelated model, such as the file read again. The history is forgotten;
    /// the selection stays on objects of the same name.
    void reset(const Model& model);

    // Each of these makes one undo step, or none if nothing changes.
    /// Runs edit-script lines, with shapes following as the switch says, and selects what they create.
    /// Throws the `ScriptError`, and then nothing has changed. `label` replaces the commands' own.
    EditResult apply(const std::vector<std::string>& lines, const QString& label = {});
    /// The same for any line of a recipe, or an edit that may take long. It starts over if the model changes
    /// meanwhile. Errors name a place only in the lines of a `scriptFile`.
    void applyInBackground(const std::vector<std::string>& lines, const QString& label = {},
                           const Job::Failed& failed = {}, const QString& scriptFile = {});
    /// Puts these lines in the place of the last step that is done, in the background. Nothing happens if the
    /// model changes meanwhile.
    void reviseLastStep(const std::vector<std::string>& lines, const Job::Failed& failed);
    /// A model that the step's lines have made of `model()`.
    void push(HistoryStep step);

    /// For undo, redo and their state. Add steps only with the calls above.
    QUndoStack* undoStack() const { return undoStack_; }
    /// All the steps, the undone ones too; the first `stepsDone` lead to `model()`.
    std::vector<HistoryStep> history() const;
    const HistoryStep& step(int index) const;
    int stepsDone() const;

    bool shapesFollow() const { return shapesFollow_; }
    void setShapesFollow(bool follow);

    /// Objects that exist in `model()`, in the order in which they were selected.
    const std::vector<Object>& selection() const { return selection_; }
    /// The last one selected, or else the model itself.
    Object current() const { return selection_.empty() ? Object() : selection_.back(); }
    std::vector<OpId> selectedOperators() const;
    /// Also makes the current object's subgraph the current subgraph. It scrolls nothing, and leaves out
    /// objects that do not exist.
    void select(std::vector<Object> objects);
    void select(const Object& object) { select(std::vector<Object>{object}); }
    void clearSelection() { select(std::vector<Object>()); }
    /// Selects, and asks the views to bring the current object into sight. For links and lists.
    void reveal(std::vector<Object> objects);
    void reveal(const Object& object) { reveal(std::vector<Object>{object}); }
    void revealOperators(std::span<const OpId> operators);
    /// All that pass the test, in any subgraph. The first becomes the current object.
    void revealOperatorsIf(const std::function<bool(OpId)>& test);

    /// The one that the graph shows. 0 also in a model without any.
    int subgraph() const { return subgraph_; }
    void setSubgraph(int index);

    Target target() const { return target_; }
    void setTarget(Target target);
    /// The latest result; null before the first. While `isVerified` is false it is about an older model
    /// or another target, and may name objects that are gone.
    const std::shared_ptr<const Verification>& verification() const { return verification_; }
    bool isVerified() const { return verified_; }

    /// Null unless the model was lowered from PyTorch or ONNX.
    const std::shared_ptr<const LoweringReport>& lowering() const { return lowering_; }
    void setLowering(std::shared_ptr<const LoweringReport> report);

signals:
    /// After an edit, an undo or a redo. Selection and subgraph are valid already; if they had to
    /// change, their own signals follow.
    void changed(const circlet::ChangeSet& changes);
    /// After `reset`, in place of `changed`: every id now means something else.
    void modelReset();
    /// After either of those two, for views that simply start over.
    void modelChanged();
    /// Steps, the place among them, the modified mark, title or path.
    void stateChanged();
    void selectionChanged();
    void revealRequested(const circlet::Object& object);
    void subgraphChanged(int index);
    void targetChanged();
    /// A result has come.
    void verified();
    void loweringChanged();
    /// What an edit did beyond the obvious. The window shows it in the status bar.
    void noted(const QString& text);
    /// What the lines of a recipe had to say, if that is too much for the status bar.
    void reported(const QString& text, bool isWarning);

private:
    class Command;
    void moveTo(const Model& model);
    void accept(const EditResult& result, const QString& label);
    void tell(const std::vector<Remark>& remarks, std::vector<std::string> notes);
    EditSettings editSettings() const;
    void verify();

    Model model_;
    Lineage origin_;
    Model saved_;
    QString title_;
    QString path_;
    Access access_;
    QUndoStack* undoStack_;
    std::vector<Object> selection_;
    int subgraph_ = 0;
    bool shapesFollow_ = true;
    bool verified_ = false;
    Target target_ = Target::Luci;
    std::shared_ptr<const Verification> verification_;
    std::shared_ptr<const LoweringReport> lowering_;
    Job verifyJob_;
    Job editJob_;
};

} // namespace circlet
