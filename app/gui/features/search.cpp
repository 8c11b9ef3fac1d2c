#include "app/gui/workbench.h"
#include "core/base/text.h"
#include "views/document.h"
#include "views/search/picker.h"
#include "views/search/search_box.h"

#include <QMainWindow>

namespace circlet {
namespace {

/// A bare number is an operator or a tensor of the current subgraph.
std::vector<Object> objectsAt(const Document& document, const std::string& typed) {
    const Model& model = document.model();
    const std::optional<std::int64_t> index = parseInteger(typed);
    if (!index) {
        return resolveObjects(model, typed);
    }
    std::vector<Object> objects;
    const auto addFrom = [&objects, at = static_cast<std::size_t>(*index)](const auto& ids) {
        if (at < ids.size()) {
            objects.push_back(Object::of(ids[at]));
        }
    };
    if (model.hasSubgraph(document.subgraph())) {
        addFrom(model.operators(document.subgraph()));
        addFrom(model.tensors(document.subgraph()));
    }
    if (objects.empty()) {
        fail("This subgraph has no operator or tensor {}.", *index);
    }
    return objects;
}

Picker::Choices indexChoices(const QPointer<Document>& document, const QString& typed) {
    if (!document || typed.trimmed().isEmpty()) {
        return {{.footer = QObject::tr("12, op:12, tensor:7 or sg:1/op:3")}};
    }
    const std::vector<Object> objects = objectsAt(*document, typed.trimmed().toStdString());
    return {entriesFor(document->model(), objects, {}), [document, objects](int row) {
                if (document) {
                    document->reveal(objects[row]);
                }
            }};
}

void installSearch(Workbench& workbench) {
    const auto box = [&workbench] { return workbench.window()->findChild<SearchBox*>(); };
    workbench.addAction({"find", QObject::tr("&Find…"), Menu::Go, QKeySequence("Ctrl+F"), "search"},
                        [box] { box()->begin(); });
    workbench.addAction({"find-next", QObject::tr("Find Next"), Menu::Go, QKeySequence("F3")},
                        [box] { box()->step(1); });
    workbench.addAction({"find-previous", QObject::tr("Find Previous"), Menu::Go, QKeySequence("Shift+F3")},
                        [box] { box()->step(-1); });
    workbench.addAction(
        {"go-to", QObject::tr("&Go to Index…"), Menu::Go, QKeySequence("Ctrl+G")}, [&workbench] {
            const QPointer<Document> document = workbench.document();
            Picker::open(workbench.window(), QObject::tr("Go to an index"),
                         [document](const QString& typed) { return indexChoices(document, typed); });
        });
}

const Feature searchFeature(Feature::Search, installSearch);

} // namespace
} // namespace circlet
