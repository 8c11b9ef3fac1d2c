circlet_module(recipes USES files quantize reports)
# From the archive alone the linker would drop the lines, which register themselves.
target_link_libraries(circlet_recipes INTERFACE "$<TARGET_OBJECTS:circlet_recipes>")
