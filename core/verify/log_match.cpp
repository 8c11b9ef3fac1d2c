// From what ONE's importer printed to the diagnostic behind it.
//
// Its messages seldom name an operator, so the log is compared with the message predicted for each stop. Both
// are reduced to their words, which leaves out paths, line numbers and the spelling of one C library.
#include "core/base/text.h"
#include "core/verify/state.h"
#include "core/verify/tool_log.h"

#include <cctype>

namespace circlet {
namespace {

/// In lower case, each word between blanks.
std::string wordsOf(std::string_view text) {
    std::string words = " ";
    for (const char character : lowercased(text)) {
        const bool isLetter = std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
        if (isLetter || words.back() != ' ') {
            words += isLetter ? character : ' ';
        }
    }
    return words.back() == ' ' ? words : words + ' ';
}

bool mentions(std::string_view words, std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(
        phrases, [&](std::string_view phrase) { return words.find(phrase) != std::string_view::npos; });
}

bool mentionsAssertion(std::string_view words) {
    return mentions(words, {" assert failed "}) ||
           (mentions(words, {" assertion "}) && mentions(words, {" failed "}));
}

enum class Fit : std::uint8_t { None, Kind, Words };

Fit fitOf(const verifier::PredictedMessage& message, std::string_view log) {
    using verifier::importer::Failure;
    if (message.failure == Failure::Crash) {
        const bool divides = mentions(log, {" sigfpe ", " floating point exception ", " signal 8 "});
        const bool faults = mentions(log, {" sigsegv ", " segmentation fault ", " segfault ", " signal 11 "});
        return (message.text == "SIGFPE" ? divides : faults) ? Fit::Words : Fit::None;
    }
    if (message.text.empty()) {
        const bool isAlike = message.failure == Failure::Assertion
                                 ? mentionsAssertion(log)
                                 : mentions(log, {" error ", " exception "});
        return isAlike ? Fit::Kind : Fit::None;
    }
    // Tools put their own words in front of an exception's.
    std::string words = wordsOf(message.text);
    for (const std::string_view prefix : {" internal exception", " assert failed"}) {
        words.erase(0, words.starts_with(prefix) ? prefix.size() : 0);
    }
    if (mentions(log, {words})) {
        return Fit::Words;
    }
    // The numbers in these depend on memory that a release build should not have read, and a cast may be to
    // const.
    for (const std::string_view stem : {" _m_range_check ", "11circleconste "}) {
        if (mentions(words, {stem}) && mentions(log, {stem})) {
            return Fit::Kind;
        }
    }
    return Fit::None;
}

} // namespace

std::vector<std::size_t> matchImporterLog(const Verification& verification, std::string_view log) {
    const std::string words = wordsOf(plainLog(log));
    Fit best = Fit::Kind;
    std::vector<std::size_t> matches;
    std::vector<bool> isListed(verification.diagnostics().size());
    for (const verifier::PredictedMessage& message : verification.state().messages) {
        const Fit fit = fitOf(message, words);
        if (fit > best) {
            best = fit;
            matches.clear();
            isListed.assign(isListed.size(), false);
        }
        if (fit == best && !isListed[message.diagnostic]) {
            isListed[message.diagnostic] = true;
            matches.push_back(message.diagnostic);
        }
    }
    return matches;
}

bool looksLikeImporterLog(std::string_view text) {
    const std::string words = wordsOf(plainLog(text));
    return mentionsAssertion(words) || mentions(words, {" invalid operator ",
                                                        " not supported ",
                                                        " internal exception ",
                                                        " must_cast ",
                                                        " _m_range_check ",
                                                        " prohibited vector element ",
                                                        " graph is invalid ",
                                                        " sigabrt ",
                                                        " sigsegv ",
                                                        " sigfpe ",
                                                        " segmentation fault ",
                                                        " floating point exception ",
                                                        " core dumped ",
                                                        " terminate called ",
                                                        " unsupported tensor type ",
                                                        " is unsupported ",
                                                        " table decode error ",
                                                        " no origins provided ",
                                                        " what map at ",
                                                        " error map at "});
}

} // namespace circlet
