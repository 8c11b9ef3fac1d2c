include(CMakePackageConfigHelpers)

# The window looks for its layout worker in ../libexec/circlet.
install(TARGETS circlet circlet-cli)
cmake_path(SET worker_folder NORMALIZE "${CMAKE_INSTALL_BINDIR}/../libexec/circlet")
install(TARGETS circlet-layout DESTINATION "${worker_folder}")

# One shared library, so that a program which uses Circlet need not find what Circlet uses.
# It holds the modules that the installed headers declare, and takes from the others what those need.
set(library_modules base schema model formats ops builder verify run targets api)
list(TRANSFORM library_modules REPLACE ".+" "$<TARGET_OBJECTS:circlet_\\0>")
add_library(circlet_library SHARED ${library_modules})
# The modules link Debian's archives of HDF5 and FlatBuffers, which cannot go into a shared library.
# Named first, the shared ones win.
target_link_libraries(circlet_library PUBLIC fmt::fmt
    PRIVATE PkgConfig::Hdf5 flatbuffers::flatbuffers_shared circlet_api)
target_link_options(circlet_library PRIVATE LINKER:--no-undefined)
target_compile_features(circlet_library PUBLIC cxx_std_20)
target_include_directories(circlet_library INTERFACE
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/circlet>")
set_target_properties(circlet_library PROPERTIES OUTPUT_NAME circlet EXPORT_NAME Circlet
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
install(TARGETS circlet_library EXPORT CircletTargets)

# circlet.h lists the promised API, and exactly those headers are installed.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS circlet.h)
file(STRINGS circlet.h includes REGEX "^#include")
foreach(line ${includes})
    string(REGEX MATCH "core/[a-z_]+" folder "${line}")
    string(REGEX MATCH "core/[a-z_/]+\\.h" header "${line}")
    set(source "${PROJECT_SOURCE_DIR}/${header}")
    if(NOT EXISTS "${source}")
        set(source "${PROJECT_BINARY_DIR}/generated/${header}")
    endif()
    install(FILES "${source}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/circlet/${folder}")
endforeach()
install(FILES circlet.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/circlet")

set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Circlet")
write_basic_package_version_file(CircletConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT CircletTargets NAMESPACE Circlet:: DESTINATION "${config_folder}")
install(FILES CircletConfig.cmake "${CMAKE_CURRENT_BINARY_DIR}/CircletConfigVersion.cmake" DESTINATION "${config_folder}")

add_custom_command(OUTPUT circlet-cli.1
    COMMAND "${CMAKE_COMMAND}" "-DPROGRAM=$<TARGET_FILE:circlet-cli>" -DOUTPUT=circlet-cli.1
            -P "${CMAKE_CURRENT_SOURCE_DIR}/ManualPage.cmake"
    DEPENDS circlet-cli ManualPage.cmake circlet-cli.1.in VERBATIM)
add_custom_target(manual_pages ALL DEPENDS circlet-cli.1)

set(data "${CMAKE_INSTALL_DATADIR}")
install(FILES circlet.1 "${CMAKE_CURRENT_BINARY_DIR}/circlet-cli.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES circlet.desktop DESTINATION "${data}/applications")
install(FILES circlet-mime.xml DESTINATION "${data}/mime/packages" RENAME circlet.xml)
install(FILES org.circlet.Circlet.metainfo.xml DESTINATION "${data}/metainfo")
install(FILES ../resources/icons/circlet.svg DESTINATION "${data}/icons/hicolor/scalable/apps")
install(FILES completion.bash DESTINATION "${data}/bash-completion/completions" RENAME circlet-cli)
install(FILES completion.bash DESTINATION "${data}/bash-completion/completions" RENAME circlet)
install(FILES ../README.md ../CONTRIBUTING.md DESTINATION "${data}/doc/circlet")
install(DIRECTORY ../docs DESTINATION "${data}/doc/circlet")

add_custom_target(installable DEPENDS circlet circlet-cli circlet-layout circlet_library manual_pages)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME circlet)
set(CPACK_PACKAGE_CONTACT "Circlet maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Browse, verify, edit, run and convert the neural networks of Samsung ONE and
TensorFlow Lite, in a window, on the command line or from C++.")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/package")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# These are loaded at run time, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, qt6-svg-plugins | libqt6svg6 (<< 6.5), fonts-inter, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfmt-dev")
include(CPack)
