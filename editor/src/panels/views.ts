// The representations that `show` gives, and what there is to choose for each.

export interface View {
  title: string;
  /** It needs an input and an output; it is taken at an operating point; it is written in symbols. */
  takes: ("ports" | "point" | "numbers")[];
}

const view = (title: string, ...takes: View["takes"]): View => ({ title, takes });

export const groups: Record<string, Record<string, View>> = {
  Runs: {
    report: view("Report", "ports", "point", "numbers"),
    results: view("Results of a run"),
    energy: view("Balance of energy"),
    steady: view("Steady state"),
  },
  Model: {
    graph: view("Diagram"),
    causality: view("Causality"),
    structure: view("Structure"),
    parameters: view("Parameters"),
    hoare: view("Hoare triples"),
    model: view("For another tool"),
  },
  Equations: {
    ode: view("State equations", "point", "numbers"),
    dae: view("All equations (DAE)", "point", "numbers"),
    ss: view("State matrices", "ports", "point", "numbers"),
    descriptor: view("Descriptor form", "ports", "point", "numbers"),
    ph: view("Port-Hamiltonian form", "point", "numbers"),
    tf: view("Transfer function", "ports", "point", "numbers"),
  },
  "Linear analysis": {
    linearize: view("Linearisation", "ports", "point"),
    poles: view("Poles and zeros", "ports", "point"),
    bode: view("Bode plot", "ports", "point"),
    nyquist: view("Nyquist plot", "ports", "point"),
    nichols: view("Nichols chart", "ports", "point"),
    step: view("Step response", "ports", "point"),
    impulse: view("Impulse response", "ports", "point"),
  },
};

export const views: Record<string, View> = Object.assign({}, ...Object.values(groups));
