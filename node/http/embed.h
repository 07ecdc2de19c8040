/* Builds a file of this folder into the program.
 *
 *     EMBED(page, "dashboard/index.html");
 *     call_answer(call, MHD_HTTP_OK, "text/html; charset=utf-8", EMBEDDED(page)); */
#pragma once

#include "proto/base/bytes.h"

#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n.globl " #name "_start, " #name "_end\n" #name                  \
            "_start: .incbin \"" ASSET_FOLDER file "\"\n" #name "_end: .popsection");              \
    extern __attribute__((visibility("hidden"))) const char name##_start[], name##_end[]

#define EMBEDDED(name) bytes_of(name##_start, (uintptr_t)name##_end - (uintptr_t)name##_start)
