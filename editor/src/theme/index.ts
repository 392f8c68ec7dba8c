import "./theme.css";
import "./controls.css";

export * from "./controls";
export * from "./theme";
