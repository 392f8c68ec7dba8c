/* The uneven radiating rod: the temperature of each cell. */
#include "problem.h"

#include <sunmatrix/sunmatrix_sparse.h>

#define N 100000

const struct problem problem = {.size = N, .nonzeros = 3 * N - 2, .outputs = 1, .output = {N - 1}};

/* `conductance[k]` joins cell k to the one before it. The one past the end is zero. */
static double conductance[N + 1], per_capacity[N];

void start(double *y) {
  for (int k = 0; k < N; k++) {
    conductance[k] = N / (2 + cos(3.0 * (k + 1)));
    per_capacity[k] = N / (1 + (k + 1.0) / N);
    y[k] = 2;
  }
}

static inline double rate(int k, double before, double here, double after) {
  double loss = (here * here * (here * here) - 1) * (1.0 / N);
  return per_capacity[k] * (conductance[k] * (before - here) + conductance[k + 1] * (after - here) - loss);
}

void derivatives(double t, const double *restrict y, double *restrict dy) {
  dy[0] = rate(0, 3 - cos(6 * t), y[0], y[1]);
  for (int k = 1; k < N - 1; k++) dy[k] = rate(k, y[k - 1], y[k], y[k + 1]);
  dy[N - 1] = rate(N - 1, y[N - 2], y[N - 1], 0);
}

void jacobian(double t, const double *y, SUNMatrix matrix) {
  sunindextype *starts = SM_INDEXPTRS_S(matrix), *rows = SM_INDEXVALS_S(matrix), at = 0;
  double *values = SM_DATA_S(matrix);
  for (int k = 0; k < N; k++) {
    starts[k] = at;
    if (k > 0) rows[at] = k - 1, values[at++] = per_capacity[k - 1] * conductance[k];
    rows[at] = k;
    values[at++] = -per_capacity[k] * (conductance[k] + conductance[k + 1] + y[k] * y[k] * y[k] * (4.0 / N));
    if (k < N - 1) rows[at] = k + 1, values[at++] = per_capacity[k + 1] * conductance[k + 1];
  }
  starts[N] = at;
}
