/* Each state's best action among very many, without computing all values in float32.
 *
 * Features and weights are rounded to bytes, which AVX-512 VNNI multiplies four times as fast. That
 * product plus its greatest possible error bounds the value from above. Only an action whose bound
 * exceeds the best value so far is computed in float32, so the result is the float32 argmax.
 */
#pragma once
#include <math.h>

#include "matrix.h"

enum { STATES = 6 * PANEL, QUAD = 4, MOST_QUADS = MOST_INNER / QUAD, AHEAD = 4 };

/* A row is unit * (bytes + errors). `size` and `error` sum the magnitudes of row / unit and errors. */
typedef struct { float unit, size, error; } Rounding;

/* Up to STATES states, one a lane. `bar` is the best value so far, in the state's own unit. */
typedef struct {
    _Alignas(64) int32_t quads[STATES / PANEL][MOST_QUADS][PANEL], slack[STATES];
    _Alignas(64) float bar[STATES], best[STATES], unit[STATES];
    Matrix features, place;
} States;

/* The last layer, and its rounded copy in whole tiles. A unit of 0 marks a row that is out of date. */
typedef struct { Matrix weights, quads, unit; int64_t first; } Actions;

INLINE __m512 lanes_of(Matrix m, int64_t i, int64_t j) {
    const float *at = &REAL(m, i, 0) + j;
    return j + LANES <= m.columns ? _mm512_loadu_ps(at)
                                  : _mm512_maskz_loadu_ps(first_lanes(m.columns - j), at);
}

/* The greatest magnitude in row i becomes `top`. */
INLINE Rounding round_row(Matrix m, int64_t i, float top, int32_t *quads) {
    __m512 most = _mm512_set1_ps(1e-20f), size = _mm512_setzero_ps(), error = size;
    for (int64_t j = 0; j < m.columns; j += LANES)
        most = _mm512_max_ps(most, _mm512_abs_ps(lanes_of(m, i, j)));
    const float greatest = _mm512_reduce_max_ps(most), gain = top / greatest;
    for (int64_t j = 0; j < m.columns; j += LANES) {
        __m512 scaled = lanes_of(m, i, j) * gain;
        __m512i whole = _mm512_cvtps_epi32(scaled);
        _mm_store_si128((__m128i *)(quads + j / QUAD), _mm512_cvtepi32_epi8(whole));
        size += _mm512_abs_ps(scaled);
        error += _mm512_abs_ps(scaled - _mm512_cvtepi32_ps(whole));
    }
    return (Rounding){greatest * (1 / top), _mm512_reduce_add_ps(size), _mm512_reduce_add_ps(error)};
}

KERNEL void round_states(States *s) {
    _Alignas(64) int32_t quads[MOST_QUADS];
    for (int64_t i = 0; i < STATES; i++) s->bar[i] = INFINITY; /* Nothing passes in a spare lane. */
    for (int64_t i = 0; i < s->features.rows; i++) {
        Rounding row = round_row(s->features, i, 255, quads);
        for (int64_t k = 0; k * QUAD < s->features.columns; k++)
            s->quads[i / PANEL][k][i % PANEL] = quads[k];
        /* A weight is at most 127 units, and off by at most 0.5. The rest covers float32's errors. */
        s->slack[i] = fminf(0.52f * row.size + 127 * row.error, 1e6f) + 1;
        s->unit[i] = row.unit;
        s->bar[i] = s->best[i] = -INFINITY;
        WHOLE(s->place, i) = 0;
    }
}

INLINE void round_actions(const Actions *a) {
    for (int64_t i = a->first; i < LESSER(a->first + TILE_ROWS, a->weights.rows); i++) {
        int64_t later = i + AHEAD * TILE_ROWS;
        if (later < a->weights.rows && !REAL(a->unit, later, 0)) fetch_row(a->weights, later);
        if (!REAL(a->unit, i, 0))
            REAL(a->unit, i, 0) = round_row(a->weights, i, 127, &ITEM(int32_t, a->quads, i, 0)).unit;
    }
}

INLINE void compute(States *s, int64_t state, const Actions *a, int64_t action) {
    __m512 sum = _mm512_setzero_ps();
    for (int64_t j = 0; j < s->features.columns; j += LANES)
        sum += lanes_of(s->features, state, j) * lanes_of(a->weights, action, j);
    const float value = _mm512_reduce_add_ps(sum);
    if (!(value > s->best[state])) return;
    s->best[state] = value, s->bar[state] = value / s->unit[state];
    WHOLE(s->place, state) = action;
}

/* The actions against `vectors` of the states from `first`, which starts a panel. */
INLINE void screen(const int vectors, States *s, int64_t first, const Actions *a) {
    __m512i sums[TILE_ROWS][VECTORS], features[VECTORS];
    UNROLLED (int i = 0; i < TILE_ROWS; i++)
        UNROLLED (int v = 0; v < vectors; v++)
            sums[i][v] = _mm512_load_si512(s->slack + first + v * LANES);
    const int32_t (*panel)[PANEL] = s->quads[first / PANEL];
    const int64_t count = (s->features.columns + QUAD - 1) / QUAD;
    const int32_t *tile = &ITEM(int32_t, a->quads, a->first, 0);
    const int64_t row = a->quads.row;
    int64_t k = 0;
    do {
        __builtin_prefetch(tile + TILE_ROWS * (AHEAD * row + k));
        UNROLLED (int v = 0; v < vectors; v++) features[v] = _mm512_load_si512(panel[k] + v * LANES);
        UNROLLED (int i = 0; i < TILE_ROWS; i++) {
            __m512i weights = _mm512_set1_epi32(tile[i * row + k]);
            /* With the intrinsic, GCC copies each sum from register to register. */
            UNROLLED (int v = 0; v < vectors; v++)
                __asm__("vpdpbusd %2, %1, %0" : "+v"(sums[i][v]) : "v"(features[v]), "v"(weights));
        }
    } while (++k < count);
    uint64_t passed[TILE_ROWS] = {0}, any = 0;
    UNROLLED (int i = 0; i < TILE_ROWS; i++)
        UNROLLED (int v = 0; v < vectors; v++) {
            __m512 bound = _mm512_cvtepi32_ps(sums[i][v]) * REAL(a->unit, a->first + i, 0);
            __m512 bar = _mm512_load_ps(s->bar + first + v * LANES);
            passed[i] |= (uint64_t)_mm512_cmp_ps_mask(bound, bar, _CMP_GT_OQ) << v * LANES;
            any |= passed[i];
        }
    for (int64_t i = 0; any && i < LESSER(TILE_ROWS, a->weights.rows - a->first); i++)
        for (uint64_t left = passed[i]; left; left &= left - 1)
            compute(s, first + __builtin_ctzll(left), a, a->first + i);
}

/* The place of each row's first maximum in features weights'. No feature may be negative. */
KERNEL __attribute__((noinline)) void search(Matrix features, Matrix place, Actions a) {
    States s;
    for (int64_t done = 0; done < features.rows; done += STATES) {
        s.features = part(features, done, 0, STATES, features.columns);
        s.place = place, s.place.at = (char *)&WHOLE(place, done);
        round_states(&s);
        for (a.first = 0; a.first < a.weights.rows; a.first += TILE_ROWS) {
            round_actions(&a);
            for (int64_t first = 0; first < s.features.rows; first += PANEL) {
                if (s.features.rows - first > 2 * LANES) screen(3, &s, first, &a);
                else if (s.features.rows - first > LANES) screen(2, &s, first, &a);
                else screen(1, &s, first, &a);
            }
        }
    }
}
