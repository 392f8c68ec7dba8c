import "./panels.css";

export const Equations = () => null;
export const TransferFunction = Equations;
export const Bode = Equations;
