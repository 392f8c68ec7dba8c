/* Van der Pol's oscillator: position and velocity. */
#include "problem.h"

static const double MU = 1000;

const struct problem problem = {.size = 2, .outputs = 2, .output = {0, 1}};

void start(double *y) { y[0] = 2; }

void derivatives(double t, const double *restrict y, double *restrict dy) {
  dy[0] = y[1];
  dy[1] = MU * (1 - y[0] * y[0]) * y[1] - y[0];
}

void jacobian(double t, const double *y, SUNMatrix matrix) {
  SM_ELEMENT_D(matrix, 0, 1) = 1;
  SM_ELEMENT_D(matrix, 1, 0) = -2 * MU * y[0] * y[1] - 1;
  SM_ELEMENT_D(matrix, 1, 1) = MU * (1 - y[0] * y[0]);
}
