#pragma once

#include <string>
#include <vector>

namespace circlet::test {

struct Outcome {
    /// -1 if the program crashed or could not start.
    int status = -1;
    std::string output;
    std::string messages;
};

Outcome runProgram(const std::string& program, const std::vector<std::string>& arguments);
Outcome runCli(const std::vector<std::string>& arguments);

} // namespace circlet::test
