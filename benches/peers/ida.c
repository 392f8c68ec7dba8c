/* Integrates a problem by IDA with an exact dense Jacobian. The algebraic unknowns are left out of the error test. */
#include "problem.h"

#include <ida/ida.h>
#include <sunlinsol/sunlinsol_dense.h>

static int on_residuals(double t, N_Vector y, N_Vector dy, N_Vector r, void *data) {
  residuals(t, NV_DATA_S(y), NV_DATA_S(dy), NV_DATA_S(r));
  return 0;
}

static int on_jacobian(double t, double shift, N_Vector y, N_Vector dy, N_Vector r, SUNMatrix matrix, void *data,
                       N_Vector a, N_Vector b, N_Vector c) {
  shifted_jacobian(shift, NV_DATA_S(y), matrix);
  return 0;
}

int main(int argc, char **argv) {
  struct run run = parse_run(argc, argv);
  SUNContext context;
  require(SUNContext_Create(SUN_COMM_NULL, &context) == 0, "no SUNDIALS context");

  double began = now();
  N_Vector y = N_VNew_Serial(problem.size, context), dy = N_VClone(y);
  consistent_start(NV_DATA_S(y), NV_DATA_S(dy));
  SUNMatrix matrix = SUNDenseMatrix(problem.size, problem.size, context);
  N_Vector is_differential = N_VClone(y);
  for (int k = 0; k < problem.size; k++) NV_Ith_S(is_differential, k) = k < problem.differential;
  void *ida = IDACreate(context);
  require(!IDAInit(ida, on_residuals, 0, y, dy) && !IDASStolerances(ida, run.rtol, run.atol) &&
              !IDASetLinearSolver(ida, SUNLinSol_Dense(y, matrix, context), matrix) &&
              !IDASetJacFn(ida, on_jacobian) && !IDASetMaxNumSteps(ida, -1) &&
              !IDASetId(ida, is_differential) && !IDASetSuppressAlg(ida, SUNTRUE),
          "IDA refused its settings");
  record(&run, 0, y);
  for (int row = 1; row < run.rows; row++) {
    double reached;
    require(IDASolve(ida, row * run.interval, &reached, y, dy, IDA_NORMAL) >= 0, "IDA failed");
    record(&run, row, y);
  }
  report(&run, now() - began);
  return 0;
}
