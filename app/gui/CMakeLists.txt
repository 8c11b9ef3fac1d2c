circlet_glob(sources *.cpp *.h)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")

# Objects rather than an archive: the linker would drop the features, which register themselves.
add_library(circlet_gui OBJECT ${sources})
target_link_libraries(circlet_gui PUBLIC circlet_views)
circlet_qt_target(circlet_gui)
add_dependencies(circlet_gui circlet-layout)

add_executable(circlet main.cpp)
target_link_libraries(circlet PRIVATE circlet_allocator circlet_gui)
circlet_qt_target(circlet)

# Help finds the manual beside the program, in the build folder as where it is installed.
set(manual "${PROJECT_BINARY_DIR}/share/doc/circlet")
file(MAKE_DIRECTORY "${manual}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/README.md" "${manual}/README.md" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/CONTRIBUTING.md" "${manual}/CONTRIBUTING.md" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/docs" "${manual}/docs" SYMBOLIC)
