/* The stacked engine's float32 kernels. `program.py` binds their operands.
 *
 * A program runs all its instructions for one head of one seed before it turns to the next, so a
 * head's numbers stay in the cache. No sum depends on the other seeds or heads.
 */
#include "matrix.h"
#ifdef AVX512
#include "search.h"
#endif

enum { MOST_OPERANDS = 8, MOST_ROWS = 8, FEW = 4 };
enum { PRODUCT, PRODUCT_RELU, SEARCH, SLOPE, CHOOSE, ADAM };

typedef struct { int64_t operation; Matrix operands[MOST_OPERANDS]; } Instruction;

/* c = a b; with `relu` its positive part; with a `gate`, 0 where that is not positive. */
typedef struct { Matrix a, b, c, gate; int relu; } Product;

INLINE void store(const Product *p, int64_t i, int64_t j, int64_t count, Vector sum) {
    if (p->relu) sum = gated(sum, sum);
    if (p->gate.at) sum = gated(sum, load(&REAL(p->gate, i, 0) + j, count));
    save(&REAL(p->c, i, 0) + j, count, sum);
}

/* The first three arguments are constants in each inlined copy. A tile that `packs` reads b, and
 * leaves it in aligned rows in `panel`, where the other tiles read it. */
INLINE void tile(const int rows, const int vectors, const int packs, const Product *p, int64_t first, Vector *panel) {
    const int64_t tail = p->b.columns - (vectors - 1) * LANES;
    Vector sums[MOST_ROWS][VECTORS], factors[VECTORS];
    UNROLLED (int i = 0; i < rows; i++)
        UNROLLED (int v = 0; v < vectors; v++) sums[i][v] = (Vector){0};
    for (int64_t k = 0; k < p->a.columns; k++) {
        UNROLLED (int v = 0; v < vectors; v++) {
            Vector *packed = panel + k * VECTORS + v;
            factors[v] = packs ? load(&REAL(p->b, k, 0) + v * LANES, v < vectors - 1 ? LANES : tail) : *packed;
            if (packs) *packed = factors[v];
        }
        UNROLLED (int i = 0; i < rows; i++)
            UNROLLED (int v = 0; v < vectors; v++) sums[i][v] += REAL(p->a, first + i, k) * factors[v];
    }
    UNROLLED (int i = 0; i < rows; i++)
        UNROLLED (int v = 0; v < vectors; v++)
            store(p, first + i, v * LANES, v < vectors - 1 ? LANES : tail, sums[i][v]);
}

INLINE void tiles(const int vectors, Product p, Vector *panel) {
    /* A narrow tile is taller, so that its sums do not wait for one another. */
    const int rows = LESSER(MOST_ROWS, TILE_ROWS * VECTORS / vectors);
    int64_t i = p.a.rows >= rows ? rows : LESSER(1, p.a.rows);
    if (i == rows) tile(rows, vectors, 1, &p, 0, panel);
    if (i == 1) tile(1, vectors, 1, &p, 0, panel);
    for (; i + rows <= p.a.rows; i += rows) tile(rows, vectors, 0, &p, i, panel);
    if (p.a.rows - i >= 4) tile(4, vectors, 0, &p, i, panel), i += 4;
    if (p.a.rows - i == 3) tile(3, vectors, 0, &p, i, panel);
    if (p.a.rows - i == 2) tile(2, vectors, 0, &p, i, panel);
    if (p.a.rows - i == 1) tile(1, vectors, 0, &p, i, panel);
}

#ifdef AVX512
/* For at most FEW columns, and contiguous rows of a: a vector holds FEW terms for each column. */
KERNEL void narrow_product(Product p, float *room) {
    const int64_t whole = p.a.columns / FEW;
    const __m512i sums_first = _mm512_set4_epi32(12, 8, 4, 0);
    const __mmask16 last = first_lanes(p.a.columns % FEW);
    /* Lane l of the k-th vector in `room` is b[k * FEW + l % FEW, l / FEW], or 0 outside b. */
    const Flags lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const __m512i places = (__m512i)(lanes % FEW * (int32_t)p.b.row + lanes / FEW * (int32_t)p.b.column);
    for (int64_t k = 0; k <= whole; k++) {
        const __mmask16 present = first_lanes(FEW * p.b.columns) & (k < whole ? 0xffff : 0x1111 * last);
        ((Vector *)room)[k] = _mm512_mask_i32gather_ps((Vector){0}, present, places, &REAL(p.b, k * FEW, 0), 4);
    }
    for (int64_t first = 0; first < p.a.rows; first += TILE_ROWS) {
        const float *rows[TILE_ROWS];
        __m512 sums[TILE_ROWS];
        UNROLLED (int i = 0; i < TILE_ROWS; i++) {
            rows[i] = &REAL(p.a, LESSER(first + i, p.a.rows - 1), 0);
            __m512 rest = _mm512_maskz_loadu_ps(last, rows[i] + whole * FEW);
            sums[i] = _mm512_shuffle_f32x4(rest, rest, 0) * _mm512_load_ps(room + whole * LANES);
        }
        for (int64_t k = 0; k < whole; k++)
            UNROLLED (int i = 0; i < TILE_ROWS; i++)
                sums[i] = _mm512_fmadd_ps(_mm512_broadcast_f32x4(_mm_loadu_ps(rows[i] + k * FEW)),
                                          _mm512_load_ps(room + k * LANES), sums[i]);
        UNROLLED (int i = 0; i < TILE_ROWS; i++) {
            __m512 sum = sums[i] + _mm512_permute_ps(sums[i], _MM_SHUFFLE(1, 0, 3, 2));
            sum = _mm512_permutexvar_ps(sums_first, sum + _mm512_movehdup_ps(sum));
            if (first + i < p.a.rows) store(&p, first + i, 0, p.b.columns, sum);
        }
    }
}
#endif

KERNEL void copy_columns(Matrix b, float *room) {
    for (int64_t j = 0; j < b.columns; j += LANES)
        for (int64_t k = 0; k < b.rows; k += LANES) {
            Vector block[LANES], mixed[LANES];
            UNROLLED (int i = 0; i < LANES; i++)
                block[i] = load(&REAL(b, k, LESSER(j + i, b.columns - 1)), b.rows - k);
            /* So many perfect shuffles transpose the block. */
            UNROLLED (int round = 0; round < __builtin_ctz(LANES); round++) {
                UNROLLED (int i = 0; i < LANES; i++)
                    mixed[i] = zip(block[i / 2], block[i / 2 + LANES / 2], i % 2);
                UNROLLED (int i = 0; i < LANES; i++) block[i] = mixed[i];
            }
            UNROLLED (int i = 0; i < LANES; i++) *(Vector *)(room + (k + i) * PANEL + j) = block[i];
        }
}

INLINE Product columns_of(Product p, int64_t first, int64_t count) {
    p.b = part(p.b, 0, first, p.b.rows, count);
    p.c = part(p.c, 0, first, p.a.rows, count);
    p.gate = part(p.gate, 0, first, p.a.rows, count);
    return p;
}

/* For at most PANEL columns of b, which has at most MOST_INNER rows. */
KERNEL __attribute__((noinline)) void panel_product(const Product *whole, int64_t first, int64_t count, float *room) {
    Product p = columns_of(*whole, first, count);
    if (p.b.column != 1) {
        copy_columns(p.b, room);
        p.b = (Matrix){(char *)room, p.b.rows, p.b.columns, .row = PANEL, .column = 1};
    }
    if (p.b.columns == PANEL) tiles(3, p, (Vector *)room); /* A copy with no partial vector. */
    else if (p.b.columns > 2 * LANES) tiles(3, p, (Vector *)room);
    else if (p.b.columns > LANES) tiles(2, p, (Vector *)room);
    else tiles(1, p, (Vector *)room);
}

KERNEL void product(Product p, float *room) {
    int64_t columns = p.b.columns;
#ifdef AVX512
    const int64_t over = columns % LANES;
    if (over && over <= FEW && p.a.column == 1 && p.a.rows >= TILE_ROWS) {
        columns -= over;
        narrow_product(columns_of(p, columns, over), room);
    }
#endif
    for (int64_t j = 0; j < columns; j += PANEL) panel_product(&p, j, LESSER(PANEL, columns - j), room);
}

INLINE int64_t argmax(Matrix table, int64_t i) {
    int64_t place = 0;
    float best = REAL(table, i, 0);
    for (int64_t j = 1; j < table.columns; j++) {
        float value = REAL(table, i, j);
        place = value > best ? j : place;
        best = value > best ? value : best;
    }
    return place;
}

/* The mean loss's slope in every value, under the default `Learner.target` and `predict`.
 * The first operand holds the error's bound, its factor in the slope, and the action gap. */
KERNEL void slope(const Matrix *m) {
    Matrix values = m[1], action = m[2], reward = m[3], discount = m[4];
    Matrix select = m[5], ahead = m[6], out = m[7];
    float bound = REAL(m[0], 0, 0), weight = REAL(m[0], 0, 1) / values.rows, gap = REAL(m[0], 0, 2);
    for (int64_t i = 0; i < values.rows; i++) {
        float later = REAL(ahead, i, argmax(select, i));
        float target = REAL(reward, i, 0) + REAL(discount, i, 0) * later;
        uint64_t chosen = LESSER((uint64_t)REAL(action, i, 0), (uint64_t)values.columns - 1);
        if (gap) target -= gap * (REAL(values, i, argmax(values, i)) - REAL(values, i, chosen));
        float error = REAL(values, i, chosen) - target;
        error = error > bound ? bound : error < -bound ? -bound : error;
        for (int64_t j = 0; j < values.columns; j += LANES)
            save(&REAL(out, i, j), values.columns - j, (Vector){0});
        REAL(out, i, chosen) = error * weight;
    }
}

/* Each negative choice becomes the greedy one. `shown` gets the choices as an input, if given. */
KERNEL void choose(Matrix table, Matrix choice, Matrix shown, Matrix centre, Matrix gain) {
    for (int64_t i = 0; i < table.rows; i++) {
        if (WHOLE(choice, i) < 0) WHOLE(choice, i) = argmax(table, i);
        if (shown.at)
            REAL(shown, i, 0) = ((double)WHOLE(choice, i) - REAL(centre, 0, 0)) * REAL(gain, 0, 0);
    }
}

/* On one row. `rates` holds 1 - beta1, 1 - beta2, the step size, epsilon, and the factor of the
 * weight decay. The bias corrections are folded into the step size and epsilon. */
KERNEL void adam(Matrix weights, Matrix gradient, Matrix first, Matrix second, Matrix rates) {
    float rate[5];
    for (int i = 0; i < 5; i++) rate[i] = REAL(rates, 0, i);
    float *w = (float *)weights.at, *m = (float *)first.at, *v = (float *)second.at;
    for (int64_t j = 0; j < weights.columns; j += LANES) {
        const int64_t count = weights.columns - j;
        Vector g = load((float *)gradient.at + j, count);
        Vector mean = load(m + j, count), square = load(v + j, count);
        mean += rate[0] * (g - mean);
        square += rate[1] * (g * g - square);
        save(m + j, count, mean);
        save(v + j, count, square);
        Vector step = rate[2] * mean / (root(square) + rate[3]);
        save(w + j, count, rate[4] * load(w + j, count) - step);
    }
}

/* On the rows that are marked in `trained`, or on all. */
KERNEL void adam_rows(const Matrix *m) {
    const Matrix trained = m[5];
    for (int64_t i = 0, next; i < m[0].rows; i = next) {
        for (next = i + 1; trained.at && next < trained.rows && !ITEM(char, trained, next, 0);) next++;
        if (trained.at && !ITEM(char, trained, i, 0)) continue;
        Matrix row[4];
        for (int k = 0; k < 4; k++) {
            row[k] = part(m[k], i, 0, 1, m[k].columns);
            if (next < m[k].rows) fetch_row(m[k], next);
        }
        adam(row[0], row[1], row[2], row[3], m[4]);
    }
}

KERNEL void execute(const Instruction *line, int64_t seed, int64_t head, float *room) {
    Matrix m[MOST_OPERANDS];
    memcpy(m, line->operands, sizeof m);
    for (int i = 0; i < MOST_OPERANDS; i++)
        if (m[i].at) m[i].at += seed * m[i].seed + head * m[i].head;
    switch (line->operation) {
        case PRODUCT: product((Product){m[0], m[1], m[2], m[3], 0}, room); break;
        case PRODUCT_RELU: product((Product){m[0], m[1], m[2], m[3], 1}, room); break;
#ifdef AVX512
        case SEARCH: search(m[0], m[1], (Actions){m[2], m[3], m[4]}); break;
#endif
        case SLOPE: slope(m); break;
        case CHOOSE: choose(m[0], m[1], m[2], m[3], m[4]); break;
        case ADAM: adam_rows(m); break;
    }
}

static void run_program(const Instruction *lines, int64_t count, int64_t seeds, int64_t heads) {
    _Alignas(64) float room[MOST_INNER * PANEL];
    for (int64_t seed = 0; seed < seeds; seed++)
        for (int64_t head = 0; head < heads; head++)
            for (int64_t i = 0; i < count; i++) execute(lines + i, seed, head, room);
}
