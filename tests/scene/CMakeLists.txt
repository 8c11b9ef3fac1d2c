circlet_tests(USES scene builder formats RUNS circlet-layout)
