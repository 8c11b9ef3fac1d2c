#include "app/gui/workbench.h"

#include <map>

namespace circlet {
namespace {

std::multimap<int, Feature::Install>& registeredFeatures() {
    static std::multimap<int, Feature::Install> features;
    return features;
}

} // namespace

Feature::Feature(int order, Install install) {
    registeredFeatures().emplace(order, install);
}

std::vector<Feature::Install> Feature::all() {
    std::vector<Install> installers;
    for (const auto& [order, install] : registeredFeatures()) {
        installers.push_back(install);
    }
    return installers;
}

} // namespace circlet
