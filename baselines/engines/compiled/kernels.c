/* The stacked engine's float32 kernels for AVX-512. `program.py` binds their operands.
 *
 * A program runs all its instructions for one head of one seed before it turns to the next, so a
 * head's numbers stay in the cache. Every sum runs in index order, whatever its neighbours.
 */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#define KERNEL static __attribute__((target("avx512f")))
#define INLINE KERNEL inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16") for

/* A tile of TILE_ROWS x PANEL sums fills 24 of the 32 registers. */
enum { LANES = 16, VECTORS = 3, PANEL = LANES * VECTORS, TILE_ROWS = 8 };
enum { MOST_INNER = 512, MOST_OPERANDS = 8 };
enum { PRODUCT, PRODUCT_RELU, PRODUCT_ARGMAX, SLOPE, CHOOSE, ADAM };

/* An array [seed, head, rows, columns]. Its four strides count bytes, bytes, items and items. */
typedef struct { char *at; int64_t rows, columns, seed, head, row, column; } Matrix;
typedef struct { int64_t operation; Matrix operands[MOST_OPERANDS]; } Instruction;

#define ITEM(type, m, i, j) (((type *)(m).at)[(i) * (m).row + (j) * (m).column])
#define REAL(m, i, j) ITEM(float, m, i, j)
#define WHOLE(m, i) ITEM(int64_t, m, i, 0)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))

INLINE __mmask16 first_lanes(int64_t count) { return count >= LANES ? 0xffff : (1 << count) - 1; }

/* `rows` and `vectors` are constants in each inlined copy. Several rows need `right` packed. */
INLINE void tile(const int rows, const int vectors, const Matrix *left, const Matrix *right,
                 const Matrix *out, const Matrix *gate, int relu) {
    const __mmask16 tail = first_lanes(right->columns - (vectors - 1) * LANES);
    const __m512 zero = _mm512_setzero_ps();
    const Matrix a = *left, b = *right, c = *out, g = *gate;
    __m512 sums[TILE_ROWS][VECTORS], factors[VECTORS];
    UNROLLED (int i = 0; i < rows; i++)
        UNROLLED (int v = 0; v < vectors; v++) sums[i][v] = zero;
    _Pragma("GCC unroll 2") for (int64_t k = 0; k < a.columns; k++) {
        UNROLLED (int v = 0; v < vectors; v++)
            factors[v] = rows > 1
                ? _mm512_load_ps((float *)b.at + k * PANEL + v * LANES)
                : _mm512_maskz_loadu_ps(v < vectors - 1 ? 0xffff : tail, &REAL(b, k, v * LANES));
        UNROLLED (int i = 0; i < rows; i++) {
            __m512 factor = _mm512_set1_ps(REAL(a, i, k));
            UNROLLED (int v = 0; v < vectors; v++)
                sums[i][v] = _mm512_fmadd_ps(factor, factors[v], sums[i][v]);
        }
    }
    UNROLLED (int i = 0; i < rows; i++)
        UNROLLED (int v = 0; v < vectors; v++) {
            __mmask16 lanes = v < vectors - 1 ? 0xffff : tail;
            __m512 sum = relu ? _mm512_max_ps(zero, sums[i][v]) : sums[i][v]; /* Keeps a NaN. */
            if (g.at) {
                __m512 open = _mm512_maskz_loadu_ps(lanes, &REAL(g, i, 0) + v * LANES);
                sum = _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(open, zero, _CMP_NLE_UQ), sum);
            }
            _mm512_mask_storeu_ps(&REAL(c, i, 0) + v * LANES, lanes, sum);
        }
}

#define SHAPE(r, v) case (r) * VECTORS + (v): tile(r, v, a, b, c, gate, relu); break;
#define SHAPES(r) SHAPE(r, 1) SHAPE(r, 2) SHAPE(r, 3)

KERNEL void any_tile(const Matrix *a, const Matrix *b, const Matrix *c, const Matrix *gate,
                     int relu) {
    switch (a->rows * VECTORS + (b->columns + LANES - 1) / LANES) {
        SHAPES(1) SHAPES(2) SHAPES(3) SHAPES(4) SHAPES(5) SHAPES(6) SHAPES(7) SHAPES(8)
    }
}

INLINE Matrix part(Matrix m, int64_t row, int64_t column, int64_t rows, int64_t columns) {
    if (m.at) m.at = (char *)&REAL(m, row, column);
    m.rows = LESSER(rows, m.rows - row);
    m.columns = LESSER(columns, m.columns - column);
    return m;
}

KERNEL void copy_rows(Matrix b, float *room) {
    for (int64_t j = 0; j < b.columns; j += LANES) {
        __mmask16 lanes = first_lanes(b.columns - j);
        for (int64_t k = 0; k < b.rows; k++)
            _mm512_store_ps(room + k * PANEL + j, _mm512_maskz_loadu_ps(lanes, &REAL(b, k, j)));
    }
}

KERNEL void copy_columns(Matrix b, float *room) {
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(LANES / 2));
    for (int64_t j = 0; j < b.columns; j += LANES)
        for (int64_t k = 0; k < b.rows; k += LANES) {
            __m512 block[LANES], mixed[LANES];
            __mmask16 lanes = first_lanes(b.rows - k);
            UNROLLED (int i = 0; i < LANES; i++)
                block[i] = _mm512_maskz_loadu_ps(lanes, &REAL(b, k, LESSER(j + i, b.columns - 1)));
            /* Four perfect shuffles transpose 16 x 16. */
            UNROLLED (int round = 0; round < 4; round++) {
                UNROLLED (int i = 0; i < LANES; i++)
                    mixed[i] = _mm512_permutex2var_ps(block[i / 2], i % 2 ? high : low,
                                                      block[i / 2 + LANES / 2]);
                UNROLLED (int i = 0; i < LANES; i++) block[i] = mixed[i];
            }
            UNROLLED (int i = 0; i < LANES; i++)
                _mm512_store_ps(room + (k + i) * PANEL + j, block[i]);
        }
}

/* A panel, copied to aligned rows in `room`, unless a single row is all that multiplies it. */
KERNEL Matrix packed(Matrix b, int64_t users, float *room) {
    if (b.column != 1) copy_columns(b, room);
    else if (users > 1) copy_rows(b, room);
    else return b;
    return (Matrix){(char *)room, b.rows, b.columns, .row = PANEL, .column = 1};
}

/* c = a b; then 0 where `gate` is not positive, if there is one. */
KERNEL void product(Matrix a, Matrix b, Matrix c, Matrix gate, int relu, float *room) {
    int64_t vectors = (b.columns + LANES - 1) / LANES, panels = (vectors + VECTORS - 1) / VECTORS;
    int64_t width = (vectors + panels - 1) / panels * LANES;
    for (int64_t j = 0; j < b.columns; j += width) {
        Matrix panel = packed(part(b, 0, j, b.rows, width), a.rows, room);
        for (int64_t i = 0; i < a.rows; i += TILE_ROWS) {
            Matrix rows = part(a, i, 0, TILE_ROWS, a.columns);
            Matrix out = part(c, i, j, TILE_ROWS, width), open = part(gate, i, j, TILE_ROWS, width);
            any_tile(&rows, &panel, &out, &open, relu);
        }
    }
}

/* The place and the value of each row's maximum in a b, which is never stored. */
KERNEL void product_argmax(Matrix a, Matrix b, Matrix place, Matrix value, float *room) {
    _Alignas(64) float sums[TILE_ROWS][PANEL];
    Matrix out = {(char *)sums, .row = PANEL, .column = 1}, none = {0};
    for (int64_t i = 0; i < a.rows; i++) WHOLE(place, i) = 0, REAL(value, i, 0) = -INFINITY;
    for (int64_t j = 0; j < b.columns; j += PANEL) {
        Matrix panel = packed(part(b, 0, j, b.rows, PANEL), a.rows, room);
        for (int64_t first = 0; first < a.rows; first += TILE_ROWS) {
            Matrix rows = part(a, first, 0, TILE_ROWS, a.columns);
            any_tile(&rows, &panel, &out, &none, 0);
            for (int64_t i = 0; i < rows.rows; i++) {
                float *best = &REAL(value, first + i, 0);
                __mmask16 better = 0;
                for (int64_t v = 0; v < panel.columns; v += LANES)
                    better |= _mm512_mask_cmp_ps_mask(first_lanes(panel.columns - v),
                        _mm512_load_ps(sums[i] + v), _mm512_set1_ps(*best), _CMP_GT_OQ);
                for (int64_t v = 0; better && v < panel.columns; v++)
                    if (sums[i][v] > *best) *best = sums[i][v], WHOLE(place, first + i) = j + v;
            }
        }
    }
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
            _mm512_mask_storeu_ps(&REAL(out, i, j), first_lanes(values.columns - j),
                                  _mm512_setzero_ps());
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

/* On rows of whole vectors. `rates` holds 1 - beta1, 1 - beta2, the step size and epsilon, with
 * the bias corrections folded into the last two. */
KERNEL void adam(Matrix weights, Matrix gradient, Matrix first, Matrix second, Matrix rates) {
    __m512 rate[4];
    for (int i = 0; i < 4; i++) rate[i] = _mm512_set1_ps(REAL(rates, 0, i));
    float *w = (float *)weights.at, *m = (float *)first.at, *v = (float *)second.at;
    for (int64_t j = 0; j < weights.columns; j += LANES) {
        __m512 g = _mm512_loadu_ps((float *)gradient.at + j);
        __m512 mean = _mm512_loadu_ps(m + j), square = _mm512_loadu_ps(v + j);
        mean += rate[0] * (g - mean);
        square += rate[1] * (g * g - square);
        _mm512_storeu_ps(m + j, mean);
        _mm512_storeu_ps(v + j, square);
        __m512 step = rate[2] * mean / (_mm512_sqrt_ps(square) + rate[3]);
        _mm512_storeu_ps(w + j, _mm512_loadu_ps(w + j) - step);
    }
}

KERNEL void execute(const Instruction *instruction, int64_t seed, int64_t head, float *room) {
    Matrix m[MOST_OPERANDS];
    memcpy(m, instruction->operands, sizeof m);
    for (int i = 0; i < MOST_OPERANDS; i++)
        if (m[i].at) m[i].at += seed * m[i].seed + head * m[i].head;
    switch (instruction->operation) {
        case PRODUCT: product(m[0], m[1], m[2], m[3], 0, room); break;
        case PRODUCT_RELU: product(m[0], m[1], m[2], m[3], 1, room); break;
        case PRODUCT_ARGMAX: product_argmax(m[0], m[1], m[2], m[3], room); break;
        case SLOPE: slope(m); break;
        case CHOOSE: choose(m[0], m[1], m[2], m[3], m[4]); break;
        case ADAM: adam(m[0], m[1], m[2], m[3], m[4]); break;
    }
}

static PyObject *run(PyObject *module, PyObject *arguments) {
    _Alignas(64) float room[MOST_INNER * PANEL];
    const char *code;
    Py_ssize_t size, seeds, heads;
    if (!PyArg_ParseTuple(arguments, "y#nn", &code, &size, &seeds, &heads)) return NULL;
    for (Py_ssize_t seed = 0; seed < seeds; seed++)
        for (Py_ssize_t head = 0; head < heads; head++)
            for (const char *at = code; at < code + size; at += sizeof(Instruction))
                execute((const Instruction *)at, seed, head, room);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {{"run", run, METH_VARARGS, "run(code, seeds, heads)"}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_kernels", NULL, 0, functions};

PyMODINIT_FUNC PyInit__kernels(void) {
    if (__builtin_cpu_supports("avx512f")) return PyModule_Create(&definition);
    PyErr_SetString(PyExc_ImportError, "this processor has no AVX-512");
    return NULL;
}
