seula_fuzzer(rig)
