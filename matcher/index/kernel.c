#include "matcher/index/kernel.h"

static inline uint64_t low_bits(size_t count)
{
    return count < KERNEL_WORDS_MAX ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static uint64_t intersect_portable(const uint8_t *const *rows, size_t row_count, size_t first,
                                   size_t count, uint64_t words[KERNEL_WORDS_MAX])
{
    uint64_t filled = 0;
    for (size_t at = 0; at < count; at += KERNEL_WORDS_AT_ONCE) {
        uint64_t block[KERNEL_WORDS_AT_ONCE];
        memset(block, 0xff, sizeof block);
        for (size_t row = 0; row < row_count; row++) {
            for (size_t i = 0; i < KERNEL_WORDS_AT_ONCE; i++) {
                block[i] &= load_u64(rows[row] + (first + at + i) * sizeof *words);
            }
        }
        for (size_t i = 0; i < KERNEL_WORDS_AT_ONCE; i++) {
            words[at + i] = block[i];
            filled |= (uint64_t)(block[i] != 0) << (at + i);
        }
    }
    return filled & low_bits(count);
}

#ifdef __x86_64__
#include <immintrin.h>

__attribute__((target("avx2"))) static uint64_t intersect_avx2(const uint8_t *const *rows,
                                                               size_t row_count, size_t first,
                                                               size_t count,
                                                               uint64_t words[KERNEL_WORDS_MAX])
{
    uint64_t empty = 0;
    for (size_t at = 0; at < count; at += KERNEL_WORDS_AT_ONCE) {
        size_t offset = (first + at) * sizeof *words;
        __m256i block = _mm256_loadu_si256((const __m256i *)(rows[0] + offset));
        for (size_t row = 1; row < row_count; row++) {
            block =
                _mm256_and_si256(block, _mm256_loadu_si256((const __m256i *)(rows[row] + offset)));
        }
        _mm256_storeu_si256((__m256i *)(words + at), block);
        __m256i zeros = _mm256_cmpeq_epi64(block, _mm256_setzero_si256());
        empty |= (uint64_t)_mm256_movemask_pd(_mm256_castsi256_pd(zeros)) << at;
    }
    return ~empty & low_bits(count);
}
#endif

kernel_function *kernel_choose(enum index_kernel kernel)
{
#ifdef __x86_64__
    if (kernel != INDEX_KERNEL_PORTABLE && __builtin_cpu_supports("avx2")) {
        return intersect_avx2;
    }
#endif
    return kernel == INDEX_KERNEL_AVX2 ? NULL : intersect_portable;
}
