seula_program(seula-sim sim)
