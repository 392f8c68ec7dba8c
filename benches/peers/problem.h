/* What a problem gives to the CVODE or the IDA driver, and what the drivers share.
 *
 * A peer is called as `peer RTOL ATOL STOP INTERVAL`. It prints CSV rows of the time and its outputs, and on
 * standard error the seconds from creating the solver to the last output. */
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <nvector/nvector_serial.h>
#include <sunmatrix/sunmatrix_dense.h>

#define MOST_OUTPUTS 8

struct problem {
  int size;
  /* Of the Jacobian, which is then stored by columns and factorised by KLU. Zero for a dense one. */
  int nonzeros;
  /* For IDA: how many unknowns have derivatives. They come first. */
  int differential;
  int outputs;
  int output[MOST_OUTPUTS];
};

extern const struct problem problem;

/* For CVODE: y' = f(t, y). The start values and the Jacobian are zero on entry. */
void start(double *y);
void derivatives(double t, const double *restrict y, double *restrict dy);
void jacobian(double t, const double *y, SUNMatrix matrix);

/* For IDA: r(t, y, y') = 0, with the Jacobian dr/dy + shift dr/dy'. */
void consistent_start(double *y, double *dy);
void residuals(double t, const double *y, const double *dy, double *restrict r);
void shifted_jacobian(double shift, const double *y, SUNMatrix matrix);

struct run {
  double rtol, atol, interval;
  int rows;
  /* Kept in memory, so that printing is not timed. */
  double (*results)[MOST_OUTPUTS];
};

static inline void require(int condition, const char *message) {
  if (!condition) {
    fprintf(stderr, "%s\n", message);
    exit(1);
  }
}

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline struct run parse_run(int argc, char **argv) {
  require(argc == 5, "usage: peer RTOL ATOL STOP INTERVAL");
  struct run run = {.rtol = atof(argv[1]), .atol = atof(argv[2]), .interval = atof(argv[4])};
  run.rows = 1 + (int)lround(atof(argv[3]) / run.interval);
  run.results = calloc(run.rows, sizeof *run.results);
  require(run.results != NULL, "out of memory");
  return run;
}

static inline void record(struct run *run, int row, N_Vector y) {
  for (int k = 0; k < problem.outputs; k++) run->results[row][k] = NV_Ith_S(y, problem.output[k]);
}

static inline void report(const struct run *run, double seconds) {
  for (int row = 0; row < run->rows; row++) {
    printf("%.17g", row * run->interval);
    for (int k = 0; k < problem.outputs; k++) printf(",%.17g", run->results[row][k]);
    printf("\n");
  }
  fprintf(stderr, "%.9f\n", seconds);
}
