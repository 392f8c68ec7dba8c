/* The reference for the moving front: the mean of the advection model's cells, by the classical Runge-Kutta method.
 *
 * It is called as `front STEPS_PER_ROW STOP INTERVAL`. */
#include "quantised.h"

#define N 20000

/* Cell 0 is the inlet. */
static double u[N + 1], stage[2][N + 1], next[N + 1];

static void take_stage(const double *restrict at, double weight, double ahead, double *restrict to) {
  for (int k = 1; k <= N; k++) {
    double rate = N * (at[k - 1] - at[k]) - 1000 * at[k] * (at[k] - 0.5) * (at[k] - 1);
    next[k] += weight * rate;
    to[k] = u[k] + ahead * rate;
  }
}

int main(int argc, char **argv) {
  struct run run = begin(argc, argv);
  int steps = atoi(argv[1]);
  double h = run.interval / steps;
  for (int k = 0; k <= N; k++) u[k] = next[k] = stage[0][k] = stage[1][k] = k <= N / 3;
  for (int row = 0; row < run.rows; row++) {
    for (int k = 1; k <= N; k++) run.results[row] += u[k] / N;
    for (int step = 0; step < steps; step++) {
      take_stage(u, h / 6, h / 2, stage[0]);
      take_stage(stage[0], h / 3, h / 2, stage[1]);
      take_stage(stage[1], h / 3, h, stage[0]);
      take_stage(stage[0], h / 6, 0, stage[1]);
      /* Ahead of the front the cells would turn subnormal, which is slow. */
      for (int k = 1; k <= N; k++) u[k] = next[k] = fabs(next[k]) < 1e-100 ? 0 : next[k];
    }
  }
  report(&run, (long)steps * run.rows);
}
