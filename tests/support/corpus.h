// The real models in ../shared/corpus.
#pragma once

#include "tests/support/paths.h"

#include <map>
#include <vector>

/// Starts a test that needs the corpus: without it the test is skipped, or fails if it runs in CI.
#define REQUIRE_CORPUS()                                                                                     \
    if (!circlet::test::hasCorpus()) {                                                                       \
        QVERIFY2(!qEnvironmentVariableIsSet("CI"), "../shared/corpus is absent, and CI may not skip");       \
        QSKIP("../shared/corpus is absent");                                                                 \
    }

namespace circlet::test {

bool hasCorpus();
/// `corpusPath("networks/cond_if.circle")`. For a file that is stored as NAME.zst, the path of an
/// unpacked copy that lasts until the program ends.
std::string corpusPath(const std::string& relative);
/// The sorted paths of the files with this ending under a folder of the corpus ("" for all of it).
std::vector<std::string> corpusFiles(const std::string& folder, const std::string& ending);

using Row = std::map<std::string, std::string>;
/// The rows of a tab-separated index, by column name: `readIndex(corpusPath("mistakes.tsv"))`.
std::vector<Row> readIndex(const std::string& path);

} // namespace circlet::test
