circlet_tests(USES base)
