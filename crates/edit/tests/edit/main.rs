//! Examples of each edit, and what holds for all of them.

mod bonds;
mod nodes;
mod rename;
mod support;
