# A large model is millions of small allocations; with mimalloc, verifying one takes about half the time.
# Only our programs link it, and not under a sanitizer, which brings an allocator of its own.
add_library(circlet_allocator INTERFACE)
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    add_library(circlet_new OBJECT allocator.cpp)
    target_link_libraries(circlet_allocator INTERFACE circlet_new "$<TARGET_OBJECTS:circlet_new>" "${MIMALLOC_LIBRARY}")
endif()

add_subdirectory(layout)
add_subdirectory(cli)
add_subdirectory(gui)
