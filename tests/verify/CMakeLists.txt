circlet_tests(USES verify run files)
