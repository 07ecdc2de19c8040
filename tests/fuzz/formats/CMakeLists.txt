seula_fuzzer(formats)
target_sources(fuzz-formats PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit/formats/transcript.c)
