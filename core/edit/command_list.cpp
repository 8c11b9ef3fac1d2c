#include "core/edit/call.h"

namespace circlet {

// One for each file under core/edit/commands.
std::vector<EditCommand> setCommands();
std::vector<EditCommand> constantCommands();
std::vector<EditCommand> operatorCommands();
std::vector<EditCommand> removalCommands();
std::vector<EditCommand> wiringCommands();
std::vector<EditCommand> copyingCommands();
std::vector<EditCommand> floatCommands();
std::vector<EditCommand> requantizeCommands();
std::vector<EditCommand> resizeCommands();
std::vector<EditCommand> interfaceCommands();
std::vector<EditCommand> joinCommands();
std::vector<EditCommand> repairCommands();
std::vector<EditCommand> legalizeCommands();
std::vector<EditCommand> memoryCommands();
std::vector<EditCommand> provenanceCommands();

const std::vector<EditCommand>& editCommands() {
    static const std::vector<EditCommand> commands = [] {
        std::vector<EditCommand> all;
        for (const auto& group :
             {setCommands(), constantCommands(), operatorCommands(), removalCommands(), wiringCommands(),
              copyingCommands(), floatCommands(), requantizeCommands(), resizeCommands(), interfaceCommands(),
              joinCommands(), repairCommands(), legalizeCommands(), memoryCommands(), provenanceCommands()}) {
            all.insert(all.end(), group.begin(), group.end());
        }
        return all;
    }();
    return commands;
}

} // namespace circlet
