circlet_tests(USES recipes RUNS circlet-cli)
