// A device profile: a target that is described in a text file (docs/devices.md).
#pragma once

#include "core/targets/record.h"

#include <map>
#include <set>

namespace circlet {

/// What a profile says, checked against the operators' definitions.
struct Profile {
    /// Ends included.
    struct Range {
        double least = 0;
        double most = 0;
    };
    /// One limit on one operator.
    struct Rule {
        enum class Kind : std::uint8_t {
            Types,
            Rank,
            Size,
            Constant,
            Symmetric,
            PerTensor,
            Option,
            MostInputs
        };

        Kind kind = Kind::Types;
        std::vector<targets::Slot> operands;
        TypeSet types;
        /// Of a rank, a size, an option or the number of inputs, and the same in words.
        std::vector<Range> allowed;
        std::string allowedText;
        /// Below 0, it counts from the end.
        int axis = 0;
        std::string option;
        std::string advice;
    };

    std::string name;
    std::string description;
    std::optional<Target> base;
    std::optional<TypeSet> types;
    std::optional<int> mostRank;
    /// In bytes.
    std::optional<std::int64_t> ram;
    std::optional<std::int64_t> flash;
    /// They take the place of the base's.
    std::optional<std::set<Opcode>> operators;
    std::set<Opcode> without;
    std::optional<std::vector<std::string>> customCodes;
    /// Each operator that has a section, if only an empty one.
    std::map<Opcode, std::vector<Rule>> rules;
};

/// `path` stands in messages, and gives the name if the text has none. Throws a `FileError` that names the
/// line and the cause.
Profile parseProfile(std::string_view content, const std::string& path);
TargetRecord recordFrom(const Profile& profile);

/// Reads the file anew each time, and adds a target unless it has read the same text there before.
Target loadProfile(const std::string& path);
/// By its name, or by the path of a profile, which starts at `folder` if it is relative. Throws an `Error`
/// that lists the targets.
Target findTarget(std::string_view text, const std::string& folder = {});
/// What `findTarget` finds it by in a later run: a profile's absolute path, or else the name.
std::string addressOf(Target target);
/// All that `findTarget` takes, in words.
std::string targetChoices();

} // namespace circlet
