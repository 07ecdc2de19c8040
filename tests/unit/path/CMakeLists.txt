seula_unit_tests(rig)
