#pragma once

#include "core/base/progress.h"
#include "core/model/object.h"

#include <functional>

namespace circlet {

class Document;

/// A search of the document as it is now, as work for a `Job`. `is:error` goes by the document's target.
std::function<std::vector<Object>(const Progress&)> searchOf(const Document& document, std::string text);

/// The last log that was pasted into the search box for this document, which its report quotes.
void rememberLog(Document& document, const std::string& log);
std::string pastedLog(const Document& document);

} // namespace circlet
