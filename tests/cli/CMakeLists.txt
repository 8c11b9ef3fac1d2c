circlet_tests(USES recipes reports LINKS PkgConfig::Graphviz RUNS circlet-cli circlet)
