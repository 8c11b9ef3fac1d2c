circlet_module(run USES ops LINKS Eigen3::Eigen ${PTHREADPOOL_LIBRARY})

if(CIRCLET_WITH_XNNPACK)
    target_link_libraries(circlet_run PRIVATE ${XNNPACK_LIBRARY})
    set_source_files_properties(registry.cpp PROPERTIES COMPILE_DEFINITIONS CIRCLET_WITH_XNNPACK)
else()
    circlet_glob(unbuilt xnnpack/*.cpp)
    set_source_files_properties(${unbuilt} PROPERTIES HEADER_FILE_ONLY ON)
endif()
