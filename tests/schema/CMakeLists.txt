circlet_tests(USES schema)
