circlet_tests(USES views RUNS circlet-layout)
