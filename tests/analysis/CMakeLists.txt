circlet_tests(USES analysis builder formats)
