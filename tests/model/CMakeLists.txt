circlet_tests(USES model)
