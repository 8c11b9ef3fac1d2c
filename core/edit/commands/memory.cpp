#include "core/base/text.h"
#include "core/edit/call.h"
#include "core/memory/reorder.h"
#include "core/memory/stored_plans.h"
#include "core/syntax/values.h"

namespace circlet {
namespace {

void reorderOperators(EditCall& call) {
    const Reordering peak = reorderForMemory(call.editor(), call.progress());
    call.addNote(peak.after < peak.before
                     ? fmt::format("the live peak falls from {} to {}", formatExactBytes(peak.before),
                                   formatExactBytes(peak.after))
                     : "found no order with a lower live peak than " + formatExactBytes(peak.before));
    call.keepShapes();
    call.setLabel("Reorder operators to lower the peak");
}

void storePlan(EditCall& call) {
    const std::string reader = call.atEnd() ? "tflite-micro" : lowercased(call.text("tflite-micro or one"));
    if (reader != "tflite-micro" && reader != "one") {
        fail("a plan is stored for tflite-micro or for one, not for {}", script::shown(reader));
    }
    const ArenaPlan plan = planArena(call.model(), call.progress());
    if (reader == "one") {
        call.addNote(fmt::format(
            "stored a plan for a buffer of {}, in which the constants follow an arena of {}",
            formatExactBytes(storeOnePlan(call.editor(), plan)), formatExactBytes(plan.arenaBytes)));
    } else {
        storeMicroPlan(call.editor(), plan);
        call.addNote("stored a plan for an arena of " + formatExactBytes(plan.arenaBytes));
    }
    for (const std::string& note : plan.notes) {
        call.addNote(note);
    }
    call.keepShapes();
    call.setLabel(reader == "one" ? "Store ONE's execution plan" : "Store the plan for TFLite Micro");
}

} // namespace

std::vector<EditCommand> memoryCommands() {
    return {{"reorder", "", "Reorders operators so that fewer bytes are alive at once", reorderOperators},
            {"plan", "[tflite-micro | one]", "Plans the arena, and stores the plan in the model", storePlan}};
}

} // namespace circlet
