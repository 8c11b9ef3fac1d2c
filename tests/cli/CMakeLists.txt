circlet_tests(USES workflow LINKS PkgConfig::Graphviz RUNS circlet-cli circlet)
