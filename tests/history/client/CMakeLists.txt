seula_program(history-client seula_shared)
