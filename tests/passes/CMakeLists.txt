circlet_tests(USES passes)
