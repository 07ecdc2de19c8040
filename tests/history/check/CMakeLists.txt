seula_program(history-check history)
