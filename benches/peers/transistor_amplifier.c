/* The two-stage transistor amplifier: the current that leaves each of its eight nodes. */
#include "problem.h"

enum { INPUT, BASE1, EMITTER1, COLLECTOR1, BASE2, EMITTER2, COLLECTOR2, LOAD, NODES };

static const double SUPPLY = 6, G_INPUT = 1 / 1000.0, G = 1 / 9000.0;
static const double ALPHA = 0.99, SATURATION = 1e-6, PER_VOLT = 1 / 0.026;
static const double C_COUPLING[3] = {1e-6, 3e-6, 5e-6}, C_EMITTER[2] = {2e-6, 4e-6};

const struct problem problem = {.size = NODES, .outputs = 4, .output = {BASE1, COLLECTOR1, EMITTER2, LOAD}};

void consistent_start(double *y, double *dy) {
  y[INPUT] = y[LOAD] = 0;
  /* A coupling capacitor carries no current yet, so its two nodes move together. Their rate follows from the
   * derivative of the sum of their currents. */
  double g = SATURATION * PER_VOLT, fed = G_INPUT * 0.1 * 200 * M_PI, before = G_INPUT;
  for (int stage = 0; stage < 2; stage++) {
    int base = BASE1 + 3 * stage, emitter = base + 1, collector = base + 2;
    y[base] = y[emitter] = SUPPLY / 2;
    y[collector] = SUPPLY;
    dy[emitter] = -G * y[emitter] / C_EMITTER[stage];
    dy[base - 1] = dy[base] = (fed + (1 - ALPHA) * g * dy[emitter]) / (before + 2 * G + (1 - ALPHA) * g);
    fed = -ALPHA * g * (dy[base] - dy[emitter]);
    before = G;
  }
  dy[COLLECTOR2] = dy[LOAD] = fed / (2 * G);
}

void residuals(double t, const double *y, const double *dy, double *restrict r) {
  r[INPUT] = G_INPUT * (y[INPUT] - 0.1 * sin(200 * M_PI * t));
  r[LOAD] = G * y[LOAD];
  for (int stage = 0; stage < 2; stage++) {
    int base = BASE1 + 3 * stage, emitter = base + 1, collector = base + 2;
    double current = SATURATION * (exp(PER_VOLT * (y[base] - y[emitter])) - 1);
    r[base] = G * (2 * y[base] - SUPPLY) + (1 - ALPHA) * current;
    r[emitter] = G * y[emitter] + C_EMITTER[stage] * dy[emitter] - current;
    r[collector] = G * (y[collector] - SUPPLY) + ALPHA * current;
  }
  for (int k = 0; k < 3; k++) {
    double current = C_COUPLING[k] * (dy[3 * k] - dy[3 * k + 1]);
    r[3 * k] += current;
    r[3 * k + 1] -= current;
  }
}

void shifted_jacobian(double shift, const double *y, SUNMatrix matrix) {
  SM_ELEMENT_D(matrix, INPUT, INPUT) = G_INPUT;
  SM_ELEMENT_D(matrix, LOAD, LOAD) = G;
  for (int stage = 0; stage < 2; stage++) {
    int base = BASE1 + 3 * stage, emitter = base + 1, collector = base + 2;
    double g = SATURATION * PER_VOLT * exp(PER_VOLT * (y[base] - y[emitter]));
    SM_ELEMENT_D(matrix, base, base) = 2 * G + (1 - ALPHA) * g;
    SM_ELEMENT_D(matrix, base, emitter) = -(1 - ALPHA) * g;
    SM_ELEMENT_D(matrix, emitter, base) = -g;
    SM_ELEMENT_D(matrix, emitter, emitter) = G + shift * C_EMITTER[stage] + g;
    SM_ELEMENT_D(matrix, collector, base) = ALPHA * g;
    SM_ELEMENT_D(matrix, collector, emitter) = -ALPHA * g;
    SM_ELEMENT_D(matrix, collector, collector) = G;
  }
  for (int k = 0; k < 3; k++) {
    double g = shift * C_COUPLING[k];
    SM_ELEMENT_D(matrix, 3 * k, 3 * k) += g;
    SM_ELEMENT_D(matrix, 3 * k + 1, 3 * k + 1) += g;
    SM_ELEMENT_D(matrix, 3 * k, 3 * k + 1) = SM_ELEMENT_D(matrix, 3 * k + 1, 3 * k) = -g;
  }
}
