#include "matcher/index/kernel.h"

static inline uint64_t low_bits(size_t count)
{
    return (UINT64_C(1) << count) - 1;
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

#define AVX2 __attribute__((target("avx2")))

/* Bit i of the result says whether word i is zero. */
AVX2 static inline uint64_t store_words(uint64_t *words, __m256i four)
{
    _mm256_storeu_si256((__m256i *)words, four);
    __m256i zeros = _mm256_cmpeq_epi64(four, _mm256_setzero_si256());
    return (uint64_t)_mm256_movemask_pd(_mm256_castsi256_pd(zeros));
}

AVX2 static uint64_t intersect_avx2(const uint8_t *const *rows, size_t row_count, size_t first,
                                    size_t count, uint64_t words[KERNEL_WORDS_MAX])
{
    size_t low_offset = first * sizeof *words;
    size_t high_offset = low_offset + (count > KERNEL_WORDS_AT_ONCE ? KERNEL_BYTES_AT_ONCE : 0);
    __m256i low = _mm256_set1_epi8(-1);
    __m256i high = low;
    for (size_t row = 0; row < row_count; row++) {
        low &= _mm256_loadu_si256((const __m256i *)(rows[row] + low_offset));
        high &= _mm256_loadu_si256((const __m256i *)(rows[row] + high_offset));
    }
    uint64_t empty = store_words(words, low) | store_words(words + KERNEL_WORDS_AT_ONCE, high)
                                                   << KERNEL_WORDS_AT_ONCE;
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
