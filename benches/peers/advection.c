/* LIQSS2 for u[k]' = N (u[k-1] - u[k]) - 1000 u[k] (u[k] - 0.5) (u[k] - 1), with a tournament tree. */
#include "quantised.h"

#define N 20000
#define LEAVES 32768

struct cell {
  double x[3], x_time, q[2], q_time, low, high;
};

/* Cell 0 is the inlet. */
static struct cell cells[N + 1];
static struct entry {
  double time;
  long cell;
} tree[2 * LEAVES];

static inline void set_due(long k, double time) {
  long place = LEAVES + k, winner = k;
  tree[place] = (struct entry){time, winner};
  while (place > 1) {
    struct entry rival = tree[place ^ 1];
    winner = rival.time < time ? rival.cell : winner;
    time = rival.time < time ? rival.time : time;
    place /= 2;
    if (tree[place].time == time && tree[place].cell == winner) break;
    tree[place] = (struct entry){time, winner};
  }
}

static inline double own_slope(double u) { return -N - 1000 * (0.5 + u * (3 * u - 3)); }

static inline void update(long k, double t) {
  struct cell *c = &cells[k], *left = c - 1;
  double h = t - c->x_time, u = c->q[0] + c->q[1] * (t - c->q_time), v = left->q[0] + left->q[1] * (t - left->q_time);
  c->x[0] += h * (c->x[1] + h * c->x[2]);
  c->x[1] = N * (v - u) - 1000 * u * (u - 0.5) * (u - 1);
  c->x[2] = 0.5 * (N * left->q[1] + own_slope(u) * c->q[1]);
  c->x_time = t;
  set_due(k, t + parabola_exit(c->x[0] - u, c->x[1] - c->q[1], c->x[2], c->low, c->high));
}

static inline void quantise(struct cell *c, double t, double quantum) {
  double h = t - c->x_time, old = c->q[0] + c->q[1] * (t - c->q_time), a = own_slope(old);
  double x = c->x[0] + h * (c->x[1] + h * c->x[2]);
  double u0 = c->x[1] + 2 * h * c->x[2] - a * old, u1 = 2 * c->x[2] - a * c->q[1], r = a * (a * x + u0) + u1;
  c->q_time = t, c->low = -2 * quantum, c->high = 2 * quantum;
  if (fabs(r) <= a * a * quantum) {
    c->q[1] = -u1 / a;
    c->q[0] = (c->q[1] - u0) / a;
    return;
  }
  double offset = copysign(quantum, r);
  c->q[0] = x - offset;
  c->q[1] = a * c->q[0] + u0 + offset * (a + sqrt(2 * fabs(r) / quantum - a * a));
  *(r > 0 ? &c->low : &c->high) = 1e-3 * offset;
}

int main(int argc, char **argv) {
  struct run run = begin(argc, argv);
  for (long place = 0; place < 2 * LEAVES; place++) tree[place].time = INFINITY;
  for (long k = 0; k <= N; k++) {
    cells[k] = (struct cell){.x = {k <= N / 3}, .q = {k <= N / 3}, .low = -run.quantum, .high = run.quantum};
    if (k) cells[k].q[1] = N * (cells[k - 1].q[0] - cells[k].q[0]), update(k, 0);
  }
  long steps = 0;
  for (int row = 0; row < run.rows; row++) {
    double until = row * run.interval;
    for (; tree[1].time < until; steps++) {
      long k = tree[1].cell;
      double t = tree[1].time;
      quantise(&cells[k], t, run.quantum);
      if (k < N) update(k + 1, t);
      update(k, t);
    }
    double h = until - cells[N].x_time;
    run.results[row] = cells[N].x[0] + h * (cells[N].x[1] + h * cells[N].x[2]);
  }
  report(&run, steps);
}
