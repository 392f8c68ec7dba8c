/* Robertson's three reactions. */
#include "problem.h"

const struct problem problem = {.size = 3, .outputs = 3, .output = {0, 1, 2}};

void start(double *y) { y[0] = 1; }

void derivatives(double t, const double *restrict y, double *restrict dy) {
  double r1 = 0.04 * y[0], r2 = 3e7 * y[1] * y[1], r3 = 1e4 * y[1] * y[2];
  dy[0] = r3 - r1;
  dy[1] = r1 - r2 - r3;
  dy[2] = r2;
}

void jacobian(double t, const double *y, SUNMatrix matrix) {
  SM_ELEMENT_D(matrix, 0, 0) = -0.04;
  SM_ELEMENT_D(matrix, 0, 1) = 1e4 * y[2];
  SM_ELEMENT_D(matrix, 0, 2) = 1e4 * y[1];
  SM_ELEMENT_D(matrix, 1, 0) = 0.04;
  SM_ELEMENT_D(matrix, 1, 1) = -6e7 * y[1] - 1e4 * y[2];
  SM_ELEMENT_D(matrix, 1, 2) = -1e4 * y[1];
  SM_ELEMENT_D(matrix, 2, 1) = 6e7 * y[1];
}
