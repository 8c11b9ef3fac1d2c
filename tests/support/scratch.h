#pragma once

#include <string>
#include <string_view>

namespace circlet::test {

/// A temporary folder that goes, with its content, when this does.
class Scratch {
public:
    Scratch();
    ~Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    std::string path(const std::string& name = {}) const { return folder_ + "/" + name; }
    /// Both return the new file's path. A copy is writable even if the original is not.
    std::string write(const std::string& name, std::string_view content) const;
    std::string copy(const std::string& from) const;

private:
    std::string folder_;
};

} // namespace circlet::test
