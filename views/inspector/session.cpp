#include "views/inspector/session.h"

#include "core/search/query.h"
#include "views/presentation.h"
#include "views/search/picker.h"
#include "views/text.h"

namespace circlet::inspector {
namespace {

constexpr std::size_t firstShown = 12;
constexpr std::size_t shownStep = 100;

std::vector<Object> tensorsMatching(const Model& model, int subgraph, const QString& typed) {
    std::vector<Object> found = Query(typed.toStdString()).find(model, Query::Scope::Tensors);
    std::erase_if(found, [&](const Object& object) { return subgraphOf(model, object) != subgraph; });
    return found;
}

} // namespace

Session::Session(QWidget& host) : QObject(&host), host_(host) {}

void Session::setDocument(Document* document) {
    document_ = document;
    costJob_.cancel();
    cost_.reset();
    counted_.reset();
}

const OperatorCost* Session::cost() {
    if (const Presentation& presentation = Presentation::of(*document_); presentation.isLayingOut()) {
        connect(&presentation, &Presentation::layoutEnded, this, &Session::countCost,
                static_cast<Qt::ConnectionType>(Qt::UniqueConnection | Qt::SingleShotConnection));
    } else {
        countCost();
    }
    return cost_ ? &*cost_ : nullptr;
}

void Session::countCost() {
    if (!document_ || (counted_ && counted_->isSameValue(model()))) {
        return;
    }
    counted_ = model();
    const auto count = [model = model()](const Progress& progress) {
        OperatorCost total;
        for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
            total += totalCost(operatorCosts(model, subgraph, progress));
        }
        return total;
    };
    costJob_.start(tr("Counting parameters"), count, [this](const OperatorCost& total) {
        cost_ = total;
        emit choicesChanged();
    });
}

Commit Session::edit(LineMaker line, bool slow) const {
    return [document = document_, shown = model(), line = std::move(line), slow](const QString& text) {
        if (!document || !document->model().isSameValue(shown)) {
            fail("the model has changed meanwhile");
        }
        const std::vector<std::string> lines{line(QString(text).replace('\n', ' ').toStdString())};
        if (slow) {
            document->applyInBackground(lines);
        } else {
            document->apply(lines);
        }
    };
}

Callback Session::run(const std::string& line) const {
    return [commit = edit([line](const std::string& /*text*/) { return line; })] { commit({}); };
}

Commit Session::set(const std::string& path, const std::string& flags, bool slow) const {
    return edit(
        [path, flags](const std::string& text) { return fmt::format("set {} {}{}", path, text, flags); },
        slow);
}

Callback Session::reveal(const Object& object) const {
    return [document = document_, object] {
        if (document) {
            document->reveal(object);
        }
    };
}

Callback Session::pickTensor(int subgraph, const std::string& start) {
    const Commit commit = edit([start](const std::string& tensor) { return start + " " + tensor; });
    const Picker::Source source = [this, commit, subgraph,
                                   shown = model()](const QString& typed) -> Picker::Choices {
        const std::vector<Object> found = tensorsMatching(shown, subgraph, typed);
        return {entriesFor(shown, found, found.empty() ? tr("No tensor matches.") : QString()),
                [this, commit, shown, found](int row) {
                    try {
                        commit(QString::fromStdString(circlet::objectName(shown, found[row])));
                    } catch (const Error& error) {
                        emit failed(displayLines(error.what()));
                    }
                }};
    };
    return [this, source] { Picker::open(&host_, tr("Choose a tensor"), source); };
}

void Session::setOn(const QString& key, bool on) {
    if (on) {
        switches_.insert(key);
    } else {
        switches_.remove(key);
    }
    emit choicesChanged();
}

RowAction Session::expander(const QString& key) {
    const bool open = isOn(key);
    return {open ? tr("Hide details") : tr("Show details"), [this, key, open] { setOn(key, !open); },
            open ? "chevron-up" : "chevron-down"};
}

Row Session::switchRow(const QString& key, const QString& label, const QStringList& texts) {
    return {.kind = Row::Kind::Choice,
            .key = key,
            .label = label,
            .value = texts[isOn(key) ? 1 : 0],
            .commit = [this, key, texts](const QString& text) { setOn(key, text == texts[1]); },
            .choices = texts};
}

std::size_t Session::shownOf(const QString& list, std::size_t count) const {
    const std::size_t limit = shown_.value(list, firstShown);
    // A row that says "1 more" could as well show it.
    return count <= limit + 1 ? count : limit;
}

void Session::addMoreRow(Rows& rows, const QString& list, std::size_t count) {
    const std::size_t shown = shownOf(list, count);
    if (shown == count) {
        return;
    }
    const auto showMore = [this, list, shown] {
        shown_[list] = shown + shownStep;
        emit choicesChanged();
    };
    rows.push_back({.kind = Row::Kind::Link,
                    .key = list + ".more",
                    .value = tr("%L1 more…").arg(count - shown),
                    .follow = showMore});
}

Rows Session::listRows(const QString& list, std::size_t count,
                       const std::function<void(Rows&, std::size_t)>& addEntry) {
    Rows rows;
    for (std::size_t i = 0; i < shownOf(list, count); ++i) {
        addEntry(rows, i);
    }
    addMoreRow(rows, list, count);
    return rows;
}

bool Session::staysShown(const QString& key, bool wanted) {
    if (wanted) {
        staying_.insert(key);
    }
    return staying_.contains(key);
}

void Session::leaveObject() {
    staying_.clear();
    shown_.clear();
    switches_.remove(allReadersSwitch);
}

} // namespace circlet::inspector
