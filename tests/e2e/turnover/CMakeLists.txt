seula_program(turnover seula_shared Threads::Threads)
