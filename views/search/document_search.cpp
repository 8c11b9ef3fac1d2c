#include "views/search/document_search.h"

#include "core/search/query.h"
#include "core/verify/verify.h"
#include "views/document.h"

#include <QVariant>

namespace circlet {

std::function<std::vector<Object>(const Progress&)> searchOf(const Document& document, std::string text) {
    return [model = document.model(), target = document.target(), text = std::move(text),
            known = document.isVerified() ? document.verification() : nullptr](const Progress& progress) {
        Query query(text);
        if (query.asksForProblems()) {
            query.setProblems((known ? *known : verify(model, target, progress)).diagnostics());
        }
        return query.find(model, Query::Scope::Everything, progress);
    };
}

void rememberLog(Document& document, const std::string& log) {
    document.setProperty("pasted-log", QByteArray::fromStdString(log));
}

std::string pastedLog(const Document& document) {
    return document.property("pasted-log").toByteArray().toStdString();
}

} // namespace circlet
