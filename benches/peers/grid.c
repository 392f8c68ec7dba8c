/* The square RC grid: the voltage of each node, by rows. */
#include "problem.h"

#include <sunmatrix/sunmatrix_sparse.h>

#define N 300
#define NODES (N * N)

const struct problem problem = {.size = NODES, .nonzeros = 5 * NODES - 4 * N, .outputs = 2, .output = {0, NODES - 1}};

/* Conductance over capacitance, from each node to the one above it and to its left. Zero beyond the edge. */
static double up[NODES + N], left[NODES + 1];

void start(double *y) {
  for (int i = 1; i < N; i++)
    for (int j = 1; j <= N; j++) {
      up[i * N + j - 1] = NODES / (1.5 + sin(i + 2 * j));
      left[(j - 1) * N + i] = NODES / (1.5 + cos(2 * i + j));
    }
}

static inline double rate(const double *y, int k, int above, int before, int after, int below) {
  return up[k] * (y[above] - y[k]) + left[k] * (y[before] - y[k]) + left[k + 1] * (y[after] - y[k]) +
         up[k + N] * (y[below] - y[k]);
}

void derivatives(double t, const double *restrict y, double *restrict dy) {
  for (int k = 0; k < N; k++) dy[k] = rate(y, k, k, k > 0 ? k - 1 : k, k + 1, k + N);
  for (int k = N; k < NODES - N; k++) dy[k] = rate(y, k, k - N, k - 1, k + 1, k + N);
  for (int k = NODES - N; k < NODES; k++) dy[k] = rate(y, k, k - N, k - 1, k < NODES - 1 ? k + 1 : k, k);
  dy[0] += NODES * sin(5 * t);
}

void jacobian(double t, const double *y, SUNMatrix matrix) {
  sunindextype *starts = SM_INDEXPTRS_S(matrix), *rows = SM_INDEXVALS_S(matrix), at = 0;
  double *values = SM_DATA_S(matrix);
  for (int k = 0; k < NODES; k++) {
    int neighbours[5] = {k - N, k - 1, k, k + 1, k + N};
    double entries[5] = {up[k], left[k], -(up[k] + left[k] + left[k + 1] + up[k + N]), left[k + 1], up[k + N]};
    starts[k] = at;
    for (int n = 0; n < 5; n++)
      if (entries[n] != 0) rows[at] = neighbours[n], values[at++] = entries[n];
  }
  starts[NODES] = at;
}
