circlet_precompiled(circlet_core_headers HEADERS ${CIRCLET_COMMON_HEADERS} LINKS fmt::fmt)

foreach(module base schema model formats ops memory builder syntax search edit findings importer targets verify run
               partition analysis passes lower layout scene files data quantize reports recipes api)
    add_subdirectory(${module})
endforeach()
