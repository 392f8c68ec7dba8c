//! Bond-graph modelling and simulation.
