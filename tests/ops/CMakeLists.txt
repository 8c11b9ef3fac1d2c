circlet_tests(USES builder targets)
