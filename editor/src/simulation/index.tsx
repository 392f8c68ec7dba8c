export function Simulation() {
  return null;
}

export function Verify() {
  return null;
}
