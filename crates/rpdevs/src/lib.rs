//! Runs a bond graph as a coupled RPDEVS model, with an atomic for each element and junction (Grzymek, 2018).
//!
//! No equations are sorted and no strokes assigned. Each end of a bond tells the other what its own side of the graph
//! imposes there: an effort, a flow, or an equivalent source behind a resistance. A junction's message on a bond follows
//! from those on its other bonds, so the messages settle wherever sources and storages cut every loop of junctions.
//!
//! Internal to `halfarrow`, which is the only public API.

mod atomics;
mod equivalent;
mod errors;
mod formula;
mod network;
mod outlook;
mod running;
mod series;
mod solver;
mod trace;

pub use outlook::Accuracy;
pub use running::Network;
