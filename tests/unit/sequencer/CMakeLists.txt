seula_unit_tests(sequencer)
