/* What the hand-written quantised-state loops share.
 *
 * A loop is called as `peer QUANTUM STOP INTERVAL`. It prints CSV rows of the time and its output, and on standard
 * error its count of steps and the seconds from its first step to its last row. */
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct run {
  double quantum, interval, began;
  int rows;
  double *results;
};

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline struct run begin(int argc, char **argv) {
  if (argc != 4) exit(2);
  struct run run = {.quantum = atof(argv[1]), .interval = atof(argv[3])};
  run.rows = 1 + (int)lround(atof(argv[2]) / run.interval);
  if (!(run.results = calloc(run.rows, sizeof *run.results))) exit(1);
  run.began = now();
  return run;
}

static inline void report(const struct run *run, long steps) {
  double seconds = now() - run->began;
  for (int row = 0; row < run->rows; row++) printf("%.17g,%.17g\n", row * run->interval, run->results[row]);
  fprintf(stderr, "%ld %.9f\n", steps, seconds);
}

/* When p + slope t + bend t^2 first reaches `low` or `high`. */
static inline double parabola_exit(double p, double slope, double bend, double low, double high) {
  double below = p - low, above = high - p;
  if (below <= 0 || above <= 0) return 0;
  if (bend < 0) slope = -slope, bend = -bend, below = high - p, above = p - low;
  double square = slope * slope;
  if (slope >= 0) return 2 * above / (fabs(slope) + sqrt(square + 4 * bend * above));
  if (square >= 4 * bend * below) return 2 * below / (sqrt(square - 4 * bend * below) - slope);
  return (sqrt(square + 4 * bend * above) - slope) / (2 * bend);
}
