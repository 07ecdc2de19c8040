seula_fuzzer(log)
