// The motor as plain equations, which spares the compiler the loading and flattening of a component library.
model DcMotor
  parameter Real supply = 12, Ra = 1.2, La = 10e-3, k = 0.05, J = 1e-4, b = 1e-5;
  Real current(start = 0, fixed = true), speed(start = 0, fixed = true), emf, torque;
equation
  emf = k * speed;
  torque = k * current;
  La * der(current) = supply - Ra * current - emf;
  J * der(speed) = torque - b * speed;
end DcMotor;
