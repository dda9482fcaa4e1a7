/* The operands of the kernels, and the size of their tiles. */
#pragma once
#include "vectors.h"

enum { VECTORS = 3, PANEL = LANES * VECTORS };
enum { MOST_INNER = 512 };

/* An array [seed, head, rows, columns]. Its four strides count bytes, bytes, items and items. */
typedef struct { char *at; int64_t rows, columns, seed, head, row, column; } Matrix;

#define ITEM(type, m, i, j) (((type *)(m).at)[(i) * (m).row + (j) * (m).column])
#define REAL(m, i, j) ITEM(float, m, i, j)
#define WHOLE(m, i) ITEM(int64_t, m, i, 0)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))

INLINE Matrix part(Matrix m, int64_t row, int64_t column, int64_t rows, int64_t columns) {
    if (m.at) m.at = (char *)&REAL(m, row, column);
    m.rows = LESSER(rows, m.rows - row);
    m.columns = LESSER(columns, m.columns - column);
    return m;
}

INLINE void fetch_row(Matrix m, int64_t i) {
    for (int64_t j = 0; j < m.columns; j += LANES) __builtin_prefetch(&REAL(m, i, 0) + j);
}
