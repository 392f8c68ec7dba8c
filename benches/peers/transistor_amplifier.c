/* The two-stage transistor amplifier, in semi-explicit form.
 *
 * The unknowns are the voltages of the five capacitors and of one node at each coupling capacitor. The nodes are
 * algebraic, so IDA can leave them out of its error test, which makes it several times faster than in nodal form. */
#include "problem.h"

enum { COUPLING1, EMITTER1, COUPLING2, EMITTER2, COUPLING3, BASE1, COLLECTOR1, LOAD, UNKNOWNS };

static const double SUPPLY = 6, G_INPUT = 1 / 1000.0, G = 1 / 9000.0;
static const double ALPHA = 0.99, SATURATION = 1e-6, PER_VOLT = 1 / 0.026;
static const double C[5] = {1e-6, 2e-6, 3e-6, 4e-6, 5e-6};

const struct problem problem = {
    .size = UNKNOWNS, .differential = 5, .outputs = 4, .output = {BASE1, COLLECTOR1, EMITTER2, LOAD}};

void consistent_start(double *y, double *dy) {
  y[BASE1] = y[EMITTER1] = y[COUPLING2] = y[EMITTER2] = SUPPLY / 2;
  y[COUPLING1] = -SUPPLY / 2;
  y[COLLECTOR1] = y[COUPLING3] = SUPPLY;
  y[LOAD] = 0;
  dy[COUPLING1] = dy[COUPLING2] = dy[COUPLING3] = 0;
  dy[EMITTER1] = -G * y[EMITTER1] / C[EMITTER1];
  dy[EMITTER2] = -G * y[EMITTER2] / C[EMITTER2];
  /* From the derivatives of the algebraic equations. */
  double g = SATURATION * PER_VOLT, g_base = (1 - ALPHA) * g;
  dy[BASE1] = (G_INPUT * 0.1 * 200 * M_PI + g_base * dy[EMITTER1]) / (G_INPUT + 2 * G + g_base);
  dy[COLLECTOR1] = (g_base * dy[EMITTER2] - ALPHA * g * (dy[BASE1] - dy[EMITTER1])) / (3 * G + g_base);
  dy[LOAD] = -ALPHA * g * (dy[COLLECTOR1] - dy[EMITTER2]) / (2 * G);
}

void residuals(double t, const double *y, const double *dy, double *restrict r) {
  double base2 = y[COLLECTOR1] - y[COUPLING2];
  double first = SATURATION * (exp(PER_VOLT * (y[BASE1] - y[EMITTER1])) - 1);
  double second = SATURATION * (exp(PER_VOLT * (base2 - y[EMITTER2])) - 1);
  double fed = G_INPUT * (0.1 * sin(200 * M_PI * t) - y[BASE1] - y[COUPLING1]);
  double passed = G * (2 * base2 - SUPPLY) + (1 - ALPHA) * second;
  r[COUPLING1] = C[COUPLING1] * dy[COUPLING1] - fed;
  r[EMITTER1] = C[EMITTER1] * dy[EMITTER1] + G * y[EMITTER1] - first;
  r[COUPLING2] = C[COUPLING2] * dy[COUPLING2] - passed;
  r[EMITTER2] = C[EMITTER2] * dy[EMITTER2] + G * y[EMITTER2] - second;
  r[COUPLING3] = C[COUPLING3] * dy[COUPLING3] - G * y[LOAD];
  r[BASE1] = G * (2 * y[BASE1] - SUPPLY) + (1 - ALPHA) * first - fed;
  r[COLLECTOR1] = G * (y[COLLECTOR1] - SUPPLY) + ALPHA * first + passed;
  r[LOAD] = G * (2 * y[LOAD] + y[COUPLING3] - SUPPLY) + ALPHA * second;
}

void shifted_jacobian(double shift, const double *y, SUNMatrix matrix) {
  /* The derivative of each residual by each transistor's current. */
  static const double BY_FIRST[UNKNOWNS] = {[EMITTER1] = -1, [BASE1] = 1 - ALPHA, [COLLECTOR1] = ALPHA};
  static const double BY_SECOND[UNKNOWNS] = {
      [COUPLING2] = ALPHA - 1, [EMITTER2] = -1, [COLLECTOR1] = 1 - ALPHA, [LOAD] = ALPHA};
  double first = SATURATION * PER_VOLT * exp(PER_VOLT * (y[BASE1] - y[EMITTER1]));
  double second = SATURATION * PER_VOLT * exp(PER_VOLT * (y[COLLECTOR1] - y[COUPLING2] - y[EMITTER2]));
  for (int row = 0; row < UNKNOWNS; row++) {
    SM_ELEMENT_D(matrix, row, BASE1) = BY_FIRST[row] * first;
    SM_ELEMENT_D(matrix, row, EMITTER1) = -BY_FIRST[row] * first;
    SM_ELEMENT_D(matrix, row, COLLECTOR1) = BY_SECOND[row] * second;
    SM_ELEMENT_D(matrix, row, COUPLING2) = SM_ELEMENT_D(matrix, row, EMITTER2) = -BY_SECOND[row] * second;
  }
  for (int k = 0; k < 5; k++) SM_ELEMENT_D(matrix, k, k) += shift * C[k];
  SM_ELEMENT_D(matrix, COUPLING1, COUPLING1) += G_INPUT;
  SM_ELEMENT_D(matrix, COUPLING1, BASE1) += G_INPUT;
  SM_ELEMENT_D(matrix, EMITTER1, EMITTER1) += G;
  SM_ELEMENT_D(matrix, COUPLING2, COUPLING2) += 2 * G;
  SM_ELEMENT_D(matrix, COUPLING2, COLLECTOR1) -= 2 * G;
  SM_ELEMENT_D(matrix, EMITTER2, EMITTER2) += G;
  SM_ELEMENT_D(matrix, COUPLING3, LOAD) -= G;
  SM_ELEMENT_D(matrix, BASE1, COUPLING1) += G_INPUT;
  SM_ELEMENT_D(matrix, BASE1, BASE1) += G_INPUT + 2 * G;
  SM_ELEMENT_D(matrix, COLLECTOR1, COUPLING2) -= 2 * G;
  SM_ELEMENT_D(matrix, COLLECTOR1, COLLECTOR1) += 3 * G;
  SM_ELEMENT_D(matrix, LOAD, COUPLING3) += G;
  SM_ELEMENT_D(matrix, LOAD, LOAD) += 2 * G;
}
