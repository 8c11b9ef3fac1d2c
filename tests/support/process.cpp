#include "tests/support/process.h"

#include "tests/support/paths.h"

#include <QProcess>

namespace circlet::test {

Outcome runProgram(const std::string& program, const std::vector<std::string>& arguments) {
    QStringList list;
    for (const std::string& argument : arguments) {
        list << QString::fromStdString(argument);
    }
    QProcess process;
    process.start(QString::fromStdString(program), list);
    const bool ended = process.waitForFinished(-1) && process.exitStatus() == QProcess::NormalExit;
    return {ended ? process.exitCode() : -1, process.readAllStandardOutput().toStdString(),
            process.readAllStandardError().toStdString()};
}

Outcome runCli(const std::vector<std::string>& arguments) {
    return runProgram(programPath("circlet-cli"), arguments);
}

} // namespace circlet::test
