circlet_module(base LINKS Threads::Threads PkgConfig::XxHash)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS "CIRCLET_VERSION=\"${PROJECT_VERSION}\"")
