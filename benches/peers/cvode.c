/* Integrates a problem by CVODE's BDF method with an exact Jacobian: dense, or with KLU if SPARSE is defined. */
#include "problem.h"

#include <cvode/cvode.h>
#ifdef SPARSE
#include <sunlinsol/sunlinsol_klu.h>
#else
#include <sunlinsol/sunlinsol_dense.h>
#endif

static int on_derivatives(double t, N_Vector y, N_Vector dy, void *data) {
  derivatives(t, NV_DATA_S(y), NV_DATA_S(dy));
  return 0;
}

static int on_jacobian(double t, N_Vector y, N_Vector dy, SUNMatrix matrix, void *data, N_Vector a, N_Vector b,
                       N_Vector c) {
  jacobian(t, NV_DATA_S(y), matrix);
  return 0;
}

int main(int argc, char **argv) {
  struct run run = parse_run(argc, argv);
  SUNContext context;
  require(SUNContext_Create(SUN_COMM_NULL, &context) == 0, "no SUNDIALS context");

  double began = now();
  N_Vector y = N_VNew_Serial(problem.size, context);
  N_VConst(0, y);
  start(NV_DATA_S(y));
#ifdef SPARSE
  N_VEnableFusedOps_Serial(y, SUNTRUE);
  SUNMatrix matrix = SUNSparseMatrix(problem.size, problem.size, problem.nonzeros, CSC_MAT, context);
  SUNLinearSolver linear = SUNLinSol_KLU(y, matrix, context);
  /* AMD fills a symmetric pattern far less than the default, COLAMD. */
  SUNLinSol_KLUSetOrdering(linear, 0);
#else
  SUNMatrix matrix = SUNDenseMatrix(problem.size, problem.size, context);
  SUNLinearSolver linear = SUNLinSol_Dense(y, matrix, context);
#endif
  void *cvode = CVodeCreate(CV_BDF, context);
  require(!CVodeInit(cvode, on_derivatives, 0, y) && !CVodeSStolerances(cvode, run.rtol, run.atol) &&
              !CVodeSetLinearSolver(cvode, linear, matrix) && !CVodeSetJacFn(cvode, on_jacobian) &&
              !CVodeSetMaxNumSteps(cvode, -1),
          "CVODE refused its settings");
  record(&run, 0, y);
  for (int row = 1; row < run.rows; row++) {
    double reached;
    require(CVode(cvode, row * run.interval, y, &reached, CV_NORMAL) >= 0, "CVODE failed");
    record(&run, row, y);
  }
  report(&run, now() - began);
  return 0;
}
