seula_library(index filter)
# A key must get the same row wherever it is worked out, so no multiply and add may be fused.
target_compile_options(index PUBLIC -ffp-contract=off)
