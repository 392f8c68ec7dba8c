/* The ring modulator: seven node voltages and eight coil currents. */
#include "problem.h"

enum { U1, U2, U3, U4, U5, U6, U7, H1, H2, I3, I4, I5, I6, FEED, LOAD, STATES };

/* Reciprocals of the capacitances and inductances. */
static const double PER_C = 1 / 16e-9, PER_CS = 1 / 2e-12, PER_CP = 1 / 1e-8;
static const double PER_LH = 1 / 4.45, PER_LS = 1 / 5e-4, PER_L = 1 / 2e-3;
static const double G = 1 / 25000.0, GP = 1 / 50.0, RS = 17.3, R_FEED = 86.3, R_LOAD = 636.3;
static const double SATURATION = 40.67286402e-9, PER_VOLT = 17.7493332;

/* The signs of U3 to U7 in each diode's voltage. The carrier has that of U7. */
static const double SIGNS[4][5] = {{1, 0, -1, 0, -1}, {0, -1, 0, 1, -1}, {0, 1, 1, 0, 1}, {-1, 0, 0, -1, 1}};

const struct problem problem = {.size = STATES, .outputs = 5, .output = {U1, U2, U3, U7, I3}};

void start(double *y) {}

static void exponentials(double t, const double *y, double *out) {
  double common = y[U7] + 2 * sin(20000 * M_PI * t);
  out[0] = exp(PER_VOLT * (y[U3] - y[U5] - common));
  out[1] = exp(PER_VOLT * (y[U6] - y[U4] - common));
  out[2] = exp(PER_VOLT * (y[U4] + y[U5] + common));
  out[3] = exp(PER_VOLT * (common - y[U3] - y[U6]));
}

void derivatives(double t, const double *restrict y, double *restrict dy) {
  double d[4];
  exponentials(t, y, d);
  for (int k = 0; k < 4; k++) d[k] = SATURATION * (d[k] - 1);
  dy[U1] = PER_C * (y[H1] + 0.5 * (y[I4] - y[I3]) + y[FEED] - G * y[U1]);
  dy[U2] = PER_C * (y[H2] + 0.5 * (y[I6] - y[I5]) + y[LOAD] - G * y[U2]);
  dy[U3] = PER_CS * (y[I3] - d[0] + d[3]);
  dy[U4] = PER_CS * (d[1] - d[2] - y[I4]);
  dy[U5] = PER_CS * (y[I5] + d[0] - d[2]);
  dy[U6] = PER_CS * (d[3] - d[1] - y[I6]);
  dy[U7] = PER_CP * (d[0] + d[1] - d[2] - d[3] - GP * y[U7]);
  dy[H1] = -PER_LH * y[U1];
  dy[H2] = -PER_LH * y[U2];
  dy[I3] = PER_LS * (0.5 * y[U1] - y[U3] - RS * y[I3]);
  dy[I4] = PER_LS * (y[U4] - 0.5 * y[U1] - RS * y[I4]);
  dy[I5] = PER_LS * (0.5 * y[U2] - y[U5] - RS * y[I5]);
  dy[I6] = PER_LS * (y[U6] - 0.5 * y[U2] - RS * y[I6]);
  dy[FEED] = PER_L * (0.5 * sin(2000 * M_PI * t) - y[U1] - R_FEED * y[FEED]);
  dy[LOAD] = PER_L * (-y[U2] - R_LOAD * y[LOAD]);
}

void jacobian(double t, const double *y, SUNMatrix matrix) {
  for (int side = 0; side < 2; side++) {
    int u = U1 + side, h = H1 + side, outer = FEED + side;
    SM_ELEMENT_D(matrix, u, u) = -PER_C * G;
    SM_ELEMENT_D(matrix, u, h) = SM_ELEMENT_D(matrix, u, outer) = PER_C;
    SM_ELEMENT_D(matrix, h, u) = -PER_LH;
    SM_ELEMENT_D(matrix, outer, u) = -PER_L;
    SM_ELEMENT_D(matrix, outer, outer) = -PER_L * (side ? R_LOAD : R_FEED);
  }
  for (int k = 0; k < 4; k++) {
    int u = U1 + k / 2, node = U3 + k, coil = I3 + k;
    double sign = k % 2 ? -1 : 1;
    SM_ELEMENT_D(matrix, u, coil) = -0.5 * sign * PER_C;
    SM_ELEMENT_D(matrix, node, coil) = sign * PER_CS;
    SM_ELEMENT_D(matrix, coil, u) = 0.5 * sign * PER_LS;
    SM_ELEMENT_D(matrix, coil, node) = -sign * PER_LS;
    SM_ELEMENT_D(matrix, coil, coil) = -RS * PER_LS;
  }
  SM_ELEMENT_D(matrix, U7, U7) = -PER_CP * GP;
  double d[4];
  exponentials(t, y, d);
  for (int i = 0; i < 5; i++)
    for (int j = 0; j < 5; j++) {
      double sum = 0;
      for (int k = 0; k < 4; k++) sum += SIGNS[k][i] * SIGNS[k][j] * d[k];
      SM_ELEMENT_D(matrix, U3 + i, U3 + j) -= (U3 + i == U7 ? PER_CP : PER_CS) * SATURATION * PER_VOLT * sum;
    }
}
