#include "core/edit/call.h"

namespace circlet {

// One for each file under core/edit/commands.
void addSetCommands(std::vector<EditCommand>& commands);
void addConstantCommands(std::vector<EditCommand>& commands);
void addRepairCommands(std::vector<EditCommand>& commands);

namespace {

std::vector<EditCommand> listCommands() {
    std::vector<EditCommand> commands;
    addSetCommands(commands);
    addConstantCommands(commands);
    addRepairCommands(commands);
    return commands;
}

} // namespace

const std::vector<EditCommand>& editCommands() {
    static const std::vector<EditCommand> commands = listCommands();
    return commands;
}

} // namespace circlet
