/* Simulated annealing with 2-opt moves, for TSPLIB files of the type EUC_2D.
 * Usage: anneal INSTANCE SEED. The lines marked "candid" are all that control needs. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "candid.h" /* candid */

enum { MOST_CITIES = 2000, STEPS = 50, MOVES_A_CITY = 40 };

static int cities, tour[MOST_CITIES];
static int distance[MOST_CITIES][MOST_CITIES];
static uint64_t state;

/* Knuth's 64-bit linear congruential generator. */
static double uniform(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (double)(state >> 11) / 9007199254740992.0;
}

static void fail(const char *path, const char *cause) {
    fprintf(stderr, "%s: %s\n", path, cause);
    exit(1);
}

static void read_cities(const char *path) {
    static double x[MOST_CITIES], y[MOST_CITIES];
    char line[1000];
    int is_euclidean = 0;
    FILE *file = fopen(path, "r");
    if (!file) fail(path, "cannot be opened");
    while (fgets(line, sizeof line, file) && !strstr(line, "NODE_COORD_SECTION")) {
        sscanf(line, "DIMENSION%*[ :]%d", &cities);
        is_euclidean |= strstr(line, "EUC_2D") != NULL;
    }
    if (!is_euclidean || cities < 4 || cities > MOST_CITIES)
        fail(path, "needs EUC_2D, and a DIMENSION from 4 to 2000");
    for (int i = 0; i < cities; i++) {
        if (fscanf(file, "%*d %lf %lf", &x[i], &y[i]) != 2) fail(path, "lacks a city");
        for (int j = 0; j <= i; j++)
            distance[i][j] = distance[j][i] = (int)(hypot(x[i] - x[j], y[i] - y[j]) + 0.5);
    }
    fclose(file);
}

static void reverse(int first, int last) {
    for (; first < last; first++, last--) {
        int city = tour[first];
        tour[first] = tour[last];
        tour[last] = city;
    }
}

int main(int count, char **arguments) {
    if (count != 3) fail(arguments[0], "usage: anneal INSTANCE SEED");
    read_cities(arguments[1]);
    state = strtoull(arguments[2], NULL, 10);
    double length = 0;
    for (int i = 0; i < cities; i++) {
        tour[i] = i;
        length += distance[i][(i + 1) % cities];
    }
    double best = length, reward = 0, temperature = 20;
    double seen[] = {-2, 0}; /* log10 of the share of uphill moves taken; percent above the best. */
    candid_control control = candid_open("uphill above_best", "temperature"); /* candid */
    for (int step = 0; step < STEPS; step++) {
        candid_step(&control, reward, seen, &temperature); /* candid */
        double before = best;
        int moves = MOVES_A_CITY * cities, uphill = 0;
        for (int move = 0; move < moves; move++) {
            int one = (int)(uniform() * cities), other = (int)(uniform() * cities);
            int i = one < other ? one : other, j = one < other ? other : one;
            if (j - i < 2) continue;
            int a = tour[i], b = tour[i + 1], c = tour[j], d = tour[(j + 1) % cities];
            int change = distance[a][c] + distance[b][d] - distance[a][b] - distance[c][d];
            if (change > 20 * temperature) continue;
            if (change > 0 && uniform() >= exp(-change / temperature)) continue;
            reverse(i + 1, j);
            uphill += change > 0;
            length += change;
            if (length < best) best = length;
        }
        seen[0] = log10((uphill + 1.0) / moves);
        seen[1] = 100 * (length / best - 1);
        reward = 100 * log(before / best); /* So a return of 1 more is a tour 1% shorter. */
    }
    candid_done(&control, reward, "length", &best); /* candid */
    printf("length %.0f\n", best);
    return 0;
}
