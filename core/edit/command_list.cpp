#include "core/edit/call.h"

namespace circlet {

// One for each file under core/edit/commands.
void addSetCommands(std::vector<EditCommand>& commands);
void addConstantCommands(std::vector<EditCommand>& commands);
void addOperatorCommands(std::vector<EditCommand>& commands);
void addRemovalCommands(std::vector<EditCommand>& commands);
void addWiringCommands(std::vector<EditCommand>& commands);
void addCopyingCommands(std::vector<EditCommand>& commands);
void addFloatCommands(std::vector<EditCommand>& commands);
void addRequantizeCommands(std::vector<EditCommand>& commands);
void addResizeCommands(std::vector<EditCommand>& commands);
void addInterfaceCommands(std::vector<EditCommand>& commands);
void addJoinCommands(std::vector<EditCommand>& commands);
void addRepairCommands(std::vector<EditCommand>& commands);
void addLegalizeCommands(std::vector<EditCommand>& commands);

namespace {

std::vector<EditCommand> listCommands() {
    std::vector<EditCommand> commands;
    addSetCommands(commands);
    addConstantCommands(commands);
    addOperatorCommands(commands);
    addRemovalCommands(commands);
    addWiringCommands(commands);
    addCopyingCommands(commands);
    addFloatCommands(commands);
    addRequantizeCommands(commands);
    addResizeCommands(commands);
    addInterfaceCommands(commands);
    addJoinCommands(commands);
    addRepairCommands(commands);
    addLegalizeCommands(commands);
    return commands;
}

} // namespace

const std::vector<EditCommand>& editCommands() {
    static const std::vector<EditCommand> commands = listCommands();
    return commands;
}

} // namespace circlet
