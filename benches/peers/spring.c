/* QSS of order ORDER, from 1 to 3, for the spring's effort and the mass's flow:
 * e' = 5 f, and f' = (10 - e - 0.1 f) / 2. */
#include "quantised.h"

struct state {
  double x[ORDER + 1], x_time, q[ORDER], q_time, due;
};

static inline void shift(double *c, int count, double by) {
  for (int lowest = 0; lowest < count - 1; lowest++)
    for (int k = count - 2; k >= lowest; k--) c[k] += by * c[k + 1];
}

#if ORDER == 3
/* Cuts the cubic at its stationary points, and runs Newton's method in the first piece that ends outside. */
static inline double cubic_exit(const double *p, double quantum) {
  if (fabs(p[0]) >= quantum) return 0;
  double ends[3] = {INFINITY, INFINITY, INFINITY}, from = 0, discriminant = p[2] * p[2] - 3 * p[3] * p[1];
  if (discriminant > 0) {
    double half = -(p[2] + copysign(sqrt(discriminant), p[2])), a = half / (3 * p[3]), b = p[1] / half;
    a = a > 0 ? a : INFINITY, b = b > 0 ? b : INFINITY;
    ends[0] = a < b ? a : b, ends[1] = a < b ? b : a;
  }
  for (int piece = 0;; from = ends[piece++]) {
    double to = ends[piece], end = to < INFINITY ? p[0] + to * (p[1] + to * (p[2] + to * p[3])) : p[3] * to;
    if (to < INFINITY && fabs(end) < quantum) continue;
    double c[4] = {p[0], p[1], p[2], p[3]}, sign = copysign(1, end), early = 0, late = to - from;
    shift(c, 4, from);
    double gap = quantum - sign * c[0], c1 = sign * c[1], c2 = sign * c[2], c3 = sign * c[3], t = late;
    if (c1 > 0 && gap / c1 < t) t = gap / c1;
    if (c2 * t * t > gap) t = sqrt(gap / c2);
    if (c3 * t * t * t > gap) t = cbrt(gap / c3);
    for (int iteration = 0; iteration < 100; iteration++) {
      double miss = t * (c1 + t * (c2 + t * c3)) - gap, next = t - miss / (c1 + t * (2 * c2 + 3 * t * c3));
      if (fabs(miss) <= 1e-4 * gap) return from + next;
      *(miss < 0 ? &early : &late) = t;
      t = next >= early && next <= late ? next : late < INFINITY ? (early + late) / 2 : 2 * t;
    }
    return from + t;
  }
}
#endif

static inline void twin(const struct state *s, double t, double *q) {
  for (int k = 0; k < ORDER; k++) q[k] = s->q[k];
  shift(q, ORDER, t - s->q_time);
}

static inline void advance(struct state *s, double t) {
  shift(s->x, ORDER + 1, t - s->x_time);
  s->x_time = t;
}

static inline void schedule(struct state *s, const double *q, double t, double quantum) {
  double p[ORDER + 1];
  for (int k = 0; k <= ORDER; k++) p[k] = k < ORDER ? s->x[k] - q[k] : s->x[k];
#if ORDER == 1
  s->due = t + (p[1] < 0 ? quantum + p[0] : quantum - p[0]) / fabs(p[1]);
#elif ORDER == 2
  s->due = t + parabola_exit(p[0], p[1], p[2], -quantum, quantum);
#else
  s->due = t + cubic_exit(p, quantum);
#endif
}

static inline void set_rates(struct state *spring, struct state *mass, const double *e, const double *f) {
  for (int k = 0; k < ORDER; k++) {
    if (spring) spring->x[k + 1] = 5.0 / (k + 1) * f[k];
    mass->x[k + 1] = ((k ? 0 : 5) - 0.5 * e[k] - 0.05 * f[k]) * (1.0 / (k + 1));
  }
}

int main(int argc, char **argv) {
  struct run run = begin(argc, argv);
  struct state spring = {.x = {24}}, mass = {.x = {0}};
  for (int k = 0; k < ORDER; k++) {
    spring.q[k] = spring.x[k], mass.q[k] = mass.x[k];
    set_rates(&spring, &mass, spring.q, mass.q);
  }
  schedule(&spring, spring.q, 0, run.quantum), schedule(&mass, mass.q, 0, run.quantum);
  long steps = 0;
  for (int row = 0; row < run.rows; row++) {
    double until = row * run.interval, other[ORDER];
    for (; spring.due < until || mass.due < until; steps++) {
      int is_spring = spring.due <= mass.due;
      double t = is_spring ? spring.due : mass.due;
      advance(&spring, t), advance(&mass, t);
      if (is_spring) {
        for (int k = 0; k < ORDER; k++) spring.q[k] = spring.x[k];
        spring.q_time = t;
        twin(&mass, t, other);
        set_rates(NULL, &mass, spring.q, other);
        schedule(&spring, spring.q, t, run.quantum), schedule(&mass, other, t, run.quantum);
      } else {
        for (int k = 0; k < ORDER; k++) mass.q[k] = mass.x[k];
        mass.q_time = t;
        twin(&spring, t, other);
        set_rates(&spring, &mass, other, mass.q);
        schedule(&spring, other, t, run.quantum), schedule(&mass, mass.q, t, run.quantum);
      }
    }
    struct state seen = spring;
    advance(&seen, until);
    run.results[row] = seen.x[0];
  }
  report(&run, steps);
}
