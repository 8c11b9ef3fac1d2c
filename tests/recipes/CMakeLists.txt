circlet_tests(USES recipes)
