seula_fuzzer(filter json)
