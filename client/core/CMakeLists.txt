seula_library(client_core link match event)
