/* All that differs between instruction sets. The build defines one of AVX512, AVX2 and NEON. */
#pragma once
#include <stdint.h>
#include <string.h>

/* A tile of TILE_ROWS x 3 vectors of sums fills three quarters of the registers. */
#if defined(AVX512)
#include <immintrin.h>
#define KERNEL static __attribute__((target("avx512f")))
#define IS_SUPPORTED __builtin_cpu_supports("avx512f")
enum { LANES = 16, TILE_ROWS = 8 };
#elif defined(AVX2)
#include <immintrin.h>
#define KERNEL static __attribute__((target("avx2,fma")))
#define IS_SUPPORTED (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
enum { LANES = 8, TILE_ROWS = 4 };
#else
#include <arm_neon.h>
#define KERNEL static
#define IS_SUPPORTED 1
enum { LANES = 4, TILE_ROWS = 8 };
#endif

#define INLINE KERNEL inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16") for

typedef float Vector __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t Flags __attribute__((vector_size(4 * LANES)));

/* `load` and `save` touch the first `count` lanes, or all. `zip` interleaves one half of a and b. */
#if defined(AVX512)
INLINE __mmask16 first_lanes(int64_t count) { return count >= LANES ? 0xffff : (1 << count) - 1; }
INLINE Vector load(const float *at, int64_t count) { return _mm512_maskz_loadu_ps(first_lanes(count), at); }
INLINE void save(float *at, int64_t count, Vector v) { _mm512_mask_storeu_ps(at, first_lanes(count), v); }
INLINE Vector root(Vector v) { return _mm512_sqrt_ps(v); }
INLINE Vector zip(Vector a, Vector b, int half) {
    const Flags places = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    return _mm512_permutex2var_ps(a, (__m512i)(places + 8 * half), b);
}
#elif defined(AVX2)
INLINE __m256i first_lanes(int64_t count) { return (__m256i)((Flags){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count); }
INLINE Vector load(const float *at, int64_t count) {
    if (count >= LANES) return *(const Vector *)at;
    return _mm256_maskload_ps(at, first_lanes(count));
}
/* In pieces, since a masked store is slow on AMD's processors. */
INLINE void save(float *at, int64_t count, Vector v) {
    if (count >= LANES) {
        *(Vector *)at = v;
        return;
    }
    const __m128 low = _mm256_castps256_ps128(v), rest = count & 4 ? _mm256_extractf128_ps(v, 1) : low;
    if (count & 4) _mm_storeu_ps(at, low);
    if (count & 2) _mm_storel_pi((__m64 *)(at + (count & 4)), rest);
    if (count & 1) _mm_store_ss(at + count - 1, count & 2 ? _mm_movehl_ps(rest, rest) : rest);
}
INLINE Vector root(Vector v) { return _mm256_sqrt_ps(v); }
INLINE Vector zip(Vector a, Vector b, int half) {
    const __m256 low = _mm256_unpacklo_ps(a, b), high = _mm256_unpackhi_ps(a, b);
    return half ? _mm256_permute2f128_ps(low, high, 0x31) : _mm256_permute2f128_ps(low, high, 0x20);
}
#else
INLINE Vector load(const float *at, int64_t count) {
    if (count >= LANES) return *(const Vector *)at;
    return (Vector){at[0], count > 1 ? at[1] : 0, count > 2 ? at[2] : 0, 0};
}
INLINE void save(float *at, int64_t count, Vector v) {
    if (count >= LANES) *(Vector *)at = v;
    else UNROLLED (int i = 0; i < LANES - 1; i++) if (i < count) at[i] = v[i];
}
INLINE Vector root(Vector v) { return vsqrtq_f32(v); }
INLINE Vector zip(Vector a, Vector b, int half) { return half ? vzip2q_f32(a, b) : vzip1q_f32(a, b); }
#endif

/* Zero where `gate` is at most 0. A NaN there lets the value through. */
INLINE Vector gated(Vector v, Vector gate) { return (Vector)((Flags)v & ~(gate <= (Vector){0})); }
