export { change, reveal } from "./buffer";
export { type Command, useCommands } from "./commands";
export { edit, redo, undo } from "./edit";
export { caughtUp, inspect, keepPlaces, openLevel } from "./inspect";
export { endLag, useLagging } from "./lagging";
export { complain, tell } from "./messages";
export * from "./store";
