circlet_tests(USES lower verify)
