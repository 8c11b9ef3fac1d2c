circlet_glob(sources *.cpp)
add_executable(circlet-layout ${sources})
target_link_libraries(circlet-layout PRIVATE circlet_layout PkgConfig::Graphviz)
