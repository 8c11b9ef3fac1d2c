// The parts as models of their own, with the files that say how they are connected.
#pragma once

#include "core/formats/package.h"
#include "core/partition/partition.h"

namespace circlet {

struct PartModels {
    struct Member {
        /// "net.00001_npu.circle"
        std::string file;
        Model model;
    };

    /// In the order of the partition's parts.
    std::vector<Member> members;
    /// A manifest, or ONE's two connection files.
    std::vector<formats::NamedFile> connections;
    std::vector<std::string> notes;
};

/// `source` is the name of the whole model's file, after which the others are named.
PartModels partsForOne(const Partition& partition, const std::string& source);
PartModels partsForPackage(const Partition& partition, const std::string& source);

} // namespace circlet
