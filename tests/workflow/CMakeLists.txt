circlet_tests(USES recipes reports)
