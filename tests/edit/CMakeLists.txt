circlet_tests(USES analysis run)
